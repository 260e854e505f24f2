"""Training contours, completed where they were hidden and padded out where they are few."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.gaussian import rough_kernel
from napari_vocaltract.geometry.rows import by_pattern, interpolate_rows, thinned
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.prior import Prior

MOST_POINTS = 100
_IMAGINED = 1500
_IMAGINED_WORTH = 24.0
_IMAGINED_FADES = 100
_BEND_SHARE = 0.045
_BEND_REACH = 0.2
_ROUGHNESS_SHARE = 0.003
_EVEN_SPACING = 0.05
_COMPLETION_ROUNDS = 12
_COMPLETION_ROWS = 1000


@dataclass(frozen=True)
class Sample:
    """Complete contours, and how tongues were expected to vary before these were seen."""

    contours: Floats
    expected: Floats | None = None
    """A reference speaker's covariance, in these contours' coordinates."""

    @cached_property
    def pooled(self) -> tuple[Floats, Floats]:
        """The contours followed by imagined ones, and weights that sum to one.

        The imagined ones vary about the same mean as the reference does, and by smooth bends.
        Together they count as a few dozen contours at most, and fade as real ones come.
        """
        count, mean = len(self.contours), self.contours.mean(axis=0)
        draws = np.random.default_rng(0).normal(size=(2, _IMAGINED // 2, mean.size))
        draws = np.concatenate([draws, -draws], axis=1)
        spread = np.linalg.cholesky(_unseen_covariance(mean, self.expected))
        imagined = mean + (draws[0] @ spread.T).reshape(-1, *mean.shape)
        steps = np.linalg.norm(np.diff(thinned(self.contours, 200), axis=1), axis=2)
        if np.median(steps.std(axis=1) - _EVEN_SPACING * steps.mean(axis=1)) < 0:
            imagined = evenly_spaced(imagined)
        imagined += _ROUGHNESS_SHARE * _length(mean) * draws[1].reshape(imagined.shape)
        imagined += mean - imagined.mean(axis=0)
        worth = _IMAGINED_WORTH / (1 + count / _IMAGINED_FADES)
        weights = np.repeat([1, worth / _IMAGINED], [count, _IMAGINED])
        return np.concatenate([self.contours, imagined]), weights / weights.sum()

    @cached_property
    def prior(self) -> Prior:
        contours, weights = self.pooled
        mean = self.contours.mean(axis=0)
        offsets = (contours - mean).reshape(len(contours), -1) * np.sqrt(weights)[:, None]
        return Prior(mean, offsets.T @ offsets, np.zeros((mean.size, mean.size)))


def checked(contours: Floats) -> Floats:
    """Return (n, points, axes) floats in which a point is either finite or wholly NaN."""
    contours = np.asarray(contours, dtype=float)
    if contours.ndim != 3 or contours.shape[2] not in (2, 3):
        raise VocalTractError(f"contours must be (n, points, 2 or 3), not {contours.shape}")
    if not 3 <= contours.shape[1] <= MOST_POINTS:
        raise VocalTractError(
            f"contours need 3 to {MOST_POINTS} points, not {contours.shape[1]}; resample them"
        )
    return np.where(np.isfinite(contours).all(axis=2, keepdims=True), contours, np.nan)


def completed(contours: Floats, reference: Prior | None = None) -> Floats:
    """Fill hidden points with their expectation under a Gaussian fitted by EM.

    `reference`, in the same coordinates, supplies any point that no contour shows.
    """
    seen = np.isfinite(contours[..., 0])
    if seen.all():
        return contours
    if reference is None and not seen.any(axis=0).all():
        raise VocalTractError(f"no contour shows point {seen.any(axis=0).argmin()}")
    start = reference.mean if reference else np.nanmean(contours, axis=0)
    unseen = _unseen_covariance(start, reference.covariance if reference else None)
    unseen += (_ROUGHNESS_SHARE * _length(start)) ** 2 * np.eye(start.size)
    prior, few = Prior(start, unseen, 0 * unseen), thinned(contours, _COMPLETION_ROWS)
    for _ in range(_COMPLETION_ROUNDS):
        filled, doubt = _expectation(prior, few)
        mean = filled.mean(axis=0)
        offsets = (filled - mean).reshape(len(few), -1)
        scatter = offsets.T @ offsets + doubt + unseen
        prior = Prior(mean, scatter / (len(few) + 1), prior.between_speakers)
    return _expectation(prior, contours)[0]


def evenly_spaced(contours: Floats) -> Floats:
    """Slide each contour's points along it until they are evenly spaced."""
    steps = np.linalg.norm(np.diff(contours, axis=1), axis=2) + 1e-9
    reached = np.pad(steps.cumsum(axis=1) / steps.sum(axis=1, keepdims=True), ((0, 0), (1, 0)))
    even = np.linspace(0, 1, contours.shape[1])
    return np.stack([interpolate_rows(even, reached, axis.T) for axis in contours.T], axis=2)


def _expectation(prior: Prior, contours: Floats) -> tuple[Floats, Floats]:
    """Return the filled contours, and the summed covariance of what was filled in."""
    offsets = (contours - prior.mean).reshape(len(contours), -1)
    precision, doubt = np.linalg.inv(prior.covariance), np.zeros_like(prior.covariance)
    for seen, rows in by_pattern(np.isfinite(offsets)):
        hidden = np.flatnonzero(~seen)
        left = np.linalg.inv(precision[hidden[:, None], hidden])
        known = np.where(seen, offsets[rows], 0)
        offsets[rows[:, None], hidden] = -known @ precision[:, hidden] @ left
        doubt[hidden[:, None], hidden] += len(rows) * left
    return offsets.reshape(contours.shape) + prior.mean, doubt


def _unseen_covariance(mean: Floats, expected: Floats | None) -> Floats:
    """The reference's covariance, plus smooth bends (Matérn 3/2) that any tongue might make."""
    along = np.linspace(0, 1, len(mean))
    size = _BEND_SHARE * _length(mean)
    bends = size**2 * np.kron(rough_kernel(along, _BEND_REACH), np.eye(mean.shape[1]))
    return bends if expected is None else bends + expected


def _length(contour: Floats) -> float:
    length = float(arc_lengths(contour)[-1])
    if length < 1e-6:
        raise VocalTractError("the mean contour has no length")
    return length
