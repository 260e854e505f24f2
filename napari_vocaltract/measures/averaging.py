"""The mean of many contours, in which each token counts once however long it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.curves import normals
from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class MeanContour:
    points: Floats
    """(places, 2), with NaN where fewer than half of the tokens are known."""
    spread: Floats
    """The standard deviation of the tokens across the curve; NaN for a single token."""
    tokens: int


def mean_contour(contours: Floats, tokens: NDArray[np.intp]) -> MeanContour:
    """Average (frames, places, 2), which has NaN for unknown places, given each frame's token."""
    means = _group_means(contours, tokens)
    counts = np.isfinite(means[..., 0]).sum(axis=0)
    kept = 2 * counts >= len(means)
    points, spread = np.full(contours.shape[1:], np.nan), np.full(len(kept), np.nan)
    if kept.sum() > 1:
        points[kept] = np.nanmean(means[:, kept], axis=0)
        across = ((means[:, kept] - points[kept]) * normals(points[kept])).sum(axis=2)
        with np.errstate(invalid="ignore"):
            spread[kept] = np.sqrt(np.nansum(across**2, axis=0) / (counts[kept] - 1))
    return MeanContour(points, spread, len(means))


def _group_means(values: Floats, groups: NDArray[np.intp]) -> Floats:
    order = np.argsort(groups, kind="stable")
    starts = np.unique(groups[order], return_index=True)[1]
    known = np.add.reduceat(np.isfinite(values[order]), starts, dtype=int)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.nan_to_num(values[order]), starts) / known
