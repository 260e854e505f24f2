"""The part of a picture round the tracings, as local contrast on a grid in millimetres."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.patch import Grid, resampled
from napari_vocaltract.tracing.track.style import Lighting

_MARGIN_MM = 22.0
_DARK_LEVEL = 0.05
_BOX_IN_SIGMAS = 2.4


@dataclass(frozen=True)
class Canvas:
    grid: Grid
    mm_per_pixel: float
    lighting: Lighting

    @classmethod
    def around(cls, places: Floats, mm_per_pixel: float, lighting: Lighting) -> Canvas:
        return cls(Grid.around(places, _MARGIN_MM, lighting.cell), mm_per_pixel, lighting)

    def contrast(self, levels: Floats) -> Floats:
        """Return brightness less that of the surroundings, in their standard deviations.

        So neither the gain nor a coil's uneven light matters.
        """
        lighting = self.lighting
        patch = np.maximum(
            resampled(
                levels, self.mm_per_pixel, self.grid, cubic=self.mm_per_pixel > lighting.cell
            ),
            0,
        )
        patch = self.grid.blur((patch + _DARK_LEVEL) ** lighting.gamma, lighting.blur)
        detail = patch - self.averaged(patch, lighting.surroundings)
        power = self.averaged(detail**2, lighting.surroundings)
        power = lighting.evenness * power + ((1 - lighting.evenness) * power.mean() + 1e-7)
        return np.asarray(detail / np.sqrt(power), np.float32)

    def averaged(self, values: Floats, sigma: float) -> Floats:
        """Blur with two boxes, which cost the same at any width."""
        box = (int(sigma * _BOX_IN_SIGMAS / self.grid.step) | 1,) * 2
        return np.asarray(cv2.blur(cv2.blur(values, box), box))
