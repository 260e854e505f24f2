"""Opening whatever the user picked or dropped: a project, scans, recordings or contours."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.contours import read_contours, recordings_in
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import read_labels
from napari_vocaltract.io.reading import Kind, kind_of
from napari_vocaltract.io.recordings import is_recording
from napari_vocaltract.io.scans import find_scans, is_scan
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.importing import import_contours
from napari_vocaltract.project.paths import library_projects, unused_project_path
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.store import is_project
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted

Owner = ScanEntry | RecordingEntry | None


@dataclass(frozen=True)
class Opening:
    """A project and a study in it, with the scans and recordings that were just asked for."""

    project: Project | None = None
    study: Study | None = None
    scans: list[ScanEntry] = field(default_factory=list)
    recordings: list[RecordingEntry] = field(default_factory=list)


def open_paths(
    paths: Sequence[PathLike],
    project_path: PathLike | None = None,
    progress: Progress = unreported,
    decisions: Decisions | None = None,
) -> Opening:
    """Open the project among `paths`, or at `project_path`, and add the rest to it.

    With no project named, files that a project in the library holds bring that project back, and
    other files start a new one there. A new project is removed again if a file is bad.
    """
    projects = [path for path in paths if is_project(path)]
    files = [Path(path) for path in paths if path not in projects]
    projects += [project_path] if project_path else []
    if len(projects) > 1:
        raise FileError(projects[1], "is a second project; open one at a time")
    path, speaker = (Path(projects[0]), None) if projects else _home_of(files)
    with opened_or_created(path) as project:
        study = project.study(speaker or project.last_speaker())
        return Opening(project, study, *add_files(study, files, None, progress, decisions))


@contextmanager
def opened_or_created(path: Path) -> Iterator[Project]:
    """Yield a project, which stays open unless the block fails. Then a new one is removed too."""
    with ExitStack() as on_failure:
        if not path.exists():
            Project.create(path).close()
            on_failure.callback(path.unlink)
        yield on_failure.enter_context(Project(path))
        on_failure.pop_all()


def add_files(
    study: Study,
    paths: Sequence[PathLike],
    shown: Owner = None,
    progress: Progress = unreported,
    decisions: Decisions | None = None,
    describe: Callable[..., None] = lambda *scans: None,
) -> tuple[list[ScanEntry], list[RecordingEntry]]:
    """Add scans, recordings, contours, palate traces and labels, or nothing if one is bad.

    The last three go to the scan or recording of their own name, or else to the only one that
    comes with them, or else to `shown`. `describe` can calibrate new scans before contours land.
    """
    decisions, files = decisions or Decisions(), _by_kind(paths)
    for path in files["model"]:
        raise FileError(path, "is a model; a study builds its own from tracings")
    with study.store.editing("Open files"):
        scans = study.scans.add(files["scan"], progress) if files["scan"] else []
        describe(*scans)
        decisions.notes += _notes_on(study, scans)
        recordings = study.recordings.add(files["recording"], decisions)
        arrived: list[ScanEntry | RecordingEntry] = [*scans, *recordings]
        decisions.notes += [n for each in arrived for n in study.tokens.missed(each.id, each.path)]
        for path in files["audio"] * (not arrived):
            raise FileError(path, "is sound, which is found by itself beside a scan or recording")
        for path in files["labels"] + files["contours"]:
            with blaming(path):
                owner, frame = _owner(study, path, arrived[0] if len(arrived) == 1 else shown)
                if path in files["labels"]:
                    _add_labels(study, path, owner, decisions)
                else:
                    _add_contours(study, path, owner, frame, decisions)
    return scans, recordings


def can_open(path: Path) -> bool:
    """Say whether a file or folder starts like one that `open_paths` takes."""
    with suppress(VocalTractError, OSError):
        return "scan" not in _by_kind([path]) or is_scan(path)
    return False


def _by_kind(paths: Sequence[PathLike]) -> defaultdict[Kind, list[Path]]:
    """Sort files by kind. A folder with no scan in it stands for its recordings."""
    files: defaultdict[Kind, list[Path]] = defaultdict(list)
    for path in map(Path, paths):
        inside = sorted(path.iterdir()) if path.is_dir() and not is_scan(path) else []
        if recordings := list(filter(is_recording, inside)):
            files["recording"] += recordings
        else:
            files[kind_of(path)].append(path)
    return files


def _notes_on(study: Study, scans: list[ScanEntry]) -> list[str]:
    one_a_session = {scan.session: scan for scan in scans}.values()
    return [note for scan in one_a_session for note in study.scans.open(scan).notes]


def _owner(study: Study, path: Path, otherwise: Owner) -> tuple[Owner, int]:
    """Return the scan or recording that a file is named after, and any frame named alike."""
    entries: list[ScanEntry | RecordingEntry] = [*study.scans.all(), *study.recordings.all()]
    ids = {entry.id: entry for entry in entries}
    alike = [e for e in entries if re.match(rf"{re.escape(e.name)}(?![^\W_])", path.name, re.I)]
    if alike:
        return max(alike, key=lambda entry: len(entry.name)), 0
    owner = ids[otherwise.id] if otherwise else entries[0] if len(entries) == 1 else None
    if isinstance(owner, ScanEntry):
        stems = [Path(name).stem for name in study.scans.open(owner).frame_names or ()]
        return owner, stems.index(path.stem) if path.stem in stems else 0
    return owner, 0


def _add_labels(study: Study, path: Path, owner: Owner, decisions: Decisions) -> None:
    if owner is None:
        raise VocalTractError("holds labels; open the scan or recording that they belong to first")
    study.tokens.set(owner.id, tokens := read_labels(path))
    decisions.notes.append(f"Gave {owner.name} {counted(len(tokens), 'label')} from {path.name}.")


def _add_contours(study: Study, path: Path, owner: Owner, frame: int, decisions: Decisions) -> None:
    if isinstance(owner, RecordingEntry):
        study.recordings.set_palate(owner, path)
        decisions.notes.append(f"Gave {owner.name} the palate trace in {path.name}.")
        return
    if not study.scans.all():
        raise VocalTractError("holds contours; open the scan that they belong to first")
    held = recordings_in(path)
    named = [name for name in held if owner and Path(name).stem == owner.name]
    chosen = None
    if len(held) > 1 and not set(held) <= {scan.name for scan in study.scans.all()}:
        chosen = decisions.source_recording or next(iter(named), None)
        chosen = chosen or decisions.choose_recording(path, held)
    contours = read_contours(path, chosen)
    if frame and list(contours.traced) == [0]:
        contours = contours.renumbered({0: frame})
    import_contours(study, contours, owner, decisions, path.name)


def _home_of(files: Sequence[Path]) -> tuple[Path, str | None]:
    """Return the library's project and speaker that hold one of these files, or a new place."""
    kinds = _by_kind(files)
    scans = find_scans(kinds["scan"]) if kinds["scan"] else []
    wanted = {path.resolve() for path in scans + kinds["recording"]}
    for path in library_projects():
        with suppress(VocalTractError), Project(path) as project:
            for speaker in project.speakers():
                study = project.study(speaker)
                held = [scan.path for scan in study.scans.all()]
                if wanted.intersection(held or [e.path for e in study.recordings.all()]):
                    return path, speaker
    first = files[0].resolve()
    name = first.name.split(".")[0] if len(files) == 1 else first.parent.name
    return unused_project_path(name or "Study"), None
