"""How much the places near a stroke look like a boundary. Places are in millimetres."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.curves import arc_lengths, normals, resample
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.boundaries import Look
from napari_vocaltract.tracing.gvf import gradient
from napari_vocaltract.tracing.patch import Grid, resampled

REACH_MM = 9.0
"""How far from the stroke a boundary is looked for."""

_CORRIDOR_MM = 0.6
_STRONG_ODDS = 2.5
_DIMMEST_TISSUE = 0.005


@dataclass(frozen=True)
class Evidence:
    """A picture's signed edges and its bands, near one stroke."""

    look: Look
    grid: Grid
    slope: Floats
    """The gradient of contrast (2, rows, columns), in full slopes."""
    band: Floats
    """Contrast less that of the surroundings."""
    inset: float
    """How far to the bright side of a boundary its edge lies."""

    @classmethod
    def near(cls, stroke: Floats, levels: Floats, mm_per_pixel: float, look: Look) -> Evidence:
        grid = Grid.around(stroke, REACH_MM + 4, look.cell)
        patch = np.maximum(resampled(levels, mm_per_pixel, grid), 0)
        # Coils and time-gain curves light a picture unevenly, so "bright" is judged locally.
        across = np.linspace(-REACH_MM, REACH_MM, 19)[:, None]
        ribbon = grid.sample(patch, stroke[:, None] + normals(stroke)[:, None] * across)
        bright = max(float(np.percentile(ribbon, 95)), _DIMMEST_TISSUE)
        contrast = np.log(patch / bright + look.dark_level) * (0.5 + look.dark_level)
        fine = grid.blur(contrast, look.blur)
        seen = grid.covered_by(levels.shape, mm_per_pixel)
        slope = gradient(fine) / (grid.step * look.full_slope)
        band = fine - grid.blur(contrast, look.surroundings)
        return cls(look, grid, slope * seen, band * seen, look.partial_volume * mm_per_pixel)

    def slope_at(self, places: Floats, brightwards: Floats) -> Floats:
        """Return the gradient that a boundary at `places` would rest on."""
        return self.grid.vectors(self.slope, places + self.inset * brightwards)

    def band_odds(self, places: Floats, brightwards: Floats) -> Floats:
        """Return the log odds a millimetre that brightness alone gives to a boundary."""
        beside = places + self.inset * brightwards
        return self.look.band_weight * self.grid.sample(self.band, beside)

    def edge_map(self, line: Floats, side: int) -> Floats:
        """Return the snake's edge map, from 0 to 1: boundaries that face as `line` does, near it.

        `side` is 1 if the line's normals point to the bright side, and -1 if they point away.
        """
        grid, look = self.grid, self.look
        length = arc_lengths(line)[-1]
        line = resample(line, int(length / grid.step) + 2)
        # Blurring the line's normals gives both a corridor and the way to face within it.
        share = side * length / len(line) * _CORRIDOR_MM * np.sqrt(2 * np.pi)
        facing = np.stack(
            [grid.blur(grid.scatter(line, part), _CORRIDOR_MM) for part in share * normals(line).T]
        )
        corridor = np.hypot(*facing)
        near = corridor > 1e-3
        brightwards = (facing[:, near] / corridor[near]).T
        places = grid.origin + grid.step * np.argwhere(near)[:, ::-1]
        rise = (self.slope_at(places, brightwards) * brightwards).sum(axis=1)
        odds = look.edge_weight * edge_strength(rise) + self.band_odds(places, brightwards)
        edges = np.zeros(grid.shape, np.float32)
        edges[near] = corridor[near] * np.maximum(odds, 0) / _STRONG_ODDS
        return 1 - np.exp(-edges)


def edge_strength(rise: Floats) -> Floats:
    """Rate a rise towards the bright side from 0 to 1. An edge facing the other way is none."""
    return np.tanh(np.maximum(rise, 0))
