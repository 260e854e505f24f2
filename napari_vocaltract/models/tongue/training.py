"""Choose a setting on held-out contours, and learn from their errors how far to trust it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import tangents
from napari_vocaltract.geometry.gaussian import NINE_IN_TEN
from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.model import TongueModel, Validation
from napari_vocaltract.models.tongue.networks import Setting
from napari_vocaltract.models.tongue.noise import as_coils
from napari_vocaltract.models.tongue.prediction import SeenCoils, widening
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.sample import Sample, checked, completed
from napari_vocaltract.progress import Progress, unreported

Rows = NDArray[np.intp]
Fit = Callable[[Sample, Sequence[int], Sequence[Setting]], list[Mapping]]

_FOLDS = 5
_MOST_TRAINED = 4000
_MOST_TESTED = 1000
_EXPECTED_BAND_WORTH = 5
# The prior of a few contours is wide on purpose; real errors are about this share of its own.
_EXPECTED_SHARE = 0.65
# A little over nine in ten, since a new session differs more than a held-out fold does.
_QUANTILE = 0.915
_NARROWEST_BAND_MM = 0.02


@dataclass(frozen=True)
class Corpus:
    """Contours to learn from, each in one fold."""

    sample: Sample
    seen: Mask
    """(n, points)"""
    folds: Rows
    """(n,)"""
    held_out: str

    @classmethod
    def of(
        cls, contours: Floats, groups: ArrayLike | None, reference: Prior | None = None
    ) -> Corpus:
        """Fold by recording, or else by block. `reference` is in the contours' coordinates."""
        contours = checked(contours)
        names = np.zeros(len(contours)) if groups is None else np.asarray(groups)
        if names.shape != (len(contours),):
            raise VocalTractError(f"{names.size} groups were given for {len(contours)} contours")
        usable = np.isfinite(contours[..., 0]).sum(axis=1) >= 2
        if not usable.any():
            raise VocalTractError("there is no contour with two or more visible points")
        contours, units = contours[usable], np.unique(names[usable], return_inverse=True)[1]
        held_out = "recordings" if units.any() else "blocks"
        units = units if units.any() else np.arange(len(contours))
        folds = units * min(_FOLDS, units.max() + 1) // (units.max() + 1)
        sample = Sample(completed(contours, reference), reference.covariance if reference else None)
        return cls(sample, np.isfinite(contours[..., 0]), folds, held_out)

    def require_movement(self) -> None:
        shown = np.where(self.seen[..., None], self.sample.contours, np.nan)
        if not (np.fmax.reduce(shown) - np.fmin.reduce(shown) > 1e-3).any():
            raise VocalTractError("the contours are identical, so they show no movement")

    def splits(self) -> list[tuple[Sample, Rows]]:
        """Return each fold's training sample and held-out rows. One contour gives none."""
        found = []
        for fold in range(self.folds.max() + 1 if self.folds.any() else 0):
            kept = thinned(np.flatnonzero(self.folds != fold), _MOST_TRAINED)
            held = thinned(np.flatnonzero(self.folds == fold), _MOST_TESTED)
            found.append((Sample(self.sample.contours[kept], self.sample.expected), held))
        return found

    def errors(self, found: Floats, rows: Rows) -> Floats:
        """(points,): the paper's RMSE of predictions for these rows, where points were seen."""
        seen = self.seen[rows]
        squares = ((found - self.sample.contours[rows]) ** 2 * seen[..., None]).sum(axis=0)
        counts = seen.sum(axis=0)
        errors = np.sqrt(squares / np.maximum(counts, 1)[:, None]).mean(axis=1)
        index = np.arange(len(counts))
        return np.interp(index, index[counts > 0], errors[counts > 0])


@dataclass(frozen=True)
class Learner:
    """A way to fit mappings, and the settings to choose among."""

    method: str
    fit: Fit
    settings: Sequence[Setting] = ((),)
    trial: Fit | None = None
    """A quicker `fit` that is nearly as good, for cross-validation."""
    enough_held_out: float = np.inf
    """No more folds are tried once so many contours have been held out."""


