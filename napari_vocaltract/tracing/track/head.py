"""Hold the head still, so that the tracker sees only speech."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.head_shift import head_shift
from napari_vocaltract.tracing.track.keys import Part

SETTLING_S = 0.4
"""In a film, the head's place is the median over this time to either side."""

_UP = np.array([1, -1])


@dataclass(frozen=True)
class Head:
    """The head as one key shows it. Places are in millimetres, with y down."""

    levels: Floats
    mm_per_pixel: float
    roof: Floats
    """The roof of the mouth, above which nothing moves in speech."""

    @classmethod
    def of(
        cls, keys: Sequence[Floats], mm_per_pixel: float, parts: Sequence[Part], shapes: Floats
    ) -> Head | None:
        """Take the key with the highest palate, or failing that the highest tongue."""
        spans = {part.name: part.span for part in parts}
        span = spans.get("hard_palate") or spans.get("tongue")
        if span is None:
            return None
        key = int(np.nanargmin(shapes[:, span, 1].min(axis=1)))
        return cls(keys[key], mm_per_pixel, shapes[key, span])

    def movement(self, levels: Floats) -> Rigid:
        """Return the movement from this head to a picture's, which is none if they differ."""
        scale = Calibration(self.mm_per_pixel, "right")
        found = head_shift((self.levels, scale), (levels, scale), self.roof * _UP) or Rigid()
        return Rigid(-found.degrees, found.x, -found.y)


def settled(movements: Sequence[Rigid], times: Floats) -> list[Rigid]:
    """Remove the brief false movements that a moving velum or noise causes."""
    values = np.array([astuple(movement) for movement in movements])
    return [Rigid(*np.median(values[np.abs(times - time) <= SETTLING_S], axis=0)) for time in times]


def steadied(levels: Floats, movement: Rigid, mm_per_pixel: float) -> Floats:
    """Return the picture with `movement` undone."""
    if movement == Rigid():
        return levels
    origin, *axes = movement.apply(np.array([(0, 0), (1, 0), (0, 1)]))
    warp = np.column_stack([*(axes - origin), origin / mm_per_pixel])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(levels, warp, levels.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
    )
