"""Matching sensors to the places where coils are usually glued."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from napari_vocaltract.geometry.head_motion import (
    rigid_group,
    spans,
    steadied,
    steadying,
    typical_pose,
)
from napari_vocaltract.geometry.types import Floats, Mask

# Millimetres to the front, up and right of the upper incisors' edge, then the spread of each
# over speakers and labs.
_PLACES = (
    ("UL", (9, 6, 0), (4, 7, 4)),
    ("LL", (9, -18, 0), (4, 6, 4)),
    ("LI", (-2, -21, 0), (5, 8, 4)),
    ("V", (-68, 0, 0), (9, 9, 4)),
    ("tongue", (-13, -7, 0), (5, 6, 4)),
    ("tongue", (-27, -2, 0), (7, 7, 4)),
    ("tongue", (-41, -1, 0), (7, 8, 4)),
    ("tongue", (-53, -1, 0), (8, 9, 4)),
    ("reference", (0, 5, 0), (4, 7, 4)),
    ("reference", (-8, 60, 0), (15, 18, 6)),
    ("reference", (-8, 60, 0), (15, 18, 6)),
    ("reference", (-115, 10, 68), (22, 22, 12)),
    ("reference", (-115, 10, -68), (22, 22, 12)),
    *(("off-midline", (-16, -14, side), (14, 11, 7)) for side in (22, 22, 22, -22, -22, -22)),
)
KINDS = np.array([kind for kind, _, _ in _PLACES])
_CENTRES = np.array([centre for _, centre, _ in _PLACES], float)
_SPREADS = np.array([spread for _, _, spread in _PLACES], float)
# Costs are twice a negative log likelihood, so a vague place costs more to take.
_VAGUENESS = 2 * np.log(_SPREADS.prod(axis=1) / _SPREADS.prod(axis=1).min())
_STRAY = 16.0
_WRONG_MOVEMENT = 6.0
_SIDEWAYS = 6.0
_PITCHES = {0: 0.0, -20: 3.0, 20: 3.0}
_MOVING_MM = 1.5
_STILL_MM = 0.5
_SKULL_MM = 40


@dataclass(frozen=True)
class Layout:
    """Where sensors are and how they move against the head, in millimetres."""

    centres: Floats
    variances: Floats

    @classmethod
    def of(cls, tracks: Floats) -> Layout:
        """Summarise (samples, sensors, 3), with the head held still if its sensors show."""
        group = rigid_group(tracks)
        pose = typical_pose(tracks[:, group]) if group else None
        if pose is not None and np.ptp(pose, axis=0).max() > _SKULL_MM and spans(pose, 2):
            movement = steadying(tracks[:, group], pose)
            held = np.stack([steadied(track, *movement) for track in tracks.swapaxes(0, 1)], 1)
            tracks = tracks if np.isnan(held).all(axis=0).any() else held
        low, middle, high = np.nanquantile(tracks, [0.1, 0.5, 0.9], axis=0)
        return cls(middle, np.square((high - low) / 2.56))

    @property
    def shows_speech(self) -> bool:
        return bool(self.variances.sum(axis=1).max() > _MOVING_MM**2)


@dataclass(frozen=True)
class Match:
    cost: float
    kinds: Sequence[str]
    """Each sensor's kind of place, or "" if it fits none."""


def match(layout: Layout, allowed: Mask, axes: Floats) -> Match:
    """Give each sensor one of its `allowed` places, if `axes` are the rows front, up and right."""
    from scipy.optimize import linear_sum_assignment

    count = len(layout.centres)
    fixed = np.where(allowed, _VAGUENESS + _movement_costs(layout, axes), np.inf)
    strays = np.full((count, count), _STRAY)
    best = Match(np.inf, [""] * count)
    for degrees, pitch_cost in _PITCHES.items():
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        points = layout.centres @ axes.T @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        offsets = points[:, None] - _CENTRES
        for origin in _likely_origins(offsets, fixed):
            for _ in range(3):
                costs = np.hstack([np.square((offsets - origin) / _SPREADS).sum(2) + fixed, strays])
                sensors, places = linear_sum_assignment(costs)
                placed = places < len(KINDS)
                if placed.any():
                    weights = _SPREADS[places[placed]] ** -2
                    origin = np.average(offsets[sensors[placed], places[placed]], 0, weights)
            if (cost := costs[sensors, places].sum() + pitch_cost) < best.cost:
                kinds = [str(KINDS[place]) if place < len(KINDS) else "" for place in places]
                best = Match(float(cost), kinds)
    return best


def _likely_origins(offsets: Floats, fixed: Floats) -> Floats:
    """Return the few origins, each putting one sensor on one place, that suit the rest best."""
    pairs = product(range(len(offsets)), np.flatnonzero(_VAGUENESS < 2.5))
    origins = np.array([offsets[pair] for pair in pairs])
    costs = np.square((offsets - origins[:, None, None]) / _SPREADS).sum(axis=3) + fixed
    return origins[np.argsort(costs.min(axis=2).clip(max=_STRAY).sum(axis=1))[:3]]


def _movement_costs(layout: Layout, axes: Floats) -> Floats:
    """In speech the references keep still, and the articulators move in the midsagittal plane."""
    if not layout.shows_speech:
        return np.zeros((len(layout.centres), len(KINDS)))
    total = layout.variances.sum(axis=1)
    still = total < _STILL_MM**2
    sideways = np.where(still, 0, layout.variances @ np.abs(axes[2]) / np.maximum(total, 1e-9))
    wrong = still[:, None] != (KINDS == "reference")
    return _WRONG_MOVEMENT * wrong + _SIDEWAYS * sideways[:, None] * (KINDS != "reference")
