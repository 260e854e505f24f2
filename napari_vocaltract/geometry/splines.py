"""Many natural cubic splines at once, each parameterised by chord length.

SciPy's `CubicSpline` gives the same curves, but takes far longer to build than to evaluate, and a
study has thousands. Laid end to end, they are one banded system.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_banded

from napari_vocaltract.geometry.types import Floats

SAME_POINT = 1e-9


class Splines:
    """The splines through each of several (points, 2) arrays. Repeated points count once."""

    def __init__(self, curves: Sequence[Floats]) -> None:
        # An extra last point gives even a one-point curve a span to lie in.
        points = np.concatenate([*curves, curves[-1][-1:]], dtype=float)
        owner = np.repeat(np.arange(len(curves) + 1), [*map(len, curves), 1])
        steps = np.hypot(*np.diff(points, axis=0).T)
        kept = np.append(True, (steps > SAME_POINT) | (np.diff(owner) > 0))
        self._points, owner = points[kept], owner[kept]
        inside = np.diff(owner) == 0
        self._steps = np.where(inside, np.hypot(*np.diff(self._points, axis=0).T), 1.0)
        self._knots = np.append(0, self._steps.cumsum())
        self._last = np.flatnonzero(~inside)
        self._first = np.append(0, self._last[:-1] + 1)

        free = inside[:-1] & inside[1:]  # Every end has no bend.
        before, after = self._steps[:-1] * free, self._steps[1:] * free
        bands, turns = np.zeros((3, len(owner))), np.zeros((len(owner), 2))
        bands[0, 2:], bands[1], bands[2, :-2] = after, 1, before
        bands[1, 1:-1] = 2 * (before + after) + ~free
        slopes = np.diff(self._points, axis=0) / self._steps[:, None]
        turns[1:-1] = 6 * np.diff(slopes, axis=0) * free[:, None]
        self._bends = solve_banded((1, 1), bands, turns, check_finite=False)

    @property
    def lengths(self) -> Floats:
        """Each curve's length from point to point, over which its positions run."""
        return self._knots[self._last] - self._knots[self._first]

    def at(self, positions: Floats) -> Floats:
        """Evaluate (curves, n) positions, giving (curves, n, 2)."""
        first, last = self._first[:, None], self._last[:, None]
        places = self._knots[first] + positions * (last > first)
        span: NDArray[np.intp] = np.searchsorted(self._knots, places, side="right") - 1
        span = np.clip(span, first, np.maximum(last - 1, first))
        step = self._steps[span, None]
        after = (places - self._knots[span])[..., None] / step
        before = 1 - after
        bulge = (1 + before) * self._bends[span] + (1 + after) * self._bends[span + 1]
        chord = before * self._points[span] + after * self._points[span + 1]
        return chord - bulge * (before * after * step**2 / 6)

    def polylines(self, count: int) -> Floats:
        """Return (curves, count, 2), roughly evenly spaced."""
        return self.at(self.lengths[:, None] * np.linspace(0, 1, count))

    def at_fractions(self, fractions: Floats, fineness: int) -> Floats:
        """Return the places at these shares of each curve's true length, as (curves, n, 2).

        The length is measured along `fineness` points.
        """
        steps = np.diff(self.polylines(fineness), axis=1)
        reached = (np.hypot(steps[..., 0], steps[..., 1]) + SAME_POINT).cumsum(axis=1)
        reached = np.pad(reached / reached[:, -1:], ((0, 0), (1, 0)))
        # Each curve gets its own stretch of one axis, so that one call interpolates all.
        apart = 2 * np.arange(len(reached))[:, None]
        even = np.tile(np.linspace(0, 1, fineness), len(reached))
        shares = np.interp(np.clip(fractions, 0, 1) + apart, (reached + apart).ravel(), even)
        return self.at(shares * self.lengths[:, None])
