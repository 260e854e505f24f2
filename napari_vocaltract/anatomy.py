"""The structures and points that users trace, and where each starts and ends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import enclosed_area
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Mask

Kind = Literal["curve", "template", "point"]

_VELUM_ORAL_SIDE = (-1, -0.3)


@dataclass(frozen=True)
class Structure:
    """Something to trace: a curve, a rigid template or a labelled point."""

    name: str
    kind: Kind = "curve"
    guide: str = ""
    """Where to trace it, in a phonetician's words."""
    count: int = 16
    """How many points it has once resampled."""
    heading: tuple[float, float] | None = None
    """The rough direction from its start to its end, in anatomical coordinates."""
    steady: bool = False
    """Whether it moves with the skull, and so helps to find head movement."""
    contour: str | None = None
    """The curve along which this point slides."""

    @property
    def title(self) -> str:
        words = self.name.replace("_", " ")
        return words[:1].upper() + words[1:]

    def runs_backwards(self, pixels: Floats, facing: Facing | None) -> bool:
        """Say whether a curve on a picture is known to be drawn from its end to its start."""
        return bool(self.run_backwards(pixels[None], facing)[0])

    def run_backwards(self, curves: Floats, facing: Facing | None) -> Mask:
        """Say the same of each of (curves, points, 2)."""
        if self.heading is None or facing is None:
            return np.zeros(len(curves), bool)
        return self.against_guide(Calibration(1, facing).to_mm(curves[:, [0, -1]]))

    def against_guide(self, curves: Floats) -> Mask:
        """Say which of (curves, points, 2) millimetres run from the guide's end to its start."""
        chords = curves[:, -1] - curves[:, 0]
        if self.name == "velum":
            # Its oral side runs back and down. Traced round the uvula, it turns clockwise.
            return chords @ _VELUM_ORAL_SIDE * np.hypot(*chords.T) < enclosed_area(curves)
        return chords @ (self.heading or (0, 0)) < 0


def _point(name: str, guide: str, contour: str | None = None, steady: bool = False) -> Structure:
    return Structure(name, "point", guide, count=1, steady=steady, contour=contour)


_BUILT_IN = (
    Structure(
        "upper_lip",
        guide="From the base of the nose, round the lip, to where it meets the gum.",
        heading=(-1, -0.5),
    ),
    Structure(
        "lower_lip",
        guide="From the crease above the chin, round the lip, to where it meets the gum.",
        heading=(-1, 0.5),
    ),
    Structure(
        "jaw",
        guide="The jaw bone's dark rim: from the front of the tooth's root, under, to its back.",
        heading=(-1, 0),
    ),
    Structure(
        "chin",
        guide="From the crease above the chin to the angle with the neck.",
        heading=(-1, -1),
    ),
    Structure(
        "neck",
        guide="From the angle under the chin down to the level of the glottis.",
        count=8,
        heading=(0, -1),
    ),
    Structure(
        "upper_incisor",
        "template",
        "Teeth are dark in MRI. Press at the biting edge and drag towards the root.",
        heading=(-0.4, 1),
        steady=True,
    ),
    Structure(
        "lower_incisor",
        "template",
        "Teeth are dark in MRI. Press at the biting edge and drag towards the root.",
        heading=(-0.35, -1),
    ),
    Structure(
        "hard_palate",
        guide="From the gum behind the upper incisor to the end of the bone.",
        heading=(-1, 0),
        steady=True,
    ),
    Structure(
        "velum",
        guide="From the end of the hard palate, round the uvula, back along the nasal side.",
        count=24,
    ),
    Structure(
        "tongue",
        guide="From the floor of the mouth under the tip, over the top, to the vallecula.",
        count=48,
        heading=(-1, 0),
    ),
    Structure(
        "epiglottis",
        guide="From the vallecula, over its tip, down to its base.",
        count=12,
        heading=(-0.3, -1),
    ),
    Structure(
        "pharynx_wall",
        guide="From the level of the hard palate down to the level of the arytenoids.",
        heading=(0, -1),
        steady=True,
    ),
    _point("nasion", "The deepest point of the bridge of the nose.", steady=True),
    _point("sella", "The centre of the pituitary gland.", steady=True),
    _point("basion", "The lower tip of the clivus, above the top of the spine.", steady=True),
    _point("UL", "The upper lip's coil, at the vermilion border.", "upper_lip"),
    _point("LL", "The lower lip's coil, at the vermilion border.", "lower_lip"),
    _point("LI", "The jaw's coil, on the gum in front of the lower incisor."),
    _point("T1", "The tongue tip's coil, about 10 mm behind the tip.", "tongue"),
    _point("T2", "The tongue body's coil, midway between T1 and T3.", "tongue"),
    _point("T3", "The tongue dorsum's coil, about 50 mm behind the tip.", "tongue"),
)
STRUCTURES = {structure.name: structure for structure in _BUILT_IN}

_COIL = re.compile(r"UL|LL|LI|V|JAW|T(\d+|[TBDMR])", re.IGNORECASE)
_SPELLINGS = {name.casefold(): name for name in STRUCTURES}


def standard_name(text: str) -> str:
    """Return the built-in spelling of `Hard Palate` or `t1`, and any other name as it is."""
    text = text.strip()
    if _COIL.fullmatch(text) and text.casefold() != "jaw":
        return text.upper()
    return _SPELLINGS.get(re.sub(r"[ -]", "_", text.casefold()), text)


def structure_for(name: str, point_count: int) -> Structure:
    """Describe a table's structure. A lone point is a reference point unless named as a coil."""
    known = STRUCTURES.get(name)
    if known and (known.kind == "point") == (point_count == 1):
        return known
    if point_count == 1:
        return _point(name, "", steady=not known and not _COIL.fullmatch(name))
    return Structure(name)


TOWARDS_TIP = (0.94, 0.34)


def tip_index(tongues: Floats) -> Any:
    """Return where the tip is on each of (..., points, axes), which in MRI start under it.

    It is the point of the front half that lies furthest forward and a little up.
    """
    return (tongues[..., : tongues.shape[-2] // 2 + 1, :2] @ TOWARDS_TIP).argmax(axis=-1)


def require_tip_first(tongues: Iterable[Floats]) -> None:
    """Refuse tongues in millimetres that mostly run from the back of the mouth to the front."""
    if np.median([tongue[0, 0] - tongue[-1, 0] for tongue in tongues]) < 0:
        raise VocalTractError(
            "its tongues run the wrong way: each goes from tip to root, and x towards the lips; "
            "check their direction and the facing"
        )


# Half of an incisor in section, from the root's apex to the biting edge, as (share of the
# tooth's length, half its thickness as a share of its length).
_TOOTH_SIDE = np.array([(1, 0.02), (0.8, 0.09), (0.48, 0.15), (0.25, 0.12), (0.06, 0.045)])
_TOOTH_MM = {"upper_incisor": 23.0, "lower_incisor": 21.0}


def incisor_outline(name: str, edge: Floats, towards_root: Floats) -> Floats:
    """Return an adult incisor in millimetres. Its middle point is the biting edge."""
    outline = np.vstack([_TOOTH_SIDE, [0, 0], _TOOTH_SIDE[::-1] * [1, -1]]) * _TOOTH_MM[name]
    degrees = np.angle(complex(*towards_root), deg=True)
    return Rigid(degrees, *edge).apply(outline)
