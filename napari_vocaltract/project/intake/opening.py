"""Opening whatever the user picked or dropped: a project, scans, recordings or contours."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.scans import find_scans
from napari_vocaltract.io.sorting import by_kind
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.intake.adding import add_files
from napari_vocaltract.project.paths import library_projects, unused_project_path
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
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


def _home_of(files: Sequence[Path]) -> tuple[Path, str | None]:
    """Return the library's project and speaker that hold one of these files, or a new place."""
    kinds = by_kind(files)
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
    name = first.name.split(".")[0] if len(files) == 1 else first.parent.name.lstrip(".")
    return unused_project_path(name or "Study"), None
