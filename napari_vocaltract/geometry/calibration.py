"""Picture pixels and anatomical millimetres."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.choices import Facing, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Shape

SCALE_LIMITS = (0.01, 20.0)


def checked_scale(mm_per_pixel: float) -> float:
    """Return the scale, or refuse one that no picture of a vocal tract has."""
    low, high = SCALE_LIMITS
    if not low <= mm_per_pixel <= high:
        raise VocalTractError(
            f"a scale of {mm_per_pixel:g} mm a pixel is not between {low:g} and {high:g}"
        )
    return mm_per_pixel


@dataclass(frozen=True)
class Calibration:
    """Converts pixels (y down) to millimetres (x towards the lips, y up), about pixel 0, 0."""

    mm_per_pixel: float
    facing: Facing

    def __post_init__(self) -> None:
        checked_scale(self.mm_per_pixel)
        require_choice(self.facing, Facing, "facing")

    @property
    def _factors(self) -> Floats:
        return self.mm_per_pixel * np.array([1.0 if self.facing == "right" else -1.0, -1.0])

    def to_mm(self, pixels: Floats) -> Floats:
        return pixels * self._factors

    def to_pixels(self, millimetres: Floats) -> Floats:
        return millimetres / self._factors

    def shape_to_mm(self, shape: Shape) -> Shape:
        return {name: self.to_mm(points) for name, points in shape.items()}

    def shape_to_pixels(self, shape: Shape) -> Shape:
        return {name: self.to_pixels(points) for name, points in shape.items()}
