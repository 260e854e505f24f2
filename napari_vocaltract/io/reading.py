"""One entry point for contours and one for recordings, whatever the format."""

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.io.coil_table import is_coil_header, parse_coil_table, read_coil_table
from napari_vocaltract.io.contour_table import (
    Contours,
    is_contour_header,
    parse_contour_table,
    read_contour_table,
)
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import read_table


def read_contours(path: PathLike) -> Contours:
    """Read a file of contours."""
    return read_contour_table(path)


def read_recording(path: PathLike, rate: float | None = None) -> Recording:
    """Read a coil recording. `rate`, in samples a second, stands in for missing times."""
    return read_coil_table(path, rate)


def read_contours_or_recording(path: PathLike, rate: float | None = None) -> Contours | Recording:
    table = read_table(
        path,
        lambda columns: is_contour_header(columns) or is_coil_header(columns),
        "a scan, a contour table, a coil table, a model or a project",
    )
    if is_contour_header(set(table.headings)):
        return parse_contour_table(table)
    return parse_coil_table(table, rate)
