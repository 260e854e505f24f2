"""How well components describe scans that they were not fitted to."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.components import Guide, find_modes
from napari_vocaltract.progress import Progress, reporting, unreported

_MOST_FOLDS = 30
_BLOCKS = 5
_MOST_FITTED = 400


@dataclass(frozen=True)
class HeldOut:
    error_mm: Floats
    """The RMS distance of a point from its best fit, with 0, 1, 2, ... components."""
    squared_gaps: Floats
    """(shapes, points), with all components, but at most one a point: more would fit anything."""


def hold_out(
    rows: Floats,
    scans: Sequence[Hashable],
    guides: Sequence[Guide],
    progress: Progress = unreported,
) -> HeldOut:
    """Leave out each scan in turn. One scan is cut into blocks, and very many are grouped."""
    numbers = {scan: number for number, scan in enumerate(dict.fromkeys(scans))}
    folds = np.array([numbers[scan] for scan in scans]) * min(_MOST_FOLDS / len(numbers), 1)
    if len(numbers) == 1:
        blocks = len(rows) if len(rows) <= _MOST_FOLDS else _BLOCKS
        folds = np.arange(len(rows)) * blocks / len(rows)
    folds = folds.astype(int)
    squares, gaps = [], np.empty_like(rows)
    for fold in reporting(np.unique(folds), progress):
        fitted = rows[folds != fold]
        fitted = fitted[:: -(-len(fitted) // _MOST_FITTED)]
        modes, _ = find_modes(fitted - fitted.mean(axis=0), guides)
        basis = np.linalg.qr(modes.T)[0]
        unseen = rows[folds == fold] - fitted.mean(axis=0)
        scores = unseen @ basis
        squares.append(np.square(unseen).sum() - np.append([0], np.square(scores).sum(0).cumsum()))
        count = rows.shape[1] // 2
        gaps[folds == fold] = unseen - scores[:, :count] @ basis[:, :count].T
    totals = np.sum([each[: min(map(len, squares))] for each in squares], axis=0)
    return HeldOut(
        np.sqrt(totals.clip(0) / (rows.size / 2)), np.square(gaps).reshape(len(rows), -1, 2).sum(2)
    )
