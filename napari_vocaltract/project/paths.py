"""Where a project finds its files, and where a new project goes."""

import os
from pathlib import Path

from platformdirs import user_documents_path

from napari_vocaltract.errors import blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.wording import unused_name

REFERENCE_SCAN = "ax"
"""The sample whose head the others are aligned to."""
SUFFIX = ".vocaltract"


def stored(path: PathLike, project: PathLike) -> str:
    """Return a file's path in the form that survives moving it together with the project."""
    path, folder = Path(path).resolve(), Path(project).resolve().parent
    if path.anchor != folder.anchor:
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def resolved(stored_path: str, project: Path) -> Path:
    return Path(os.path.normpath(project.parent / stored_path))


def library() -> Path:
    """Return the folder for projects that the user has not placed. Scans' folders stay clean."""
    return Path(os.environ.get("VOCALTRACT_PROJECTS") or user_documents_path() / "Vocal tract")


def library_projects() -> list[Path]:
    """Return the library's projects, the last one edited first."""
    return sorted(library().glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)


def unused_project_path(name: str) -> Path:
    with blaming(library()):
        library().mkdir(parents=True, exist_ok=True)
    return library() / (unused_name(name, {path.stem for path in library_projects()}) + SUFFIX)


def sample_folder() -> Path:
    """Return the samples: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return next(
        p for p in (package / "sample_scans", package.parent / "sample_scans") if p.is_dir()
    )
