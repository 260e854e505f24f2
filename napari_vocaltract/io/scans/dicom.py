"""A DICOM series as a scan: its slices put in order in space and in time."""

import numpy as np

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slicing import Grid
from napari_vocaltract.io.scans.dicom_files import Slice
from napari_vocaltract.io.scans.dicom_series import Series
from napari_vocaltract.io.scans.dicom_ultrasound import open_ultrasound
from napari_vocaltract.io.scans.scan import Scan
from napari_vocaltract.io.scans.volume import Source, Unplaced, Volume

_SAME_PLACE_MM = 0.02
_UNEVEN = 0.1
_DAY = 86_400
_TO_RIGHT_FORWARD_UP = np.diag([-1.0, -1.0, 1.0, 1.0])


def open_series(series: Series, plane: Plane | None) -> Scan:
    """Open a series as a volume, a film or a film of volumes. Refuse one with gaps."""
    for each in series.slices:
        if each.header.fault:
            raise FileError(each.header.file, each.header.fault)
    first = series.slices[0]
    if first.header.is_ultrasound:
        return open_ultrasound(series)
    films = _films(series.slices)
    _refuse_missing_frames(series, films)

    def read_volume(index: int) -> Picture:
        return np.stack([film[index].read() for film in films])

    def read_picture(index: int) -> Picture:
        return films[0][index].read()

    source = Source(
        series.path,
        tuple(dict.fromkeys(each.header.file for film in films for each in film)),
        series.name,
        len(films[0]),
        _times(films[len(films) // 2]),
        read_volume if first.position else read_picture,
    )
    if first.position:
        return Volume.open(source, _grid(series, [film[0] for film in films]), plane)
    return Unplaced(source, first.header.shape, "mri" if first.header.modality == "MR" else None)


def _normal(picture: Slice) -> Floats:
    return np.cross(picture.orientation[:3], picture.orientation[3:])


def _films(slices: list[Slice]) -> list[list[Slice]]:
    """Return for each position along the normal its pictures in time, each picture once."""
    distinct = {(each.header.instance, each.position, _order(each)): each for each in slices}
    slices = sorted(distinct.values(), key=_order)
    if not slices[0].position:
        return [slices]
    depths = np.array([each.position for each in slices]) @ _normal(slices[0])
    ordered = np.argsort(depths)
    breaks = np.flatnonzero(np.diff(depths[ordered]) > _SAME_PLACE_MM) + 1
    return [[slices[number] for number in np.sort(part)] for part in np.split(ordered, breaks)]


def _order(picture: Slice) -> tuple[float, ...]:
    clocks = (0.0 if np.isnan(clock) else clock for clock in picture.clocks)
    return picture.time_point, picture.header.number, picture.index, *clocks


def _refuse_missing_frames(series: Series, films: list[list[Slice]]) -> None:
    counts = [len(film) for film in films]
    if min(counts) < max(counts):
        cause = f"is incomplete: its slices have from {min(counts)} to {max(counts)} frames"
        raise FileError(series.path, cause)
    film = films[0]
    numbers = np.unique([each.time_point for each in film])
    if len(numbers) < len(film):
        numbers = np.unique([each.header.number for each in film])
    steps = np.diff(numbers)
    if len(steps) and steps.max() >= 2 * steps.min():
        cause = f"is incomplete: a frame is missing after number {numbers[steps.argmax()]}"
        raise FileError(series.path, cause)


def _grid(series: Series, stack: list[Slice]) -> Grid:
    """Return the grid of an array of (slices, rows, columns)."""
    first = stack[0]
    positions = np.array([each.position for each in stack])
    step = _normal(first) * (first.slice_spacing or 1.0)
    if len(stack) > 1:
        gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        # Two slices have no second gap to compare with.
        usual = gaps.min() if len(gaps) > 1 else first.slice_spacing or gaps[0]
        if gaps.max() > (1 + _UNEVEN) * usual:
            before = stack[gaps.argmax()].header.file.name
            raise FileError(
                series.path,
                f"has a slice missing or uneven slices: {gaps.max():.3g} mm lie between "
                f"{before} and the next, not {usual:.3g} mm",
            )
        step = (positions[-1] - positions[0]) / len(gaps)
    affine = np.eye(4)
    across, down = (
        way * (size / (np.linalg.norm(way) or 1))
        for way, size in zip(
            np.reshape(first.orientation, (2, 3)), first.spacing[::-1], strict=True
        )
    )
    affine[:3] = np.column_stack([step, down, across, positions[0]])
    return Grid(_TO_RIGHT_FORWARD_UP @ affine, (len(stack), *first.header.shape))


def _times(film: list[Slice]) -> Floats | None:
    """Return the times from the first frame, by the first clock that ticks at every frame."""
    for clock in np.array([each.clocks for each in film]).T:
        elapsed = (clock - clock[0]) % _DAY
        if len(film) > 1 and (np.diff(elapsed) > 0).all() and elapsed[-1] < _DAY / 2:
            return elapsed
    return None
