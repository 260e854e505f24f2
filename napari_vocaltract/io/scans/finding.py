"""From what a user picked or dropped to one path for each scan."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.scans.formats import (
    Format,
    contents,
    format_of,
    formats_in,
    in_natural_order,
    is_named_like_a_scan,
    main_file,
    refuse_broken_siblings,
    required_format,
)

_DEEPEST = 5
"""Scanners export as disc/DICOM/patient/study/series."""
_MOST_SNIFFED = 200


def is_scan(path: PathLike) -> bool:
    """Return whether a file starts like a scan, or a folder soon shows one. Never raises."""
    try:
        sniffed = zip(range(_MOST_SNIFFED), _walk(Path(path), _DEEPEST), strict=False)
        return any(format_of(entry) or main_file(entry) != entry for _, entry in sniffed)
    except FileError, OSError, ValueError:
        return False


def _walk(path: Path, depth: int) -> Iterator[Path]:
    yield path
    if depth >= 0 and path.is_dir():
        for entry in contents(path):
            yield from _walk(entry, depth - 1)


def find_scans(paths: Iterable[PathLike]) -> list[Path]:
    """Return one path for each scan among these files and folders, in natural order."""
    found: set[Path] = set()
    series_paths: dict[Path, Path] = {}
    for path in map(Path, paths):
        with blaming(path):
            if path.is_dir():
                found.update(scans_in(path))
            elif required_format(path := main_file(path)) is Format.DICOM:
                if path not in series_paths:
                    from napari_vocaltract.io.scans.dicom_series import series_of

                    series = series_of(path)
                    series_paths |= dict.fromkeys([path, *series.files], series.path)
                found.add(series_paths[path])
            else:
                found.add(path)
    return in_natural_order(found)


def scans_in(folder: Path) -> list[Path]:
    """Return the scans in and below a folder, which is itself one if its files make one."""
    found = _scans_below(folder, _DEEPEST)
    if not found:
        raise FileError(folder, "holds no DICOM, NIfTI, .ult, video or picture files")
    return list(found)


def _scans_below(folder: Path, depth: int) -> dict[Path, bool]:
    """Map each scan's path to whether it is a folder of pictures."""
    found: dict[Path, bool] = {}
    kinds = {}
    for entry, kind in formats_in(folder).items():
        if entry.is_dir():
            found |= _scans_below(entry, depth - 1) if depth else {}
        elif kind is None and is_named_like_a_scan(entry):
            required_format(entry)  # It has been damaged, and is not passed over.
        elif kind is not Format.SCAN_LINE_PARAMETERS:
            kinds[entry] = kind
    pictures = {file for file, kind in kinds.items() if _is_one_picture(file, kind)}
    found |= {
        file: False
        for file, kind in kinds.items()
        if kind not in (None, Format.DICOM) and file not in pictures
    }
    if Format.DICOM in kinds.values():
        from napari_vocaltract.io.scans.dicom_series import series_in

        found |= {series.path: False for series in series_in(folder)}
    # Loose pictures beside other kinds of scan are previews and figures.
    if pictures and all(found.values()):
        found[folder] = True
    return found


def pictures_in(folder: Path) -> list[Path]:
    """Return the files of a folder that each hold one picture, in natural order."""
    kinds = formats_in(folder)
    pictures = [file for file, kind in kinds.items() if _is_one_picture(file, kind)]
    refuse_broken_siblings(pictures, (file for file, kind in kinds.items() if kind is None))
    return pictures


def _is_one_picture(file: Path, kind: Format | None) -> bool:
    if kind is Format.TIFF:
        from napari_vocaltract.io.scans.tiff import is_stack

        return not is_stack(file)
    return kind is Format.PICTURE
