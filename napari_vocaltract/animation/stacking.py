"""A recording's coils as one array."""

from collections.abc import Sequence

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.geometry.types import Floats

_LONGEST_BRIDGE_SECONDS = 0.05


def bridged(times: Floats, coils: Floats) -> Floats:
    """Interpolate, in place, over dropouts so brief that a coil has hardly moved."""
    for coil in coils.swapaxes(0, 1):
        gaps, seen = np.flatnonzero(np.isnan(coil[:, 0])), np.flatnonzero(~np.isnan(coil[:, 0]))
        if not len(gaps):
            continue
        spans = np.diff(times[seen], prepend=-np.inf, append=np.inf)
        brief = gaps[spans[np.searchsorted(seen, gaps)] <= _LONGEST_BRIDGE_SECONDS]
        if len(brief):
            for axis in coil.T:
                axis[brief] = np.interp(times[brief], times[seen], axis[seen])
    return coils


def stacked(recording: Recording, names: Sequence[str]) -> Floats:
    """Return (samples, coils, 2), with both of a missing coil's coordinates NaN."""
    absent = np.full((len(recording.times), 2), np.nan)
    coils = np.stack([recording.coils.get(name, absent) for name in names], axis=1, dtype=float)
    coils[~(np.isfinite(coils[..., 0]) & np.isfinite(coils[..., 1]))] = np.nan
    return coils
