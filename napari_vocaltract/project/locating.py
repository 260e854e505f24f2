"""Finding scans and recordings again, by their contents, after they have moved."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.progress import Progress, reporting
from napari_vocaltract.project.paths import folded, stored
from napari_vocaltract.project.store import Store
from napari_vocaltract.wording import counted


class Held(Protocol):
    """A scan or a recording of a project."""

    @property
    def id(self) -> int: ...
    @property
    def path(self) -> Path: ...
    @property
    def fingerprint(self) -> str: ...


Identify = Callable[[Path], tuple[Path, str]]
"""Returns the main file and the fingerprint of what is at a path, or raises FileError."""


def not_intact[Entry: Held](
    entries: Sequence[Entry], identify: Identify, progress: Progress
) -> list[Entry]:
    """Return the entries whose files are missing or have changed."""
    intact = set()
    for entry in reporting(entries, progress):
        with suppress(FileError):
            if identify(entry.path)[1] == entry.fingerprint:
                intact.add(entry.id)
    return [entry for entry in entries if entry.id not in intact]


def new_places(
    entries: Sequence[Held],
    paths: Sequence[PathLike],
    identify: Identify,
    others: Callable[[Path], list[Path]],
    progress: Progress,
) -> dict[int, Path]:
    """Return, by id, where the entries that are not intact lie in and below `paths`.

    Files that have kept their names are tried first, and then the `others` of each path.
    """
    lost = not_intact(entries, identify, progress)
    names = {folded(entry.path.name) for entry in lost}
    taken = {entry.path for entry in entries} - {entry.path for entry in lost}

    def candidates() -> Iterator[Path]:
        for path in map(Path, paths):
            yield from (each for each in below(path) if folded(each.name) in names)
        for path in map(Path, paths):
            with suppress(FileError):
                yield from others(path)

    places: dict[int, Path] = {}
    for candidate in candidates() if lost else ():
        progress(len(places), len(places) + len(lost))
        if candidate.resolve() not in taken:
            taken.add(candidate.resolve())
            with suppress(FileError):
                place, mark = identify(candidate)
                same = [entry for entry in lost if entry.fingerprint == mark]
                named = [entry for entry in same if folded(entry.path.name) == folded(place.name)]
                places |= {entry.id: place for entry in named or same}
                lost = [entry for entry in lost if entry.id not in places]
        if not lost:
            break
    return places


def below(path: Path) -> list[Path]:
    """Return a path and all that lies below it, but for hidden files."""
    return [path, *sorted(path.rglob("[!.]*"))] if path.is_dir() else [path]


def store_places(store: Store, places: dict[int, Path], noun: str) -> int:
    if not places:
        raise VocalTractError(f"none of the study's moved {noun}s is there")
    with store.editing(f"Locate {counted(len(places), noun)}"):
        for entry, place in places.items():
            store.update("recording", entry, path=stored(place, store.path))
    return len(places)
