"""How real coils differ from exact points of a contour."""

from collections.abc import Sequence

import numpy as np

from napari_vocaltract.geometry.curves import tangents
from napari_vocaltract.geometry.gaussian import MEDIAN_SQUARE, whitening
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.prior import Prior

COIL_NOISE_MM = 0.4
"""Standard deviation on each axis."""
COIL_SLIDING_MM = 1.5
"""Standard deviation along the contour: flesh does not keep its share of the tongue's length."""

# Radians by which a contour's direction, and so a slide, strays from the mean tongue's.
_TURNING = 0.2
_FEWEST_SAMPLES = 20
_MOST_SAMPLES = 5000
# Another session's exact landmarks also spread more than the training set did.
_CLEAR_EXCESS = 2.5


def as_coils(contours: Floats, landmarks: Sequence[int], rng: np.random.Generator) -> Floats:
    """Return the landmarks as noisy, sliding coils would report them."""
    exact, along = contours[:, landmarks], tangents(contours)[:, landmarks]
    slides = rng.normal(0, COIL_SLIDING_MM, (*exact.shape[:2], 1))
    return exact + slides * along + rng.normal(0, COIL_NOISE_MM, exact.shape)


def coil_covariance(prior: Prior, landmarks: Sequence[int]) -> Floats:
    """Return the covariance that `as_coils` adds to the flattened landmarks."""
    axes = prior.mean.shape[1]
    along = prior.tangents[list(landmarks)].ravel()
    same_coil = np.kron(np.eye(len(landmarks)), np.ones((axes, axes)))
    sliding = np.outer(along, along) * same_coil
    turned = _TURNING**2 * (np.eye(len(along)) - sliding)
    return COIL_SLIDING_MM**2 * (sliding + turned) + COIL_NOISE_MM**2 * np.eye(len(along))


def noise_level(prior: Prior, landmarks: Sequence[int], samples: Floats) -> float:
    """Return how many times `coil_covariance` the samples (n, K, axes) seem to carry.

    Noise shows where tongues hardly vary. It is zero unless the excess there is clear.
    """
    samples = samples[:: len(samples) // _MOST_SAMPLES + 1]
    seen = np.isfinite(samples.sum(axis=2))
    working = seen.sum(axis=0) >= max(_FEWEST_SAMPLES, len(samples) / 2)
    samples = samples[seen[:, working].all(axis=1)][:, working]
    if len(samples) < _FEWEST_SAMPLES or not working.any():
        return 0.0
    points = np.array(landmarks)[working].tolist()
    columns = prior.columns(points)
    whiten = whitening(coil_covariance(prior, points)).T
    expected, directions = np.linalg.eigh(whiten.T @ prior.covariance[columns][:, columns] @ whiten)
    offsets = (samples - samples.mean(axis=0)).reshape(len(samples), -1)
    found = np.median((offsets @ whiten @ directions) ** 2, axis=0) / MEDIAN_SQUARE
    if found[0] < _CLEAR_EXCESS * expected[0]:
        return 0.0
    levels = np.geomspace(0.01, 4, 60)
    variances = expected + levels[:, None]
    return float(levels[(np.log(variances) + found / variances).sum(axis=1).argmin()])
