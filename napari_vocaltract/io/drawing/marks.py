"""What a display is made of, on a square sheet with y down."""

from typing import Literal, NamedTuple

from napari_vocaltract.geometry.types import Floats

SHEET = 640
"""The sheet's side, in the units of every place and size."""


class Fill(NamedTuple):
    outline: Floats
    colour: str
    opacity: float = 1.0


class Strokes(NamedTuple):
    lines: Floats
    """(lines, points, 2)"""
    colour: str
    width: float


class Disc(NamedTuple):
    centre: Floats
    colour: str
    radius: float


class Text(NamedTuple):
    words: str
    colour: str
    x: float
    baseline: float
    size: float
    align: Literal["left", "center", "right"] = "left"


Mark = Fill | Strokes | Disc | Text
