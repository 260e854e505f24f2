"""Other programs' names for structures, and their curves as ours."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from napari_vocaltract.anatomy import STRUCTURES, standard_name
from napari_vocaltract.geometry.types import Floats, Shapes

_ALIASES = {
    alias: name
    for name, aliases in {
        "tongue": "dlctongue tonguesurface tonguecontour",
        "hard_palate": "palate roof palatetrace",
        "velum": "softpalate",
        "pharynx_wall": "pharynx pharyngealwall posteriorpharyngealwall",
        "upper_lip": "toplip",
        "lower_lip": "bottomlip",
    }.items()
    for alias in [name.replace("_", ""), *aliases.split()]
}


def structure_name(text: str) -> str:
    """Return our name for `Soft-palate` or `DLC_Tongue`, and any other name as it is."""
    return _ALIASES.get(re.sub(r"[ _-]", "", text.casefold())) or standard_name(text)


def is_known_curve(text: str) -> bool:
    known = STRUCTURES.get(structure_name(text))
    return known is not None and known.kind != "point"


def from_the_right(points: Floats) -> Floats:
    """Return a tongue from tip to root, by ultrasound's custom of showing the tip on the right."""
    return points[::-1] if points[0, 0] < points[-1, 0] else points


def gathered(frames: Sequence[int], blocks: Mapping[str, Floats]) -> tuple[Shapes, Shapes]:
    """Return shapes and confidence, without the missing points.

    Each block is (frames, points, 2), or (frames, points, 3) with confidence last.
    """
    shapes: dict[int, dict[str, Floats]] = {}
    confidence: dict[int, dict[str, Floats]] = {}
    seen = {name: np.isfinite(block[..., 0] + block[..., 1]) for name, block in blocks.items()}
    for row, frame in enumerate(frames):
        for name, block in blocks.items():
            if len(points := block[row, seen[name][row]]):
                shapes.setdefault(frame, {})[name] = points[:, :2]
                if points.shape[1] == 3:
                    confidence.setdefault(frame, {})[name] = points[:, 2].clip(0, 1)
    return shapes, confidence


def padded(shapes: Shapes) -> dict[str, Floats]:
    """Return each structure as (frames in order, most points, 2), with NaN where it has fewer."""
    counts: dict[str, int] = {}
    for shape in shapes.values():
        for name, points in shape.items():
            counts[name] = max(len(points), counts.get(name, 0))
    blocks = {name: np.full((len(shapes), count, 2), np.nan) for name, count in counts.items()}
    for row, frame in enumerate(sorted(shapes)):
        for name, points in shapes[frame].items():
            blocks[name][row, : len(points)] = points
    return dict(blocks)
