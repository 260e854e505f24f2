"""The velocity of any trace, and the landmarks of a gesture at 20% of its peak velocities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Floats, Mask

_THRESHOLD = 0.2
_SMOOTHING_SECONDS = 0.008
_LONGEST_STEP_SECONDS = 0.15
_LONGEST_STEP_OF_USUAL = 2.5
_MOST_NEIGHBOURS = 50
_SLACK_SECONDS = 0.03
_REACH_SECONDS = 0.3
_SMALLEST_OF_RANGE = 0.01
_SMALLEST_TURN_OF_GESTURE = 0.2


class Gesture(NamedTuple):
    """Times in seconds, and the rest in the trace's own unit."""

    onset: float = np.nan
    peak_in: float = np.nan
    target: float = np.nan
    extremum: float = np.nan
    release: float = np.nan
    peak_out: float = np.nan
    offset: float = np.nan
    velocity_in: float = np.nan
    velocity_out: float = np.nan
    value: float = np.nan
    amplitude: float = np.nan


def usual_step(times: Floats) -> float:
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def joined(times: Floats) -> Mask:
    """Say of each frame but the last whether the next follows it with no gap."""
    steps = np.diff(times)
    longest = min(_LONGEST_STEP_OF_USUAL * usual_step(times), _LONGEST_STEP_SECONDS)
    return (steps > 0) & (steps <= longest)


def velocity(times: Floats, values: Floats) -> Floats:
    """Return the slope through each sample, weighing near neighbours most and crossing no gap."""
    run = _runs(times, values)
    rise, spread = np.zeros((2, len(times)))
    step = usual_step(times) or np.inf
    for lag in range(1, int(np.clip(3 * _SMOOTHING_SECONDS / step, 1, _MOST_NEIGHBOURS)) + 1):
        together = run[lag:] == run[:-lag]
        later, change = (np.where(together, v[lag:] - v[:-lag], 0) for v in (times, values))
        weight = np.exp(-(lag**2 - 1) * min(step / _SMOOTHING_SECONDS, 3) ** 2 / 2)
        for side in (slice(lag, None), slice(-lag)):
            rise[side] += weight * later * change
            spread[side] += weight * later**2
    return rise / np.where(spread > 0, spread, np.nan)


def find_gestures(
    times: Floats, values: Floats, spans: list[tuple[float, float]], directions: tuple[int, ...]
) -> list[Gesture]:
    """Return each span's most prominent maximum (direction 1) or minimum (-1), with landmarks."""
    from scipy.signal import find_peaks  # It is slow to load.

    speeds = velocity(times, values)
    run = _runs(times, values)
    known = values[np.isfinite(values)]
    least = _SMALLEST_OF_RANGE * np.ptp(known) if len(known) else 0
    gestures = []
    for start, stop in spans:
        first, last = np.searchsorted(times, [start - _REACH_SECONDS, stop + _REACH_SECONDS])
        candidates = []
        for rows in np.split(np.arange(first, last), np.flatnonzero(np.diff(run[first:last])) + 1):
            for sign in directions if len(rows) > 2 else ():
                peaks, found = find_peaks(sign * values[rows], prominence=least)
                candidates += [
                    (size, sign, peak, rows)
                    for peak, size in zip(peaks, found["prominences"], strict=True)
                    if start - _SLACK_SECONDS <= times[rows[peak]] <= stop + _SLACK_SECONDS
                ]
        if not candidates:
            gestures.append(Gesture())
            continue
        size, sign, peak, rows = max(candidates, key=lambda candidate: candidate[0])
        turns = find_peaks(-sign * values[rows], prominence=_SMALLEST_TURN_OF_GESTURE * size)[0]
        before = rows[max(turns[turns < peak], default=0) : peak + 1]
        after = rows[peak : min(turns[turns > peak], default=len(rows)) + 1]
        *closing, fastest_in = _movement(times[before], sign * speeds[before])
        *opening, fastest_out = _movement(times[after], -sign * speeds[after])
        if not min(fastest_in, fastest_out) > 0:  # A flicker on a slope.
            gestures.append(Gesture())
            continue
        value = values[rows[peak]]
        amplitude = abs(value - np.interp(closing[0], times[before], values[before]))
        moments = [*closing, times[rows[peak]], *opening]
        sizes = [sign * fastest_in, -sign * fastest_out, value, amplitude]
        gestures.append(Gesture._make(moments + sizes))
    return gestures


def _movement(times: Floats, speeds: Floats) -> tuple[float, float, float, float]:
    """Return when the speed rises past the threshold, peaks and falls below it, and its peak."""
    peak = int(speeds.argmax())
    level = _THRESHOLD * speeds[peak]

    def crossing(way: int) -> float:
        onward, when = speeds[peak::way], times[peak::way]
        if not (slow := int((onward < level).argmax())):
            return np.nan
        return float(np.interp(level, onward[[slow, slow - 1]], when[[slow, slow - 1]]))

    return crossing(-1), times[peak], crossing(1), speeds[peak]


def _runs(times: Floats, values: Floats) -> NDArray[np.intp]:
    """Number the stretches in which no frame and no value is missing."""
    return np.append(0, np.cumsum(~(joined(times) & np.isfinite(np.diff(values)))))
