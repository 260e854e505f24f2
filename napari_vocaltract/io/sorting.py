"""Sorting what a user picked or dropped by kind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.reading import Kind, kind_of
from napari_vocaltract.io.recordings import is_recording
from napari_vocaltract.io.scans import find_scans, is_scan
from napari_vocaltract.io.scans.formats import contents

_RAW_AMPLITUDES = ".amp"


def by_kind(paths: Sequence[PathLike]) -> defaultdict[Kind, list[Path]]:
    """Sort files by kind. A folder stands for its scans and its coil recordings.

    A file of no known kind is an error, unless it is named like another, as a prompt file is.
    """
    files: defaultdict[Kind, list[Path]] = defaultdict(list)
    unknown: dict[Path, FileError] = {}
    for path in map(Path, paths):
        with blaming(path):
            recordings = _recordings_in(path) if path.is_dir() else []
        if recordings:
            files["recording"] += recordings
            # Loose pictures beside recordings are photographs of the coils.
            files["scan"] += [p for p in (find_scans([path]) if is_scan(path) else []) if p != path]
            continue
        try:
            files[kind_of(path)].append(path)
        except FileError as error:
            unknown[path] = error
    companions = {(path.parent, path.stem) for path in files["scan"] + files["recording"]}
    for path, refusal in unknown.items():
        if (path.parent, path.stem) not in companions or path.suffix.lower() != ".txt":
            raise refusal
    return files


def can_open(path: Path) -> bool:
    """Say whether a file or folder starts like one of ours."""
    with suppress(VocalTractError):
        return not by_kind([path])["scan"] or is_scan(path)
    return False


def _recordings_in(folder: Path) -> list[Path]:
    """Return the recordings in a folder and its sub-folders, with any empty file named like one."""
    files = [file for file in _files_in(folder) if file.suffix.lower() != _RAW_AMPLITUDES]
    found = {file for file in files if not is_scan(file) and is_recording(file)}
    suffixes = {file.suffix for file in found}
    return [f for f in files if f in found or (f.suffix in suffixes and not f.stat().st_size)]


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in contents(folder):
        yield from filter(Path.is_file, contents(entry) if entry.is_dir() else [entry])
