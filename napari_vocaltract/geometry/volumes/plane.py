"""A pixel grid through a volume."""

from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.geometry.types import Floats

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Plane:
    """Square pixels in scanner millimetres: x to the speaker's right, y forward, z up."""

    origin: Vector
    """The centre of the top left pixel."""
    across: Vector
    """The unit step along a row."""
    down: Vector
    """The unit step down a column."""
    mm_per_pixel: float
    shape: tuple[int, int]
    slab_mm: float = 0.0
    """The thickness over which pictures are averaged; 0 for a single slice."""

    @property
    def normal(self) -> Floats:
        """The unit vector out of the plane: to the speaker's right when they face left."""
        return np.cross(self.across, self.down)

    def shifted(self, millimetres: float) -> Plane:
        """Return the parallel plane that lies this far along the normal."""
        x, y, z = (self.origin + millimetres * self.normal).tolist()
        return replace(self, origin=(x, y, z))
