"""One colour for each structure, in the viewer, figures and films."""

from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from napari_vocaltract.geometry.types import Floats

# Okabe and Ito's colours, which stay apart for colour-blind eyes; neighbours never share one.
ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, WHITE = "#0072B2", "#D55E00", "#CC79A7", "#FFFFFF"

SERIES = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
"""For the lines of one plot, in turn."""
COIL = WHITE
_COLOURS = {
    "upper_lip": PURPLE,
    "lower_lip": PURPLE,
    "jaw": YELLOW,
    "chin": SKY,
    "neck": GREEN,
    "upper_incisor": "#BBBBBB",
    "lower_incisor": "#BBBBBB",
    "hard_palate": SKY,
    "velum": GREEN,
    "tongue": ORANGE,
    "epiglottis": PURPLE,
    "pharynx_wall": SKY,
    "spline": GREEN,
    "before": PURPLE,
    "UL": VERMILION,
    "LL": GREEN,
    "LI": PURPLE,
    "T1": SKY,
    "T2": VERMILION,
    "T3": GREEN,
    "T4": PURPLE,
}
_OTHERS = (VERMILION, YELLOW, GREEN, SKY, PURPLE, ORANGE)


class Theme(NamedTuple):
    """The colours of a display, apart from those of its structures."""

    ground: str
    ink: str
    faint: str
    coil: str
    band: str
    target: str
    contact: str = YELLOW
    reached: str = GREEN


ON_PAPER = Theme("#F7FBFD", "#4A3230", "#A88C7D", BLUE, BLUE, "#3B2A82", "#FFE81A")
ON_SCAN = Theme("#181818", WHITE, "#BBBBBB", COIL, WHITE, PURPLE)

# Neighbouring tissues differ in lightness, so none depends on its hue.
TISSUES = {
    "skin": "#F3D5BA",
    "bone": "#FBF0DC",
    "tooth": WHITE,
    "lip": "#E39189",
    "soft": "#E9A79B",
    "tongue": "#E2716F",
}


def colour_of(name: str, is_point: bool = False) -> str:
    """Return a structure's colour as #RRGGBB."""
    if is_point:
        return YELLOW
    return _COLOURS.get(name) or _OTHERS[crc32(name.encode()) % len(_OTHERS)]


def error_shades(error_mm: Floats) -> Floats:
    """Return (n, 3) RGB from 0 to 255: blue up to 0.5 mm, yellow at 1.25, and red from 2."""
    shades = np.array([rgb(BLUE), rgb(YELLOW), rgb(VERMILION)])
    return np.column_stack([np.interp(error_mm, (0.5, 1.25, 2.0), shade) for shade in shades.T])


@cache
def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


@cache
def mixed(colour: str, other: str, share: float) -> str:
    """Return a colour moved this share of the way to another."""
    levels = zip(rgb(colour), rgb(other), strict=True)
    return "#" + bytes(round(own + share * (new - own)) for own, new in levels).hex()


@cache
def greyed(colour: str) -> str:
    """Return the grey that is as light as a colour."""
    return "#" + f"{round(np.dot(rgb(colour), (0.299, 0.587, 0.114))):02x}" * 3
