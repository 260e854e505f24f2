"""Carry the keys' points to a picture by optical flow, and fuse them where each fits best."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.canvas import Canvas
from napari_vocaltract.tracing.track.keys import Part, along
from napari_vocaltract.tracing.track.style import Carrying

MOST_SOURCES = 5
"""Each picture is traced from this many keys, the most like it, so more keys cost no more time."""

_GREYS_A_DEVIATION = 40
_MISMATCH_MM = 5.0
_LEAST_MISMATCH = 1e-3
_FAR_MM = 15.0

View = NDArray[np.uint8]


@dataclass(frozen=True)
class Carried:
    """Each source key's points in each picture, as (pictures, sources, points, ...)."""

    points: Floats
    travel: Floats
    """How far each point moved."""
    mismatch: Floats
    """The mean square difference in contrast left near each point."""


@dataclass(frozen=True)
class Carrier:
    canvas: Canvas
    style: Carrying
    views: View
    """(keys, rows, columns)."""

    @classmethod
    def of(cls, canvas: Canvas, style: Carrying, keys: Sequence[Floats]) -> "Carrier":
        return cls(canvas, style, np.stack([_view(canvas, levels) for levels in keys]))

    def view(self, levels: Floats) -> View:
        return _view(self.canvas, levels)

    def carry(self, shapes: Floats, views: Sequence[View], among: Sequence[int] = ()) -> Carried:
        """Bring `shapes` (keys, points, 2) to each view, from the keys `among` or from any."""
        grid = self.canvas.grid
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        flow.setFinestScale(0)
        flow.setGradientDescentIterations(12)
        flow.setVariationalRefinementIterations(self.style.refinements)
        cells = np.ascontiguousarray(np.indices(grid.shape[::-1], np.float32).T)
        sources = np.array([self._most_like(view, among or range(len(shapes))) for view in views])
        starts = shapes[sources]
        moves, mismatch = np.empty_like(starts), np.empty(starts.shape[:-1])
        for (picture, place), key in np.ndenumerate(sources):
            field = flow.calc(self.views[key], views[picture], None)  # type: ignore[call-overload]
            moves[picture, place] = grid.step * grid.sample(field, shapes[key])
            back = cv2.remap(
                views[picture],
                cells + field,
                None,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            left = cv2.absdiff(back, self.views[key]).astype(np.float32) / _GREYS_A_DEVIATION
            mismatch[picture, place] = grid.sample(
                self.canvas.averaged(left**2, _MISMATCH_MM), shapes[key]
            )
        return Carried(starts + moves, np.linalg.norm(moves, axis=-1), mismatch + _LEAST_MISMATCH)

    def fuse(self, carried: Carried, parts: Sequence[Part]) -> tuple[Floats, Floats]:
        """Return the points that the sources agree on, and the weight that each had."""
        style, mismatch = self.style, carried.mismatch
        trust = mismatch**-style.local_trust / (1 + (carried.travel / _FAR_MM) ** 2)
        trust *= mismatch.mean(axis=2, keepdims=True) ** -style.overall_trust
        weights = trust / trust.sum(axis=1, keepdims=True)
        for _ in range(3):
            gaps = ((carried.points - blend(carried.points, weights)[:, None]) ** 2).sum(axis=-1)
            weights = trust / (1 + gaps / style.agreement**2)
            weights /= weights.sum(axis=1, keepdims=True)
            for part in parts:
                weights[..., part.span] = weights[..., part.span] @ along(part.count, 1.0).T
        return blend(carried.points, weights), weights

    def _most_like(self, view: View, among: Sequence[int]) -> Sequence[int]:
        if len(among) <= MOST_SOURCES:
            return among
        return sorted(among, key=lambda key: cv2.norm(view, self.views[key]))[:MOST_SOURCES]


def blend(points: Floats, weights: Floats) -> Floats:
    """Return the weighted sum of `points` (pictures, versions, points, 2) over the versions."""
    return np.asarray((points * weights[..., None]).sum(axis=1))


def _view(canvas: Canvas, levels: Floats) -> View:
    return (128 + _GREYS_A_DEVIATION * canvas.contrast(levels)).clip(0, 255).astype(np.uint8)
