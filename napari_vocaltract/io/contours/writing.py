"""Writing contours in any format."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from napari_vocaltract.choices import ContourFormat
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io import contour_table
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import aaa, deeplabcut, edgetrak, imagej
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.wording import listed

_SUFFIXES: dict[str, ContourFormat] = {
    ".con": "edgetrak",
    ".tsv": "aaa",
    ".zip": "imagej",
    ".roi": "imagej",
}
_SOURCES = {"pixels": "land them on their scan first", "millimetres": "give the scale and facing"}
_CONTENTS = {
    "pixels": "pixels",
    "millimetres": "millimetres",
    "confidence": "confidence",
    "times": "times",
    "labels": "labels",
    "scans": "scan names",
    "pictures": "picture names",
    "recordings": "recording names",
    "lower_bound": "mark of a lower bound",
}


@dataclass(frozen=True)
class _Writer:
    title: str
    write: Callable[[PathLike, Contours], list[str]]
    unit: str
    keeps: tuple[str, ...] = ()


_WRITERS = {
    "edgetrak": _Writer("EdgeTrak", edgetrak.write, "pixels"),
    "aaa": _Writer("AAA", aaa.write, "millimetres", ("times", "labels")),
    "deeplabcut": _Writer("DeepLabCut", deeplabcut.write, "pixels", ("pictures",)),
    "imagej": _Writer("ImageJ", imagej.write, "pixels"),
}


def format_for(path: PathLike) -> ContourFormat:
    """Return the format that a file of this name is written in."""
    return _SUFFIXES.get(Path(path).suffix.lower(), "table")


def write_contours(
    path: PathLike, contours: Contours, format: ContourFormat | None = None
) -> list[str]:
    """Write contours, and return notes on whatever the format cannot hold."""
    format = format or format_for(path)
    if format == "table":
        contour_table.write_contour_table(path, contours)
        return []
    if format not in _WRITERS:
        raise FileError(path, f"the formats are {listed(['table', *_WRITERS])}, not {format}")
    writer = _WRITERS[format]
    contour_table.require_coordinates(path, contours)
    if not getattr(contours, writer.unit):
        cause = f"{writer.title} needs {writer.unit}, which these contours lack"
        raise FileError(path, f"cannot be written: {cause}; {_SOURCES[writer.unit]}")
    with blaming(path):
        notes = writer.write(path, contours)
    kept = (writer.unit, *writer.keeps)
    lost = [
        word for name, word in _CONTENTS.items() if getattr(contours, name) and name not in kept
    ]
    return notes + ([f"The {writer.title} file does not hold the {listed(lost)}."] if lost else [])
