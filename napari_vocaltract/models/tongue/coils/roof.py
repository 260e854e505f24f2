"""Keeping curves under a roof, such as tongues under the palate."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.gaussian import smooth_kernel
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats, Mask

_WIDTHS_MM = (5.0, 300.0)
_GRID_MM = 0.1
_CHECKS_A_PIECE = 5
_CHECK_MM = 1.2
"""The widest expected step between checked places."""
_FLARE_MM = 60.0
_CLEARANCE_MM = 0.05
_BEND_REACH_MM = 14.0
_ANCHOR_GIVE = 0.15
_GENTLE_PUSHES, _MOST_PUSHES = 3, 20
_HELD_MM = 0.25


class Roof:
    """A polyline (m, 2), as heights over the line between its ends.

    `upward` is any direction from the curves' side of it to the other.
    """

    def __init__(self, line: Floats, upward: Floats) -> None:
        line = line[np.isfinite(line).all(axis=1)]
        width = float(np.linalg.norm(line[-1] - line[0])) if len(line) else 0.0
        if not _WIDTHS_MM[0] <= width <= _WIDTHS_MM[1]:
            raise VocalTractError(
                f"the palate's ends are {width:.3g} mm apart, which fits no mouth"
            )
        across = (line[-1] - line[0]) / width
        up = across[::-1] * [-1, 1]
        self._axes = np.column_stack([across, up if upward @ up > 0 else -up])
        self._grid, self._heights = _lowest(line @ self._axes)

    def excess(self, points: Floats) -> Floats:
        """Return how far points (..., 2) lie above the roof; negative below it."""
        placed = (points.reshape(-1, 2) @ self._axes).T
        heights = np.interp(placed[0], self._grid, self._heights, np.inf, np.inf)
        return np.reshape(placed[1] - heights, points.shape[:-1])

    def keep_under(self, curves: Floats, anchors: Sequence[int] = ()) -> tuple[Floats, Mask]:
        """Bend curves (n, points, 2) until their splines are under the roof.

        Each push lowers a curve's highest place with a smooth dent, which spares the `anchors`
        where it can. Also returns which points (n, points) were held back.
        """
        count = curves.shape[1]
        dents = _dents(arc_lengths(np.median(curves, axis=0)), anchors)
        drops, active = np.zeros(curves.shape[:2]), np.arange(len(curves))
        for push in range(_MOST_PUSHES + 1):
            bent = curves[active] - drops[active, :, None] * self._axes[:, 1]
            excess = self.excess(Splines(list(bent)).polylines(_CHECKS_A_PIECE * (count - 1) + 1))
            through = excess.max(axis=1) > 0
            active, bent, excess = active[through], bent[through], excess[through]
            if not len(active):
                break
            depth = excess.max(axis=1, keepdims=True) + _CLEARANCE_MM
            if push == _MOST_PUSHES:
                # Lowering the whole curve cannot fail.
                drops[active] += depth
                break
            # Half pushes first let neighbouring dents share the work, so the curve lies flush.
            share = 0.5 if push < _GENTLE_PUSHES else 1.0
            worst = excess.argmax(axis=1) / (excess.shape[1] - 1)
            drops[active] += share * depth * dents[_nearest_points(bent, worst)]
        return curves - drops[..., None] * self._axes[:, 1], drops > _HELD_MM


def _lowest(line: Floats) -> tuple[Floats, Floats]:
    """Return a grid and the roof's lowest height along it."""
    along = arc_lengths(line)
    places = np.union1d(along, np.arange(0, along[-1], _GRID_MM / 2))
    x, y = (np.interp(places, along, values) for values in line.T)
    grid = np.arange(x.min() - _FLARE_MM, x.max() + _FLARE_MM, _GRID_MM)
    cells = np.rint((x - grid[0]) / _GRID_MM).astype(int)
    heights = np.full(len(grid), np.inf)
    np.minimum.at(heights, cells, y)
    # Past its ends the roof flares upwards, so that a curve meets no step there.
    nearest = np.clip(np.arange(len(grid)), cells.min(), cells.max())
    heights = heights[nearest] + np.abs(grid - grid[nearest])
    # A ridge could poke through a curve between two checked places, so ridges are deepened.
    step = round(_CHECK_MM / _GRID_MM)
    padded = np.pad(heights, step, mode="edge")
    ridges = np.maximum((padded[2 * step :] + padded[: -2 * step]) / 2 - heights, 0)
    deepening = scipy.ndimage.maximum_filter1d(ridges, 2 * step + 1) / 2
    return grid, heights - deepening - _CLEARANCE_MM / 2


def _dents(along: Floats, anchors: Sequence[int]) -> Floats:
    """Return, a row for each point, how far all points sink when that one sinks by one."""
    kernel = smooth_kernel(along, _BEND_REACH_MM)
    pinned = kernel[list(anchors)]
    stiffness = pinned[:, list(anchors)] + _ANCHOR_GIVE * np.eye(len(anchors))
    kernel = kernel - pinned.T @ np.linalg.solve(stiffness, pinned)
    dents: Floats = np.maximum(kernel / np.diag(kernel)[:, None], 0)
    return dents


def _nearest_points(curves: Floats, shares: Floats) -> NDArray[np.intp]:
    """Return the index of each curve's point nearest to a share of its length."""
    along = arc_lengths(curves)
    return np.abs(along - shares[:, None] * along[:, -1:]).argmin(axis=1)
