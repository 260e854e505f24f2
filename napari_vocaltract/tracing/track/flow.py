"""Carry traced points to a picture by optical flow, and fuse them where each source fits best."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.canvas import Canvas
from napari_vocaltract.tracing.track.keys import Part, along
from napari_vocaltract.tracing.track.style import Carrying

SOURCES = 5
"""A picture is traced from the keys most like it, so more keys than this cost no more time."""

_GREYS_A_DEVIATION = 40
_MISMATCH_MM = 6.0
_LEAST_MISMATCH = 0.02
_FAR_MM = 15.0

Views = NDArray[np.uint8]
"""Pictures as the flow sees them: (pictures, rows, columns)."""

Choice = NDArray[np.intp]
"""(pictures, sources): the sources from which each picture is traced."""


@dataclass(frozen=True)
class Sources:
    """Pictures whose points are known."""

    views: Views
    shapes: Floats
    """(sources, points, 2) in millimetres."""

    def most_like(self, views: Views, among: Sequence[int], count: int) -> Choice:
        gaps = [[cv2.norm(view, self.views[source]) for source in among] for view in views]
        return np.array(among, int)[np.argsort(gaps, axis=1, kind="stable")[:, :count]]


@dataclass(frozen=True)
class Fused:
    """Points carried to some pictures."""

    points: Floats
    """(pictures, points, 2): where the sources agree that they are."""
    versions: Floats
    """(pictures, sources, points, 2): where each source puts them."""
    weights: Floats
    """(pictures, sources, points), summing to 1 over the sources."""
    mismatch: Floats
    """(pictures, sources, points): the mean square difference in contrast left near each."""

    @property
    def discord(self) -> Floats:
        """How far the sources lie from each agreed point."""
        return self.mean(np.linalg.norm(self.versions - self.points[:, None], axis=-1))

    def mean(self, values: Floats) -> Floats:
        return np.asarray((self.weights * values).sum(axis=1))

    def of(self, part: Part) -> Fused:
        span = part.span
        return Fused(
            self.points[:, span],
            self.versions[:, :, span],
            self.weights[..., span],
            self.mismatch[..., span],
        )


@dataclass(frozen=True)
class Carrier:
    canvas: Canvas
    style: Carrying
    parts: tuple[Part, ...]

    def views(self, levels: Sequence[Floats]) -> Views:
        contrasts = np.stack([self.canvas.contrast(one) for one in levels])
        return (128 + _GREYS_A_DEVIATION * contrasts).clip(0, 255).astype(np.uint8)

    def carry(self, sources: Sources, views: Views, choice: Choice) -> Fused:
        grid = self.canvas.grid
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)
        flow.setVariationalRefinementIterations(self.style.refinements)
        cells = np.ascontiguousarray(np.indices(grid.shape[::-1], np.float32).T)
        starts = sources.shapes[choice]
        moves, mismatch = np.empty_like(starts), np.empty(starts.shape[:-1])
        for pair, source in np.ndenumerate(choice):
            before, after = sources.views[source], views[pair[0]]
            field = flow.calc(before, after, None)  # type: ignore[call-overload]
            moves[pair] = grid.step * grid.sample(field, starts[pair])
            back = cv2.remap(
                after, cells + field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            left = cv2.absdiff(back, before).astype(np.float32) / _GREYS_A_DEVIATION
            mismatch[pair] = grid.sample(self.canvas.averaged(left**2, _MISMATCH_MM), starts[pair])
        return self._fuse(starts + moves, (moves**2).sum(axis=-1), mismatch + _LEAST_MISMATCH)

    def _fuse(self, versions: Floats, square_travel: Floats, mismatch: Floats) -> Fused:
        style = self.style
        trust = mismatch**-style.local_trust / (1 + square_travel / _FAR_MM**2)
        trust *= mismatch.mean(axis=2, keepdims=True) ** -style.overall_trust
        weights = trust / trust.sum(axis=1, keepdims=True)
        for _ in range(3):
            gaps = ((versions - blend(versions, weights)[:, None]) ** 2).sum(axis=-1)
            weights = trust / (1 + gaps / style.agreement**2)
            weights /= weights.sum(axis=1, keepdims=True)
            for part in self.parts:
                weights[..., part.span] = weights[..., part.span] @ along(part.count, 1.0).T
        return Fused(blend(versions, weights), versions, weights, mismatch)


def blend(points: Floats, weights: Floats) -> Floats:
    """Return the weighted sum of `points` (pictures, versions, points, 2) over the versions."""
    return np.asarray((points * weights[..., None]).sum(axis=1))
