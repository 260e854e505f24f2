"""Sorting the DICOM files of a folder into series."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans.dicom_files import Slice, slices_of
from napari_vocaltract.io.scans.formats import (
    Format,
    format_of,
    formats_in,
    name_of,
    refuse_broken_siblings,
)

_SAME_GEOMETRY = 1e-3


@dataclass(frozen=True)
class Series:
    """Pictures of one acquisition that share size, orientation and contrast."""

    path: Path
    """The folder, if it holds no other scan. Otherwise the first file."""
    name: str
    slices: list[Slice]

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(each.header.file for each in self.slices))


def series_of(file: Path) -> Series:
    """Return the series that a file belongs to, found among the files beside it."""
    if not slices_of(file):
        raise FileError(file, "is a DICOM file without pictures")
    if slices_of(file)[0].header.is_ultrasound:
        return Series(file, name_of(file), list(slices_of(file)))
    series = next(each for each in series_in(file.parent, also=file) if file in each.files)
    # A lone file is named by itself: the folder may be anything, such as Downloads.
    return series if len(series.files) > 1 else Series(file, name_of(file), series.slices)


def series_in(folder: Path, also: Path | None = None) -> list[Series]:
    """Return the series of a folder's own files, counting the file `also` even if hidden."""
    kinds = formats_in(folder) | ({also: format_of(also)} if also else {})
    files = [file for file, kind in kinds.items() if kind is Format.DICOM]
    refuse_broken_siblings(files, (file for file, kind in kinds.items() if kind is None))
    groups = _grouped([each for file in files for each in _main_stack(slices_of(file))])
    if len(groups) == 1 and _is_named_by_folder(groups[0]):
        alone = set(kinds.values()) <= {None, Format.DICOM, Format.PICTURE}
        return [Series(folder if alone else groups[0][0].header.file, name_of(folder), groups[0])]
    firsts = [group[0].header.file for group in groups]
    return [
        Series(first, name_of(first), group) for first, group in zip(firsts, groups, strict=True)
    ]


def _is_named_by_folder(stack: list[Slice]) -> bool:
    """A scanner numbers its files, whereas a lone aa.dcm was named by someone."""
    if stack[0].header.is_ultrasound:
        return False
    names = {each.header.file.name for each in stack}
    return len(names) > 1 or any(map(str.isdigit, names.pop()))


def _main_stack(slices: tuple[Slice, ...]) -> list[Slice]:
    """Of several stacks in one file return one, as a path can name no more: the most sagittal."""
    return max(_grouped(list(slices)), key=lambda stack: _sagittality(stack[0]), default=[])


def _sagittality(picture: Slice) -> float:
    return -sum(part**2 for part in picture.orientation[::3])


def _grouped(slices: list[Slice]) -> list[list[Slice]]:
    series: defaultdict[object, list[list[Slice]]] = defaultdict(list)
    for each in slices:
        acquisition = each.header.file if each.header.is_ultrasound else each.header.series
        stacks = series[acquisition, each.header.shape, each.contrast, len(each.position)]
        stack = next((stack for stack in stacks if _lie_alike(stack[0], each)), None)
        if stack is None:
            stacks.append([each])
        else:
            stack.append(each)
    return [stack for stacks in series.values() for stack in stacks]


def _lie_alike(first: Slice, second: Slice) -> bool:
    pairs = zip(first.orientation + first.spacing, second.orientation + second.spacing, strict=True)
    return all(abs(one - other) < _SAME_GEOMETRY for one, other in pairs)
