"""Tongues from landmarks that may be noisy or missing, and how far to trust them."""

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.gaussian import NINE_IN_TEN, whitening
from napari_vocaltract.geometry.rows import by_pattern, visible
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.noise import coil_covariance, noise_level
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.tongues import Tongues
from napari_vocaltract.progress import Progress, unreported

_SURE = 0.999
_ROWS_A_BATCH = 4096
_UNUSUAL_DEVIATIONS = 4.0


def predict_tongues(
    model: TongueModel,
    landmarks: Floats,
    noise: float | None = None,
    progress: Progress = unreported,
) -> Tongues:
    """Predict a tongue for each row of (n, K, axes), in which a dropped coil is NaN.

    `noise` is the coils' variance: 0 for exact points and 1 for typical coils. By default it is
    estimated from all the rows together.
    """
    landmarks = np.asarray(landmarks, dtype=float)
    _require_matching(model, landmarks)
    prior, count = model.prior, len(landmarks)
    level = noise_level(prior, model.landmarks, landmarks) if noise is None else noise
    points = np.empty((count, *prior.mean.shape))
    band, unusual = np.empty(points.shape[:2]), np.empty(count, dtype=bool)
    done = 0
    for seen, rows in by_pattern(visible(landmarks)):
        coils = SeenCoils(prior, model.landmarks, seen, level)
        for at in range(0, len(rows), _ROWS_A_BATCH):
            batch = rows[at : at + _ROWS_A_BATCH]
            progress(done, count)
            given, done = landmarks[batch], done + len(batch)
            points[batch] = coils.contours(model.mapping, given)
            novelty = coils.novelty(given)
            band[batch] = coils.band(model.band, novelty)
            unusual[batch] = novelty > coils.usual_novelty
    index = np.arange(len(prior.mean))
    beyond = (index < model.landmarks[0]) | (index > model.landmarks[-1])
    return Tongues(points, band, unusual, np.zeros(band.shape, dtype=bool), beyond)


class SeenCoils:
    """Inference from those of the landmarks that were seen, at one level of noise."""

    def __init__(self, prior: Prior, landmarks: tuple[int, ...], seen: Mask, level: float) -> None:
        points = np.array(landmarks)[seen].tolist()
        noise, columns = level * coil_covariance(prior, points), prior.columns(points)
        self._prior, self._landmarks, self._seen = prior, list(landmarks), seen
        self._gain, left = prior.given(points, noise)
        spread = prior.covariance[columns][:, columns] + noise + 1e-9 * np.eye(len(columns))
        self._whiten = whitening(spread).T
        self._left = prior.variance_across(left)
        self._least = prior.variance_across(prior.given(landmarks)[1])
        # The network reads fine differences between landmarks, which noise or a gap blurs.
        self._sureness = (self._least.sum() + 1e-9) / (self._left.sum() + 1e-9)
        # Wilson and Hilferty's approximation to a quantile of chi-squared over its freedom.
        variance = 2 / (9 * max(len(columns), 1))
        self.usual_novelty = (1 - variance + _UNUSUAL_DEVIATIONS * variance**0.5) ** 3

    def contours(self, mapping: Mapping, landmarks: Floats) -> Floats:
        """Map the likeliest exact landmarks, leaning on the prior as far as they are in doubt."""
        if self._sureness > _SURE and self._seen.all():
            return mapping(landmarks, quick=True)
        shifts = self._offsets(landmarks) @ self._gain
        linear = self._prior.mean + shifts.reshape(len(landmarks), *self._prior.mean.shape)
        return linear + self._sureness * (mapping(linear[:, self._landmarks], quick=True) - linear)

    def novelty(self, landmarks: Floats) -> Floats:
        """Squared Mahalanobis distance for each coordinate seen: 1 on average in training."""
        whitened = self._offsets(landmarks) @ self._whiten
        return (whitened**2).sum(axis=1) / max(len(self._whiten), 1)

    def band(self, exact: Floats, novelty: Floats) -> Floats:
        """(n, points): the band, given that of complete and exact landmarks."""
        linear = NINE_IN_TEN**2 * self._least
        usual = exact**2 + (1 - self._sureness) * np.maximum(linear - exact**2, 0)
        added = NINE_IN_TEN**2 * np.maximum(self._left - self._least, 0)
        return np.sqrt(usual * widening(novelty) ** 2 + added)

    def _offsets(self, landmarks: Floats) -> Floats:
        offsets = (landmarks - self._prior.mean[self._landmarks])[:, self._seen]
        return offsets.reshape(len(landmarks), len(self._whiten))


def widening(novelty: Floats) -> Floats:
    """(n, 1): how much wider than `TongueModel.band` the band is at this novelty."""
    return np.sqrt((1 + novelty[:, None]) / 2)


def _require_matching(model: TongueModel, landmarks: Floats) -> None:
    usual = model.prior.mean[list(model.landmarks)]
    if landmarks.shape[1:] != usual.shape:
        raise VocalTractError(
            f"the model takes {len(usual)} landmarks in {usual.shape[1]}-D, "
            f"but each sample has shape {landmarks.shape[1:]}"
        )
    seen = visible(landmarks)
    working = np.flatnonzero(seen.any(axis=0))
    if len(landmarks) < 2 or not len(working):  # One odd pose is only unusual.
        return
    found = np.array([np.median(landmarks[seen[:, k], k], axis=0) for k in working])
    usual = usual[working]
    gap = np.linalg.norm(found - usual, axis=1).mean()
    span, usual_span = found[-1] - found[0], usual[-1] - usual[0]
    size, usual_size = np.linalg.norm(span), np.linalg.norm(usual_span)
    if not usual_size / 2 <= size <= usual_size * 2:
        fault = f"span {size:.3g} mm and the model's {usual_size:.3g} mm"
    elif span @ usual_span < size * usual_size / 2:
        fault = "run in another direction than the model's"
    elif gap > model.prior.from_tip_mm[-1] / 2:
        fault = f"lie {gap:.0f} mm from the model's"
    else:
        return
    raise VocalTractError(
        f"the landmarks {fault}, so they are not in its coordinates or units; "
        "use adapt with a few contours, or reconstruct with coils alone"
    )
