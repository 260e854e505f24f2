"""Many natural cubic splines at once, each parameterised by chord length.

SciPy's `CubicSpline` gives the same curves, but takes far longer to build than to evaluate, and a
study has thousands. Laid end to end, they are one banded system.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from napari_vocaltract.geometry.rows import interpolate_rows
from napari_vocaltract.geometry.types import Floats

SAME_POINT = 1e-9


def _chords(points: Floats) -> Floats:
    x, y = np.diff(points)
    return np.sqrt(x * x + y * y)


class Splines:
    """The splines through each of several (points, 2) arrays. Repeated points count once."""

    def __init__(self, curves: Sequence[Floats]) -> None:
        # An extra last point gives even a one-point curve a span to lie in.
        # A row for x and one for y, because NumPy is slow along a short last axis.
        points = np.concatenate([*curves, curves[-1][-1:]], dtype=float).T.copy()
        owner = np.repeat(np.arange(len(curves) + 1), [*map(len, curves), 1])
        kept = np.append(True, (_chords(points) > SAME_POINT) | (np.diff(owner) > 0))
        points, inside = points.compress(kept, axis=1), np.diff(owner[kept]) == 0
        steps = np.where(inside, _chords(points), 1.0)
        self._knots = np.append([0], steps.cumsum())
        self._last = np.flatnonzero(~inside)
        self._first = np.append(0, self._last[:-1] + 1)

        free = inside[:-1] & inside[1:]  # Every end has no bend.
        before, after = steps[:-1] * free, steps[1:] * free
        bands, turns = np.zeros((3, len(self._knots))), np.zeros(points.shape)
        bands[0, 2:], bands[1], bands[2, :-2] = after, 1, before
        bands[1, 1:-1] = 2 * (before + after) + ~free
        slopes = np.diff(points) / steps
        turns[:, 1:-1] = 6 * np.diff(slopes) * free
        bends = scipy.linalg.solve_banded((1, 1), bands, turns.T, check_finite=False).T
        self._powers = (
            np.diff(bends) / (6 * steps),
            bends / 2,
            slopes - steps * (2 * bends[:, :-1] + bends[:, 1:]) / 6,
            points,
        )

    @property
    def lengths(self) -> Floats:
        """Each curve's length from point to point, over which its positions run."""
        return self._knots[self._last] - self._knots[self._first]

    def at(self, positions: Floats) -> Floats:
        """Evaluate (curves, n) positions, giving (curves, n, 2)."""
        first, last = self._first[:, None], self._last[:, None]
        places = self._knots[first] + positions * (last > first)
        span: NDArray[np.intp] = np.searchsorted(self._knots, places, side="right") - 1
        np.clip(span, first, np.maximum(last - 1, first), out=span)
        places -= self._knots.take(span)
        found = np.empty((*span.shape, 2))
        for axis, (highest, *lower) in enumerate(zip(*self._powers, strict=True)):
            value = highest.take(span)
            for power in lower:
                value *= places
                value += power.take(span)
            found[..., axis] = value
        return found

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
        shares = interpolate_rows(np.clip(fractions, 0, 1), reached, np.linspace(0, 1, fineness))
        return self.at(shares * self.lengths[:, None])