@dataclass(frozen=True)
class Trial:
    """Held-out predictions with the setting that did best."""

    setting: Setting
    rows: Rows
    exact: Floats
    from_coils: Floats
    coils: Floats
    novelty: Floats


def cross_validate(
    corpus: Corpus, landmarks: tuple[int, ...], learner: Learner, progress: Progress = unreported
) -> Trial:
    """Predict each fold from the others. The corpus needs two or more contours."""
    contours, splits = corpus.sample.contours, corpus.splits()
    fitted: list[tuple[Sample, Rows, list[Mapping]]] = []
    for sample, held in splits:
        progress(len(fitted), len(splits))
        mappings = (learner.trial or learner.fit)(sample, landmarks, learner.settings)
        fitted.append((sample, held, mappings))
        if sum(len(rows) for _, rows, _ in fitted) >= learner.enough_held_out:
            break
    rows = np.concatenate([held for _, held, _ in fitted])

    def predicted(choice: int) -> Floats:
        return np.concatenate(
            [each[choice](contours[held][:, landmarks], quick=True) for _, held, each in fitted]
        )

    choices = range(len(learner.settings))
    best = min(choices, key=lambda choice: corpus.errors(predicted(choice), rows).mean())
    rng, every = np.random.default_rng(0), np.ones(len(landmarks), dtype=bool)
    from_coils, coils, novelty = [], [], []
    for sample, held, mappings in fitted:
        coils.append(as_coils(contours[held], landmarks, rng))
        noisy, exact = (SeenCoils(sample.prior, landmarks, every, level) for level in (1, 0))
        from_coils.append(noisy.contours(mappings[best], coils[-1]))
        novelty.append(exact.novelty(contours[held][:, landmarks]))
    joined = map(np.concatenate, (from_coils, coils, novelty))
    return Trial(learner.settings[best], rows, predicted(best), *joined)


def train(
    corpus: Corpus, landmarks: tuple[int, ...], learner: Learner, progress: Progress = unreported
) -> TongueModel:
    """Fit a model to the whole corpus. From one contour it has no validation."""
    prior, count = corpus.sample.prior, len(corpus.seen)
    spread = np.sqrt(prior.variance_across(prior.given(landmarks)[1]) * (1 + 1 / count))
    setting, band, validation = learner.settings[0], _EXPECTED_SHARE * NINE_IN_TEN * spread, None
    if count > 1:
        trial = cross_validate(corpus, landmarks, learner, progress)
        exact, coils = (corpus.errors(each, trial.rows) for each in (trial.exact, trial.from_coils))
        setting, validation = trial.setting, Validation(exact, coils, corpus.held_out)
        band = _calibrated(band, corpus, trial)
    (mapping,) = learner.fit(corpus.sample, landmarks, [setting])
    band = np.maximum(band, _NARROWEST_BAND_MM)
    return TongueModel(prior, landmarks, mapping, band, count, learner.method, validation)


def gaps_across(found: Floats, truth: Floats) -> Floats:
    """(n, points): how far each predicted point lies from the true contour's tangent."""
    gaps, along = found - truth, tangents(truth)
    return np.linalg.norm(gaps - along * (gaps * along).sum(axis=2, keepdims=True), axis=2)


def _calibrated(expected: Floats, corpus: Corpus, trial: Trial) -> Floats:
    """Move the prior's band to the held-out errors' quantile, as far as their count allows."""
    gaps = gaps_across(trial.exact, corpus.sample.contours[trial.rows]) / widening(trial.novelty)
    seen = corpus.seen[trial.rows]
    found = [
        np.quantile(g[s], _QUANTILE) if s.any() else 0 for g, s in zip(gaps.T, seen.T, strict=True)
    ]
    trust = seen.sum(axis=0) / (seen.sum(axis=0) + _EXPECTED_BAND_WORTH)
    return np.sqrt(trust * np.square(found) + (1 - trust) * expected**2)
