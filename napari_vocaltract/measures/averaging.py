"""The mean of many contours, in which each token counts once however long it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.curves import normals
from napari_vocaltract.geometry.types import Floats

_LEAST_SEEN = 0.8
"""How often a place must be known, as a share of how often the best known place is."""


@dataclass(frozen=True)
class MeanContour:
    points: Floats
    """(places, 2), with NaN at the places that are often missing."""
    spread: Floats
    """The standard deviation of the tokens across the curve; NaN for a single token."""
    tokens: int


class TokenMeans(NamedTuple):
    """A row for each token, in the order of their numbers."""

    points: Floats
    seen: Floats
    """The share of the token's frames in which each place is known."""


def token_means(contours: Floats, tokens: NDArray[np.intp]) -> TokenMeans:
    """Average (frames, places, 2), which has NaN for unknown places, given each frame's token."""
    seen = np.isfinite(contours[..., 0]).astype(float)
    return TokenMeans(_group_means(contours, tokens), _group_means(seen, tokens))


def mean_contour(tokens: Sequence[TokenMeans]) -> MeanContour:
    means, seen = map(np.concatenate, zip(*tokens, strict=True))
    seen = seen.mean(axis=0)
    counts = np.isfinite(means[..., 0]).sum(axis=0)
    # Only the higher tongues reach the outer fan lines, and their mean would make a hook.
    kept = seen > _LEAST_SEEN * seen.max()
    points, spread = np.full(means.shape[1:], np.nan), np.full(len(kept), np.nan)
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
