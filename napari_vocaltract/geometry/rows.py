"""Choosing, grouping and interpolating the rows of arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Floats, Mask


def thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """Return at most `most` rows, from all through the array."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def visible(points: Floats) -> Mask:
    """Return which points of (n, points, axes) were seen."""
    return np.asarray(np.isfinite(points).all(axis=2))


def by_pattern(seen: Mask) -> Iterator[tuple[Mask, NDArray[np.intp]]]:
    """Yield each distinct row of a mask, and where it occurs."""
    if len(seen):
        order = np.lexsort(np.packbits(seen, axis=1).T)
        changes = np.flatnonzero(np.diff(seen[order], axis=0).any(axis=1)) + 1
        for rows in np.split(order, changes):
            yield seen[rows[0]], rows


def runs_of(marked: Mask, shortest: int = 1) -> list[slice]:
    """Return the stretches in which a mask is true."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [slice(start, stop) for start, stop in edges if stop - start >= shortest]


def interpolate_rows(shares: Floats, known: Floats, values: NDArray[Any]) -> Floats:
    """Do `np.interp` for each row of `known`, which rises from 0 to 1. The others are broadcast."""
    # Each row gets its own stretch of one axis, so that one call interpolates all.
    apart = 2 * np.arange(len(known))[:, None]
    flat = np.broadcast_to(values, known.shape).ravel()
    return np.asarray(np.interp(shares + apart, (known + apart).ravel(), flat))


def picked(rows: NDArray[Any], indices: NDArray[np.intp]) -> NDArray[Any]:
    """Return each row's values at its own indices, which are (frames,) or (frames, n)."""
    firsts = np.arange(len(rows)) * rows.shape[1]
    return rows.ravel().take(indices + (firsts if indices.ndim == 1 else firsts[:, None]))


def between(rows: NDArray[Any], indices: Floats) -> NDArray[Any]:
    """Like `picked`, for fractional indices."""
    before = indices.astype(np.intp).clip(0, rows.shape[1] - 2)
    share = indices - before
    return picked(rows, before) * (1 - share) + picked(rows, before + 1) * share
