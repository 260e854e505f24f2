"""Keeping what tracking lost out of a model."""

import numpy as np

from napari_vocaltract.geometry.types import Shapes
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.wording import counted


def without_lost(contours: Contours) -> tuple[Shapes, list[str]]:
    """Return the shapes less the frames that were lost, and a note if there were any.

    A frame is lost if tracking inferred every point of its tongue or, lacking one, of all it has.
    """

    def is_lost(frame: int, name: str) -> bool:
        marks = contours.inferred.get(frame, {}).get(name, False)
        return bool(np.all(marks)) and contours.is_tracked(frame, name)

    kept = {
        frame: shape
        for frame, shape in contours.shapes.items()
        if not all(is_lost(frame, name) for name in (["tongue"] if "tongue" in shape else shape))
    }
    lost = len(contours.shapes) - len(kept)
    return kept, [f"Left out, as lost by tracking: {counted(lost, 'frame')}."] * bool(lost)
