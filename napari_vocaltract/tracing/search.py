"""Find which boundary a stroke means, by dynamic programming along its normals.

A path has one offset from the stroke at each station. Its state at a station is that offset and
the step by which it got there, so that bending can be priced. The forward-backward algorithm
weighs all paths at once. Their mean lies on the edge where there is a clear one and bridges
smoothly where there is none, and their spread says which of the two happened.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_vocaltract.geometry.curves import arc_lengths, normals, resample, unit
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.boundaries import Course
from napari_vocaltract.tracing.evidence import REACH_MM, Evidence, edge_strength

_STATION_MM = 2.75
_OFFSET_MM = 1 / 3
_END_ZONE_MM = 12.0
_END_TAIL = 30
_USUAL_SLANT = 2.0
_PIN_MM = 0.2
_FOLDED_ODDS = 5.0
_SETTLED_ODDS = 30.0
_USUAL_SURPRISE, _MOST_SURPRISE = 0.6, 2.0

_OFFSETS = np.linspace(-REACH_MM, REACH_MM, 2 * round(REACH_MM / _OFFSET_MM) + 1)
_STEPS = np.arange(-13, 14)
# For each state (offset, step): the flat index of the state one such step earlier, and later.
_EARLIER = np.arange(len(_OFFSETS))[:, None] - _STEPS
_POSSIBLE = (_EARLIER >= 0) & (len(_OFFSETS) > _EARLIER)
_BEFORE = _EARLIER.clip(0, len(_OFFSETS) - 1) * len(_STEPS) + np.arange(len(_STEPS))
_AFTER = _BEFORE[:, ::-1] + 2 * _STEPS


@dataclass(frozen=True)
class Route:
    """The likely boundary, with one point for each of the stroke's evenly spaced stations."""

    points: Floats
    offsets: Floats
    """How far each point lies from the stroke, in millimetres."""
    spread: Floats
    """The standard deviation of each point's offset, in millimetres."""
    side: int
    """1 if the stroke's normals point to the bright side, and -1 if they point away."""

    @property
    def confirms_stroke(self) -> bool:
        """Whether the stroke differs from the route by no more than the route's own doubt."""
        surprise = np.abs(self.offsets) / (self.spread + _OFFSET_MM)
        return bool(surprise.mean() < _USUAL_SURPRISE and surprise.max() < _MOST_SURPRISE)


def find_route(
    stroke: Floats, evidence: Evidence, course: Course, side_odds: float, pins: Floats
) -> Route:
    """Search beside a dense `stroke` in millimetres.

    `side_odds` are the prior log odds of side 1. Unless they settle it, both sides are tried.
    `pins` are the fractions of the stroke's length at which the route must keep to the stroke.
    """
    lattice = _Lattice(stroke, course)
    turns, anchors = lattice.turn_weights(), lattice.anchor_weights(pins)
    sides = (1, -1) if abs(side_odds) < _SETTLED_ODDS else (int(np.sign(side_odds)),)
    trials = []
    for side in sides:
        pieces = lattice.piece_weights(evidence, side) * anchors[..., None]
        forward, odds = _forward(pieces, turns)
        trials.append((odds + side * side_odds / 2, side, pieces, forward))
    _, side, pieces, forward = max(trials, key=lambda trial: trial[0])
    belief = (forward * _backward(pieces, turns)).sum(axis=2)
    belief /= belief.sum(axis=1, keepdims=True)
    mean = belief @ _OFFSETS
    spread = np.sqrt((belief * (_OFFSETS - mean[:, None]) ** 2).sum(axis=1))
    return Route(lattice.stations + lattice.across * mean[:, None], mean, spread, side)


