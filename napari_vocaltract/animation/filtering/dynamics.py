"""How a recording's coils move, learned from the recording itself."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.animation.filtering.kalman import (
    GAP_SECONDS,
    MEMORY_SECONDS,
    Drift,
    StateSpace,
)
from napari_vocaltract.geometry.gaussian import MEDIAN_SQUARE
from napari_vocaltract.geometry.types import Floats

_MOST_SAMPLES = 3000
_ROUNDS = 12
_MOST_OPTIMISM = 4.0
GESTURE_SECONDS = 0.1
_MEMORY_RANGE_SECONDS = (0.02, 0.5)
_LEAST_SPREAD_MM, _LEAST_NOISE_MM = 0.5, 0.05
_FEWEST_FOR_DYNAMICS = 20
_FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / 70**0.5


@dataclass(frozen=True)
class Movement:
    """The channels are `mean + system.observation @ state`, and the sensors' noise."""

    mean: Floats
    system: StateSpace
    optimism: float
    """By how much so few gestures understate the variance of a coil predicted from the others."""

    @property
    def covariance(self) -> Floats:
        return self.system.observation @ self.system.observation.T


def learn_movement(times: Floats, channels: Floats, expected: Floats) -> Movement:
    """Learn from (samples, channels), leaning on an `expected` covariance while they are few."""
    rows = np.linspace(0, len(times) - 1, min(len(times), _MOST_SAMPLES)).astype(int)
    gestures = min(float(np.minimum(np.diff(times) / GESTURE_SECONDS, 1).sum()), len(rows))
    expected = expected + _LEAST_SPREAD_MM**2 * np.eye(len(expected))
    mean, covariance = _moments(channels[rows], expected, 1 / (1 + gestures))
    drift = Drift(_memory_seconds(times, channels, rows, np.diag(covariance)))
    noise = _noise_variances(times, channels, rows)
    fewest = gestures * np.isfinite(channels[rows]).mean(axis=0).min()
    optimism = min(1 + 2 * len(mean) / (1 + fewest), _MOST_OPTIMISM)
    return Movement(mean, StateSpace(np.linalg.cholesky(covariance), noise, drift), optimism)


def _moments(channels: Floats, expected: Floats, leaning: float) -> tuple[Floats, Floats]:
    """Return a mean and covariance in spite of gaps, by expectation and maximisation."""
    seen = ~np.isnan(channels)
    patterns, kinds, counts = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    pairs = patterns[:, :, None] & patterns[:, None, :]
    mean, covariance = np.nansum(channels, axis=0) / np.maximum(seen.sum(axis=0), 1), expected
    for _ in range(1 if seen.all() else _ROUNDS):
        gains = covariance @ (np.linalg.inv(np.where(pairs, covariance, np.eye(len(mean)))) * pairs)
        filled = np.einsum("nij,nj->ni", gains[kinds], np.where(seen, channels - mean, 0))
        unseen = covariance - np.average(gains, axis=0, weights=counts) @ covariance
        found = np.cov(filled.T, bias=True) + unseen
        mean, covariance = mean + filled.mean(axis=0), found + leaning * (expected - found)
    return mean, covariance


def _memory_seconds(times: Floats, channels: Floats, rows: np.ndarray, variances: Floats) -> float:
    """Match the drift to how much the channels change over the length of a gesture."""
    later = np.minimum(np.searchsorted(times, times[rows] + GESTURE_SECONDS), len(times) - 1)
    lags = times[later] - times[rows]
    changes = (channels[later] - channels[rows]) ** 2 / (2 * variances)
    usable = (lags >= GESTURE_SECONDS / 2) & (lags < GAP_SECONDS) & ~np.isnan(changes).all(axis=1)
    if usable.sum() < _FEWEST_FOR_DYNAMICS:
        return MEMORY_SECONDS
    correlation = np.clip(1 - np.nanmean(changes[usable]), 1e-6, 1 - 1e-6)
    return float(np.clip(-lags[usable].mean() / np.log(correlation), *_MEMORY_RANGE_SECONDS))


def _noise_variances(times: Floats, channels: Floats, rows: np.ndarray) -> Floats:
    """Measure what is too abrupt for flesh, from runs of five samples within one gesture."""
    runs = rows[rows < len(times) - 4, None] + np.arange(5)
    runs = runs[times[runs[:, -1]] - times[runs[:, 0]] < GESTURE_SECONDS]
    squares = (_FOURTH_DIFFERENCE @ channels[runs]).T ** 2
    medians = [
        np.nanmedian(each) if np.isfinite(each).sum() >= _FEWEST_FOR_DYNAMICS else 0
        for each in squares
    ]
    return np.maximum(np.array(medians) / MEDIAN_SQUARE, _LEAST_NOISE_MM**2)
