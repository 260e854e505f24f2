"""What is known of a boundary before the picture is seen: its look, its shape, its bright side."""

from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.choices import Modality
from napari_vocaltract.geometry.curves import arc_lengths, enclosed_area
from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class Look:
    """How a boundary shows. Lengths are in millimetres and weights in log odds a millimetre."""

    cell: float
    """The size of the cells on which the picture is examined."""
    blur: float
    dark_level: float
    """Contrast is relative above this share of the bright level, and absolute below it."""
    full_slope: float
    """The rise in contrast a millimetre past which an edge is hardly more convincing."""
    edge_weight: float
    band_weight: float
    """The reward for being brighter than the surroundings. It is negative for a dark line."""
    surroundings: float
    partial_volume: float = 0.0
    """How far to the dark side of the steepest slope people put the outline, in pixels."""


@dataclass(frozen=True)
class Course:
    """How a boundary runs, given a stroke. Lengths are in millimetres."""

    bend: float
    """The usual turn over one millimetre, in radians."""
    bend_tail: float
    """The degrees of freedom of the turns' t distribution. Few allow sharp corners."""
    follows_stroke: float
    """The share of the stroke's own turning that the boundary is expected to have."""
    loose_ends: float
    """How many times more it may bend at the ends, where the stroke's turning says nothing."""
    end_error: float
    """How far from the boundary people put a stroke's ends."""
    stray: float
    """Running this far from the stroke costs half a unit of log odds a millimetre."""
    detour: float
    """How far extra length counts: in favour along an edge, and against where there is none."""
    fan: float
    """The length of stroke over which normals are averaged, so that they cross less."""


@dataclass(frozen=True)
class Boundary:
    look: Look
    course: Course


_TISSUE_EDGE = Boundary(
    Look(
        cell=0.75,
        blur=1.0,
        dark_level=0.05,
        full_slope=0.16,
        edge_weight=1.3,
        band_weight=0.6,
        surroundings=9.0,
        partial_volume=0.25,
    ),
    Course(
        bend=0.2,
        bend_tail=0.3,
        follows_stroke=0.2,
        loose_ends=2.5,
        end_error=0.5,
        stray=7.0,
        detour=1.8,
        fan=3.0,
    ),
)
_ECHO = Boundary(
    Look(
        cell=0.5,
        blur=0.6,
        dark_level=1.4,
        full_slope=1.0,
        edge_weight=3.0,
        band_weight=1.0,
        surroundings=3.3,
    ),
    Course(
        bend=0.045,
        bend_tail=10.0,
        follows_stroke=1.0,
        loose_ends=4.0,
        end_error=1.0,
        stray=40.0,
        detour=0.0,
        fan=6.5,
    ),
)
_SPECIAL_IN_MRI = {
    # The wall lies on the spine, so it runs straight on behind a raised velum.
    "pharynx_wall": replace(
        _TISSUE_EDGE,
        course=replace(_TISSUE_EDGE.course, bend=0.025, bend_tail=10.0, loose_ends=1.0),
    ),
    # The bone's rim is a dark line with marrow on one side and muscle on the other.
    "jaw": replace(
        _TISSUE_EDGE,
        look=replace(
            _TISSUE_EDGE.look,
            edge_weight=0.0,
            band_weight=-3.0,
            surroundings=2.5,
            partial_volume=0.0,
        ),
    ),
}

_CLEAR_BULGE_MM = 4.0
_CLEAR_ODDS = 40.0
_TISSUE_BELOW = {"tongue": 1, "lower_lip": 1, "epiglottis": 1, "upper_lip": -1, "chin": -1}


def boundary_for(modality: Modality, structure: str) -> Boundary:
    return _ECHO if modality == "ultrasound" else _SPECIAL_IN_MRI.get(structure, _TISSUE_EDGE)


def bright_side_odds(stroke: Floats, modality: Modality, structure: str) -> float:
    """Return the log odds that the normals of a dense stroke point to the bright side.

    That is the tissue in MRI and the echo in ultrasound. There are two cues, and neither needs
    the facing: the side that the stroke wraps round, and which way is up.
    """
    length = arc_lengths(stroke)[-1]
    chord = stroke[-1] - stroke[0]
    inside = np.clip(enclosed_area(stroke) / length / _CLEAR_BULGE_MM, -2, 2)
    below = chord[0] / length
    if modality == "ultrasound":
        lean = -inside - below
    elif structure in _TISSUE_BELOW:
        lean = inside + below * _TISSUE_BELOW[structure]
    elif structure == "velum" and np.hypot(*chord) < length / 2:
        lean = inside  # Both of its faces are traced, as a loop.
    elif structure in ("hard_palate", "velum"):
        lean = -below
    else:
        lean = 0
    return float(_CLEAR_ODDS * lean)
