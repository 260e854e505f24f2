"""What a session's recordings say about where its coils go in speech."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.animation.filtering.dynamics import GESTURE_SECONDS
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.phones import middles, speaking
from napari_vocaltract.geometry.rows import by_pattern, thinned
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.tongue.coils.cloud import moments, without_strays

_MOST_SAMPLES = 600
_STILL_SHARE = 0.2
_COIL_NOISE_MM = 0.3


@dataclass(frozen=True)
class Speech:
    """A sample of a session without its silences, mistracked positions and gaps."""

    names: tuple[str, ...]
    samples: Floats
    """(samples, coils, 2)"""
    phones: Mapping[str, Floats]
    """(coils, 2) by `phone_key`: the median over the middles of the phone's tokens."""
    palate: Floats | None

    @property
    def mean(self) -> Floats:
        return self.samples.mean(axis=0)


def summarise(session: Sequence[Recording], names: Sequence[str]) -> Speech:
    """Sample the named coils, each of which some recording must have seen."""
    pooled = Recording.pooled(session)
    coils = np.stack([pooled.coils[name] for name in names], axis=1)
    seen = np.isfinite(coils.sum(axis=2))
    active = np.concatenate([speaking(each) & _moving(each, names) for each in session])
    usable = np.flatnonzero(active & seen.any(axis=1))
    rows = thinned(usable, _MOST_SAMPLES)
    for column in seen.T:
        if not column[rows].any():
            rows = np.union1d(rows, thinned(np.flatnonzero(column), _MOST_SAMPLES))
    tokens = {label: thinned(at, _MOST_SAMPLES) for label, at in middles(pooled).items()}
    tokens = {label: kept for label, at in tokens.items() if len(kept := at[seen[at].any(axis=1)])}
    groups = [rows, *tokens.values()]
    cleaned = _filled(without_strays(coils[np.concatenate(groups)]))
    samples, *phones = np.split(cleaned, np.cumsum([len(group) for group in groups[:-1]]))
    medians = {label: np.median(each, axis=0) for label, each in zip(tokens, phones, strict=True)}
    return Speech(tuple(names), samples, medians, pooled.palate)


def _moving(recording: Recording, names: Sequence[str]) -> Mask:
    """Mark the samples about which the coils move, since a long rest is only one posture."""
    times = recording.times
    before = times.searchsorted(times - GESTURE_SECONDS / 2, "right").clip(1) - 1
    after = times.searchsorted(times + GESTURE_SECONDS / 2).clip(max=len(times) - 1)
    travel = np.zeros(len(times))
    for xy in (recording.coils[name] for name in names if name in recording.coils):
        travel += np.nan_to_num(np.hypot(*(xy[after] - xy[before]).T))
    if not len(travel):
        return travel > 0
    # The faster samples stand for speech; the quantile keeps mistracked leaps from doing so.
    brisk = np.median(travel[travel >= travel.mean()]) if np.ptp(travel) > 1e-9 else 0
    return travel >= _STILL_SHARE * min(brisk, np.quantile(travel, 0.9))


def _filled(coils: Floats) -> Floats:
    """Put each missing coil where the others of its sample suggest."""
    mean, covariance = moments(coils)
    covariance += _COIL_NOISE_MM**2 * np.eye(len(covariance))
    rows = (coils - mean).reshape(len(coils), -1)
    for gaps, lacking in by_pattern(np.isnan(rows)):
        if not gaps.any():
            continue
        slopes = np.linalg.solve(covariance[np.ix_(~gaps, ~gaps)], covariance[np.ix_(~gaps, gaps)])
        some = rows[lacking]
        some[:, gaps] = some[:, ~gaps] @ slopes
        rows[lacking] = some
    return rows.reshape(coils.shape) + mean
