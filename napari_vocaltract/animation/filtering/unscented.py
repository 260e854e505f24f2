"""The unscented Kalman filter (Julier and Uhlmann 1997), for a state seen through any function."""

from collections.abc import Callable

import numpy as np

from napari_vocaltract.animation.filtering.kalman import Drift, predicted
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.progress import Progress, unreported

Observe = Callable[[Floats], Floats]
"""Maps (n, states) to (n, channels)."""

_LANE, _MOST_LANES = 256, 128
_AGREED = 1e-10


def unscented_filter(
    observe: Observe,
    size: int,
    noise_variances: Floats,
    drift: Drift,
    times: Floats,
    channels: Floats,
    *,
    smooth: bool = False,
    progress: Progress = unreported,
) -> Floats:
    """Return (samples, size) means of unit-variance states. NaN costs only that channel."""
    factors, added = drift.over(np.diff(times, prepend=-np.inf))
    # Row 0 is what is known before the first sample.
    means = np.zeros((len(times) + 1, size))
    covariances = np.tile(np.eye(size), (len(means), 1, 1))
    # Stretches of the recording are filtered side by side, each from a guess. Each is then done
    # again from the end of the one before, until it rejoins its earlier course.
    for start in range(0, len(times), _LANE * _MOST_LANES):
        progress(start, len(times))
        stop = min(start + _LANE * _MOST_LANES, len(times))
        rows = np.arange(start, stop, _LANE)
        while len(rows):
            mean, covariance = _update(
                observe,
                factors[rows, None] * means[rows],
                predicted(covariances[rows], factors[rows], added[rows]),
                channels[rows],
                noise_variances,
            )
            rows = rows + 1
            moved = np.abs(mean - means[rows]).max(axis=1)
            moved += np.abs(covariance - covariances[rows]).max(axis=(1, 2))
            first_visit = ~means[rows].any(axis=1)
            means[rows], covariances[rows] = mean, covariance
            rows = rows[((moved > _AGREED) | first_visit) & (rows < stop)]
    if smooth:
        _smooth(means[1:], covariances[1:], factors, added)
    return means[1:]


def _update(
    observe: Observe, means: Floats, covariances: Floats, values: Floats, noise_variances: Floats
) -> tuple[Floats, Floats]:
    """Update many independent states, each with 2 * size equally weighted sigma points."""
    count, size = means.shape
    roots = np.linalg.cholesky(size * covariances).swapaxes(1, 2)
    offsets = np.concatenate([roots, -roots], axis=1)
    images = observe((means[:, None] + offsets).reshape(-1, size)).reshape(count, 2 * size, -1)
    expected, seen = images.mean(axis=1), ~np.isnan(values)
    images = (images - expected[:, None]) * seen[:, None]
    weighted = images.swapaxes(1, 2) / (2 * size)
    shared = weighted @ offsets
    gains = np.linalg.solve(weighted @ images + np.diag(noise_variances), shared).swapaxes(1, 2)
    surprises = np.where(seen, values - expected, 0)
    return means + (gains @ surprises[..., None])[..., 0], covariances - gains @ shared


def _smooth(means: Floats, covariances: Floats, factors: Floats, added: Floats) -> None:
    """Rauch, Tung and Striebel's backward pass, in place. It is exact, as the drift is linear."""
    for stop in range(len(means) - 1, 0, -_LANE):
        rows = np.arange(stop - 1, max(stop - _LANE, 0) - 1, -1)
        ahead = predicted(covariances[rows], factors[rows + 1], added[rows + 1])
        gains = np.linalg.solve(ahead, factors[rows + 1, None, None] * covariances[rows])
        for row, gain in zip(rows, gains, strict=True):
            means[row] += (means[row + 1] - factors[row + 1] * means[row]) @ gain
