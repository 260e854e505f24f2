"""Samples at which a sensor cannot have been where it was reported."""

import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.wording import counted

_FASTEST_MM_A_SECOND = 500.0
_SLACK_MM, _SLACK_STEPS = 2.0, 3.0
_FURTHEST_MM = 40.0
_LONGEST_SECONDS = 1.0
_PASSES = 4
_MOST_FOR_A_MEDIAN = 5000


def drop_mistracked(times: Floats, coils: Floats) -> tuple[str, ...]:
    """Set the impossible among (samples, coils, 2) to NaN, in place, and say how many they were."""
    dropped = np.zeros(len(times), dtype=bool)
    for coil in coils.swapaxes(0, 1):
        wrong = _mistracked(times, coil[:, 0] + 1j * coil[:, 1])
        coil[wrong] = np.nan
        dropped |= wrong
    if not dropped.any():
        return ()
    return (
        f"A mistracked coil is ignored in {dropped.sum():,} of {counted(len(times), 'sample')}.",
    )


def _mistracked(times: Floats, places: np.ndarray) -> Mask:
    """Find what lies out of reach, and brief excursions that begin and end with a jump."""
    seen = np.isfinite(places)
    usual = places[seen][:: seen.sum() // _MOST_FOR_A_MEDIAN + 1]
    if len(usual) < 3:
        return np.zeros(len(times), dtype=bool)
    centre = np.median(usual.real) + 1j * np.median(usual.imag)
    rows = np.flatnonzero(np.abs(places - centre) < _FURTHEST_MM)
    for _ in range(_PASSES):
        if len(rows) < 3:
            break
        when, steps = times[rows], np.abs(np.diff(places[rows]))
        slack = _SLACK_MM + _SLACK_STEPS * np.median(steps[:: len(steps) // _MOST_FOR_A_MEDIAN + 1])
        jumps = np.flatnonzero(steps > slack + _FASTEST_MM_A_SECOND * np.diff(when)) + 1
        if not len(jumps):
            break
        edges = np.r_[0, jumps, len(rows)]
        lengths = np.diff(edges)
        around = np.r_[len(rows), lengths, len(rows)]
        brief = when[edges[1:] - 1] - when[edges[:-1]] < _LONGEST_SECONDS
        shorter_neighbour = np.minimum(around[:-2], around[2:])
        is_stray = brief & (lengths <= shorter_neighbour)
        dropped = np.repeat(is_stray, lengths)
        rows = rows[~dropped]
    seen[rows] = False
    return np.asarray(seen)