class _Lattice:
    """The places that paths may visit, and the weights of their pieces and turns."""

    def __init__(self, stroke: Floats, course: Course) -> None:
        self.course = course
        length = arc_lengths(stroke)[-1]
        count = max(4, int(length / _STATION_MM) + 2)
        self.gap = float(length / (count - 1))
        # The picture is read at thrice the stations' rate and averaged, which calms speckle.
        fine = resample(stroke, 3 * count - 2)
        fan = 3 * course.fan / self.gap
        across = unit(gaussian_filter1d(normals(fine), fan, axis=0, mode="nearest"))
        self.stations, self.across = fine[::3], across[::3]
        self.fine_across = across
        self.fine_places = fine[:, None] + across[:, None] * _OFFSETS[:, None]
        self.slopes = (_STEPS * _OFFSET_MM / self.gap).astype(np.float32)

    def piece_weights(self, evidence: Evidence, side: int) -> Floats:
        """Return the weight (station, offset, step) of the piece that arrives at each state."""
        course, across = self.course, self.across[:, None].astype(np.float32)
        slope = evidence.slope_at(self.fine_places, side * self.fine_across[:, None])
        slope = side * gaussian_filter1d(slope, 0.55, axis=0, mode="nearest")[::3]
        along = (3 / self.gap * np.gradient(self.fine_places, axis=0)[::3]).astype(np.float32)
        dx, dy = (along[..., [axis]] + across[..., [axis]] * self.slopes for axis in (0, 1))
        stretch = np.sqrt(dx**2 + dy**2) + 1e-6
        edge = edge_strength((slope[..., 1:] * dx - slope[..., :1] * dy) / stretch)
        edge += course.detour * (stretch - 1) * (edge - 0.5)

        place = evidence.band_odds(self.fine_places[::3], side * across)
        place -= (_OFFSETS / course.stray) ** 2 / 2
        # Past the centre of a bend the normals have crossed, and a path would run backwards.
        folded = along[..., 0] * across[..., 1] < along[..., 1] * across[..., 0]
        place -= folded * _FOLDED_ODDS / self.gap
        odds = evidence.look.edge_weight * edge - (self.slopes / _USUAL_SLANT) ** 2 / 2
        halves = np.exp(((odds + place[..., None]) * self.gap / 2).clip(-30, 30), dtype=float)
        # A piece is judged at both of its ends, so the direction of drawing does not matter.
        weights = np.ones_like(halves)
        weights[1:] = halves[1:] * halves[:-1].reshape(len(halves) - 1, -1).take(_BEFORE, axis=1)
        weights[1:] *= _POSSIBLE
        return weights

    def turn_weights(self) -> Floats:
        """Return the weight (station, step before, step after) of each turn."""
        course = self.course
        dx, dy = np.diff(self.stations, axis=0).T
        # People place the ends with care, so a stroke swerves there to and from its wandering.
        inner = np.arange(1, len(dx))
        endness = np.exp(-np.minimum(inner, inner[::-1]) * self.gap / _END_ZONE_MM)
        followed = course.follows_stroke * (1 - endness)
        usual = course.bend * course.loose_ends**endness * np.sqrt(self.gap)
        own = (1 - followed) * np.diff(np.unwrap(np.arctan2(dy, dx)))
        angles = np.arctan(self.slopes)
        turns = angles - angles[:, None] + own[:, None, None]
        weights = _student(turns / usual[:, None, None], course.bend_tail)
        return np.pad(weights, ((1, 0), (0, 0), (0, 0)), constant_values=1)

    def anchor_weights(self, pins: Floats) -> Floats:
        """Return the weight (station, offset) that keeps paths near the ends and on the pins."""
        weights = np.ones((len(self.stations), len(_OFFSETS)))
        weights[[0, -1]] = _student(_OFFSETS / self.course.end_error, _END_TAIL)
        pinned = np.rint(pins * (len(weights) - 1)).astype(int)
        weights[pinned] = np.exp(-((_OFFSETS / _PIN_MM) ** 2) / 2)
        return weights


def _student(values: Floats, tail: float) -> Floats:
    return (1 + values**2 / tail) ** (-(tail + 1) / 2)


def _forward(pieces: Floats, turns: Floats) -> tuple[Floats, float]:
    """Return the weight of all ways to each state, and the log of the weight of all paths."""
    forward, totals = pieces.copy(), np.ones(len(pieces))
    for station, turn in enumerate(turns, 1):
        forward[station] *= (forward[station - 1] @ turn).take(_BEFORE)
        totals[station] = forward[station].sum()
        forward[station] /= totals[station]
    return forward, float(np.log(totals).sum())


def _backward(pieces: Floats, turns: Floats) -> Floats:
    """Return the weight of all ways on from each state."""
    backward = np.ones_like(pieces)
    for station in reversed(range(len(turns))):
        onward = (backward[station + 1] * pieces[station + 1]).take(_AFTER) * _POSSIBLE[:, ::-1]
        onward = onward @ turns[station].T
        backward[station] = onward / onward.sum()
    return backward
