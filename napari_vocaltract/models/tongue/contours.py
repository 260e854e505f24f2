"""Traced tongues as one array in which the points correspond."""

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import resample_all
from napari_vocaltract.geometry.types import Floats, Shapes

DEFAULT_POINTS = 24


def tongue_stack(
    shapes: Shapes, count: int | None = None, inferred: Shapes | None = None
) -> tuple[list[int], Floats]:
    """Return the frames that have a tongue, and those tongues as (n, points, 2)."""
    frames = sorted(f for f, shape in shapes.items() if len(shape.get("tongue", ())) > 1)
    if not frames:
        raise VocalTractError("there is no tongue contour")
    curves = [shapes[frame]["tongue"] for frame in frames]
    sizes = set(map(len, curves))
    if len(sizes) == 1 and count in (None, *sizes):
        return frames, np.array(curves, dtype=float)
    return frames, resample_all(curves, count or DEFAULT_POINTS)
