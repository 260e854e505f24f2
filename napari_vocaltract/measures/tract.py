"""Many frames' curves at once, and the gaps between them.

A line is (frames, points) of x + iy in single precision, which is several times faster here than
pairs of doubles. What stands still has one frame, and is broadcast.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.geometry.nearest import nearest_on_polylines
from napari_vocaltract.geometry.rows import picked, runs_of
from napari_vocaltract.geometry.splines import SAME_POINT, Splines
from napari_vocaltract.geometry.types import Floats

Line = NDArray[np.complexfloating[Any, Any]]

_LINE_POINTS = 40
# Further behind a wall than this, a point has more likely gone round its end than through it.
_DEEPEST_MM = 8.0


@dataclass(frozen=True)
class Tract:
    """Frames with the same structures and gaps, each as (frames or 1, points, 2) millimetres."""

    points: Mapping[str, Floats]
    doubt: Mapping[str, Floats] = field(default_factory=dict)
    """(frames or 1, points): the uncertainty in millimetres."""
    inferred: Mapping[str, Floats] = field(default_factory=dict)
    """(frames or 1, points): 1 where the point was not seen."""
    _curves: dict[str, Curve] = field(default_factory=dict, init=False, repr=False)

    def has(self, *names: str) -> bool:
        """Say whether all these are there as curves."""
        return all(name in self.points and self.points[name].shape[1] > 1 for name in names)

    def curve(self, name: str) -> Curve:
        """Return a structure, running its usual way."""
        if name not in self._curves:
            self._curves[name] = self._forwards(name)
        return self._curves[name]

    def _forwards(self, name: str) -> Curve:
        points = self.points[name]
        marks = [
            known.get(name, np.zeros(points.shape[:2])) for known in (self.doubt, self.inferred)
        ]
        whole = np.dstack([points, *(np.broadcast_to(mark, points.shape[:2]) for mark in marks)])
        known = np.isfinite(points).all(axis=(0, 2))
        backwards = STRUCTURES[name].against_guide(points if known.all() else points[:, known])
        whole[backwards] = whole[backwards, ::-1]
        return Curve(whole[..., :2], whole[..., 2], whole[..., 3])

    def mean_doubt(self, name: str) -> Floats:
        return self.doubt.get(name, np.zeros((1, 1))).mean(axis=1)


class Curve:
    """One structure's splines. A position is a length from point to point along them."""

    def __init__(self, points: Floats, doubt: Floats, inferred: Floats) -> None:
        self.points, self.doubt, self.inferred = points, doubt, inferred
        self.knots = lengths_along(points[..., 0] + 1j * points[..., 1])

    @property
    def length(self) -> Floats:
        return self.knots[:, -1]

    def stretches(self) -> list[Curve]:
        """Return the parts between gaps, which are NaN."""
        known = np.asarray(np.isfinite(self.points).all(axis=(0, 2)))
        if known.all():
            return [self]
        return [
            Curve(self.points[:, run], self.doubt[:, run], self.inferred[:, run])
            for run in runs_of(known, shortest=2)
        ]

    @cached_property
    def whole(self) -> Line:
        return self.line(_LINE_POINTS)

    def line(self, count: int, start: Floats | None = None, stop: Floats | None = None) -> Line:
        """Return evenly spaced points between two positions, by default the ends."""
        start = np.zeros(1) if start is None else start
        span = (self.length if stop is None else stop) - start
        positions = start[:, None] + span[:, None] * np.linspace(0, 1, count)
        points = np.broadcast_to(self.points, (len(positions), *self.points.shape[1:]))
        return Splines(list(points)).at(positions).astype(np.float32).view(np.complex64)[..., 0]

    def index_at(self, positions: Floats) -> Floats:
        """Return the fractional index among the points of one position a frame."""
        before = (self.knots[:, 1:-1] <= positions[:, None]).sum(axis=1)
        start, stop = picked(self.knots, before), picked(self.knots, before + 1)
        return before + (positions - start) / np.maximum(stop - start, SAME_POINT)


class Gaps(NamedTuple):
    """From each of (frames, points) to the nearest place on a wall."""

    mm: Floats
    """Negative for a point that has passed through."""
    feet: Line
    share: Floats
    """How far along the wall that place is, from 0 to 1."""


def gaps_to(wall: Line, points: Line) -> Gaps:
    """Measure to an evenly spaced wall that has the air on its left."""
    centre = wall[:, :1]  # Single precision is too coarse far from the origin.
    wall, points = wall - centre, points - centre
    found = nearest_on_polylines(*(line[..., None].view(np.float32) for line in (wall, points)))
    feet = found.points.view(np.complex64)[..., 0]
    share = (found.piece.astype(np.float32) + found.share) / (wall.shape[1] - 1)
    mm = np.abs(points - feet)
    through = (found.aside < 0) & (share > 0) & (share < 1) & (mm < _DEEPEST_MM)
    return Gaps(np.where(through, -mm, mm), feet + centre, share)


def lowest(values: Floats) -> Floats:
    """Return each row's minimum as a fractional index, from a parabola through three values."""
    least = values.argmin(axis=1)
    middle = least.clip(1, values.shape[1] - 2)
    before, at, after = (picked(values, middle + step) for step in (-1, 0, 1))
    shift = (before - after) / np.maximum(2 * (before - 2 * at + after), SAME_POINT)
    return least + np.where(least == middle, shift, 0)


def lengths_along(line: Line) -> Floats:
    return np.abs(np.diff(line, prepend=line[:, :1])).cumsum(axis=1)
