"""Where a project finds its files, and where a new project goes."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from unicodedata import normalize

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
    """Return where a stored path leads, even if another system has respelled the names."""
    if _is_absolute(stored_path):
        return Path(stored_path)
    path = Path(os.path.normpath(project.parent / stored_path))
    return path if is_there(path) else _respelled(path) or path


def restored(stored_path: str, project: Path, copy: PathLike) -> str:
    """Return a stored path for a copy of the project. One on another system's drive stays."""
    path = resolved(stored_path, project)
    return stored(path, copy) if path.is_absolute() else stored_path


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, this does not raise for a folder that the user may not enter."""
    return os.access(path, os.F_OK)


def folded(name: str) -> str:
    """Return a name without the letter case and the form of accents, on which systems differ."""
    return normalize("NFD", name).casefold()


def _is_absolute(path: str) -> bool:
    return PureWindowsPath(path).is_absolute() or PurePosixPath(path).is_absolute()


def _respelled(path: Path) -> Path | None:
    if is_there(path):
        return path
    if path.parent != path and (folder := _respelled(path.parent)):
        with suppress(OSError):
            names = _spellings(folder, folder.stat().st_mtime_ns).get(folded(path.name), [])
            if path.name in names or len(names) == 1:
                return folder / (path.name if path.name in names else names[0])
    return None


@lru_cache(64)
def _spellings(folder: Path, modified: int) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for entry in folder.iterdir():
        found.setdefault(folded(entry.name), []).append(entry.name)
    return found


def library() -> Path:
    """Return the folder for projects that the user has not placed. Scans' folders stay clean."""
    return Path(os.environ.get("VOCALTRACT_PROJECTS") or user_documents_path() / "Vocal tract")


def library_projects() -> list[Path]:
    """Return the library's projects, the last one edited first."""
    return sorted(library().glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)


def unused_project_path(name: str) -> Path:
    with blaming(library()):
        library().mkdir(parents=True, exist_ok=True)
    taken = {folded(path.stem) for path in library_projects()}
    number = unused_name(folded(name), taken).removeprefix(folded(name))
    return library() / (name + number + SUFFIX)


def sample_folder() -> Path:
    """Return the samples: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return next(
        p for p in (package / "sample_scans", package.parent / "sample_scans") if p.is_dir()
    )
