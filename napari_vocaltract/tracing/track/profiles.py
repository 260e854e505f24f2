"""Learn how a boundary looks across a traced curve, and find it again beside another curve.

Each handle has a linear discriminant between the profile centred on the boundary and profiles
centred beside it. A forward-backward pass over the handles then weighs all smooth runs of
offsets, as the snap's search does, but for many curves at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from napari_vocaltract.geometry.curves import unit
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.patch import Grid
from napari_vocaltract.tracing.track.keys import HANDLE_MM, along
from napari_vocaltract.tracing.track.style import Seeking

_FINENESS = 3
_SLANT_TAIL = 4
_LEAST_SUPPORT = 0.1
_STEEPNESS_WEIGHT = 2


@dataclass(frozen=True)
class Found:
    """Curves on the boundary, with a value for each of their points."""

    points: Floats
    spread: Floats
    """The standard deviation of each point across the curve."""
    support: Floats
    """The log odds that the picture gives to each point."""


@dataclass(frozen=True)
class Profiles:
    grid: Grid
    style: Seeking
    filters: Floats
    """(handles, ribbon samples, offsets): the log odds of each offset from a ribbon's row."""
    usual_support: float
    """The log odds of the keys' own points, on average."""

    @classmethod
    def learn(
        cls, grid: Grid, style: Seeking, contrasts: Sequence[Floats], curves: Floats
    ) -> Profiles:
        """Learn from `curves` (keys, handles, 2)."""
        keys, count = curves.shape[:2]
        offsets = _offsets(style.reach, style)
        ribbons = _ribbons(grid, style, contrasts, curves).astype(float)
        windows = sliding_window_view(ribbons, ribbons.shape[-1] - len(offsets) + 1, axis=-1)
        channels, width = windows.shape[2], windows.shape[-1]
        looks: Floats = windows.transpose(1, 0, 3, 2, 4).reshape(count, keys, len(offsets), -1)
        looks = looks - looks.mean(axis=2, keepdims=True)
        on_boundary = np.exp(-((offsets / style.step) ** 2) / 2)
        typical = (on_boundary / on_boundary.sum() @ looks).mean(axis=1)
        looks = looks.reshape(count, -1, channels * width)
        scatter = looks.transpose(0, 2, 1) @ looks / looks.shape[1]
        shares = (1 - style.pooling) * along(
            count, style.sharing / HANDLE_MM
        ) + style.pooling / count
        scatter = np.tensordot(shares, scatter, 1) + style.ridge * np.eye(channels * width)
        weights = style.weight * np.linalg.solve(scatter, (shares @ typical)[..., None])
        banded = np.zeros((count, channels, ribbons.shape[-1], len(offsets)), np.float32)
        for offset in range(len(offsets)):
            banded[:, :, offset : offset + width, offset] = weights.reshape(count, channels, width)
        filters = banded.reshape(count, -1, len(offsets))
        own = ribbons.reshape(keys, count, -1) * filters[..., len(offsets) // 2]
        return cls(grid, style, filters, max(float(own.sum(axis=2).mean()), _LEAST_SUPPORT))

    def seek(self, contrasts: Sequence[Floats], curves: Floats, stray: Floats) -> Found:
        """Move `curves` (pictures, versions, handles, 2) across, by about `stray` at most."""
        style = self.style
        offsets = _offsets(style.reach, style)
        ribbons = _ribbons(self.grid, style, contrasts, curves)
        rows = ribbons.reshape(-1, *self.filters.shape[:2]).transpose(1, 0, 2)
        odds: Floats = rows @ self.filters
        stray = np.broadcast_to(stray, curves.shape[:-1]).reshape(-1, len(odds)).T
        unlikely: Floats = np.square(offsets / stray[..., None], dtype=np.float32) / 2
        belief = _belief(odds - unlikely, offsets / style.slant)
        mean, square, support = (
            values.T.reshape(curves.shape[:-1])
            for values in (belief @ offsets, belief @ offsets**2, (belief * odds).sum(axis=2))
        )
        points = smoothed(curves + across(curves) * mean[..., None], style.stiffness)
        return Found(points, np.sqrt(np.maximum(square - mean**2, 0)), support)


def across(curves: Floats) -> Floats:
    """Return the unit normals of curves (..., handles, 2), averaged so that they cross less."""
    tangents = along(curves.shape[-2], 1.0) @ np.gradient(curves, axis=-2)
    return unit(tangents)[..., ::-1] * [-1, 1]


def smoothed(curves: Floats, stiffness: float) -> Floats:
    """Resist changes of curvature, which leaves an arch its size."""
    same = np.eye(curves.shape[-2])
    jerk = np.diff(same, 3, axis=0)
    return np.linalg.inv(same + stiffness * jerk.T @ jerk) @ curves


def _offsets(reach: float, style: Seeking) -> Floats:
    steps = round(reach / style.step)
    return np.arange(-steps, steps + 1, dtype=np.float32) * style.step


def _ribbons(grid: Grid, style: Seeking, contrasts: Sequence[Floats], curves: Floats) -> Floats:
    """Return contrast and its steepness across each handle, as (..., handles, 2, samples)."""
    count = curves.shape[-2]
    offsets = _offsets(style.reach + style.profile, style)
    averaging = along(count, 0.4, _FINENESS).astype(np.float32)
    finer = _finer(count)
    rays = np.stack([finer @ curves, finer @ across(curves)], axis=-2)
    samples = np.stack(
        [
            grid.sample_rays(contrast, own, offsets)
            for contrast, own in zip(contrasts, rays, strict=True)
        ]
    )
    profiles = averaging @ samples
    return np.stack([profiles, _STEEPNESS_WEIGHT * np.abs(np.gradient(profiles, axis=-1))], axis=-2)


@cache
def _finer(count: int) -> Floats:
    """Return the matrix that interpolates between handles, as the least jerky curve does."""
    jerk = np.diff(np.eye((count - 1) * _FINENESS + 1), 3, axis=0)
    handles = np.eye(jerk.shape[1])[:, ::_FINENESS]
    return np.linalg.solve(handles @ handles.T + 1e-3 * jerk.T @ jerk, handles)


def _belief(odds: Floats, slants: Floats) -> Floats:
    """Return each offset's probability, given log `odds` (handles, curves, offsets)."""
    turns = (1 + (slants - slants[:, None]) ** 2 / _SLANT_TAIL) ** (-(_SLANT_TAIL + 1) / 2)
    seen = np.exp(np.maximum(odds - odds.max(axis=2, keepdims=True), -25))
    belief, onward = seen.copy(), np.ones_like(seen[0])
    for handle in range(1, len(seen)):
        belief[handle] *= belief[handle - 1] @ turns
        belief[handle] /= belief[handle].sum(axis=1, keepdims=True)
    for handle in reversed(range(len(seen) - 1)):
        onward = (onward * seen[handle + 1]) @ turns
        onward /= onward.sum(axis=1, keepdims=True)
        belief[handle] *= onward
    return np.asarray(belief / belief.sum(axis=2, keepdims=True))
