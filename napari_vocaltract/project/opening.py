"""Opening whatever the user picked or dropped: a project, scans, recordings or contours."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.files import PathLike, checked_file
from napari_vocaltract.io.model_file import is_model
from napari_vocaltract.io.reading import read_contours_or_recording
from napari_vocaltract.io.scans import find_scans, is_scan
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.importing import import_contours
from napari_vocaltract.project.paths import library_projects, unused_project_path
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.store import is_project
from napari_vocaltract.project.study import Study


@dataclass(frozen=True)
class Opening:
    """A project and a study in it, with the scans and recordings that were just asked for."""

    project: Project | None = None
    study: Study | None = None
    scans: list[ScanEntry] = field(default_factory=list)
    recordings: list[RecordingEntry] = field(default_factory=list)


def open_paths(
    paths: Sequence[PathLike] | None,
    project_path: PathLike | None = None,
    progress: Progress = unreported,
) -> Opening:
    """Open the project among `paths`, or at `project_path`, and add the rest to it.

    With no project named, files that a project in the library holds bring that project back, and
    other files start a new one there. A new project is removed again if a file is bad.
    """
    projects = [path for path in paths or () if is_project(path)]
    files = [Path(path) for path in paths or () if path not in projects]
    projects += [project_path] if project_path else []
    if len(projects) > 1:
        raise FileError(projects[1], "is a second project; open one at a time")
    path, speaker = (Path(projects[0]), None) if projects else _home_of(files)
    with opened_or_created(path) as project:
        study = project.study(speaker or project.last_speaker())
        return Opening(project, study, *add_files(study, files, None, progress))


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
    shown: ScanEntry | None = None,
    progress: Progress = unreported,
) -> tuple[list[ScanEntry], list[RecordingEntry]]:
    """Add scans, recordings and contours, or nothing if one is bad.

    Contours go to the scans that they name, to the scan of their own name, or to `shown`.
    """
    if not paths:
        return [], []
    scan_paths, others = _sorted_by_kind(paths)
    tables = {path: read_contours_or_recording(path) for path in others}
    contours = {path: table for path, table in tables.items() if isinstance(table, Contours)}
    with study.store.editing("Open files"):
        scans = study.scans.add(scan_paths, progress) if scan_paths else []
        recordings = study.recordings.add(path for path in tables if path not in contours)
        by_name = {scan.name: scan for scan in study.scans.all()}
        for path, table in contours.items():
            with blaming(path):
                import_contours(study, table, by_name.get(path.stem, shown))
    return scans, recordings


def can_open(path: Path) -> bool:
    """Say whether a file or folder is one that `open_paths` takes."""
    with suppress(VocalTractError):
        if path.is_dir():
            return bool(find_scans([path]))
        return is_project(path) or is_scan(path) or bool(read_contours_or_recording(path))
    return False


def _sorted_by_kind(paths: Sequence[PathLike]) -> tuple[list[Path], list[Path]]:
    scans: list[Path] = []
    others: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir() or is_scan(checked_file(path)):
            scans.append(path)
        elif is_model(path):
            raise FileError(path, "is a model; the panel builds its own from tracings")
        else:
            others.append(path)
    return scans, others


def _home_of(files: Sequence[Path]) -> tuple[Path, str | None]:
    """Return the library's project and speaker that hold one of these files, or a new place."""
    scans, others = _sorted_by_kind(files)
    wanted = {path.resolve() for path in [*(find_scans(scans) if scans else []), *others]}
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
