"""Comparisons of methods on held-out contours: the paper's figures 3 and 5."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.adaptation import adapt_tongue, adaptation_corpus, adapter
from napari_vocaltract.models.tongue.fitting import (
    FEWEST_CONTOURS,
    LEARNERS,
    fit_tongue,
    training_corpus,
)
from napari_vocaltract.models.tongue.landmarks import best_landmarks
from napari_vocaltract.models.tongue.model import TongueModel, Validation
from napari_vocaltract.models.tongue.sample import Sample
from napari_vocaltract.models.tongue.spline import splines_through
from napari_vocaltract.models.tongue.training import cross_validate
from napari_vocaltract.models.tongue.transforms import moved_onto
from napari_vocaltract.progress import Progress, unreported

_EXAMPLE_QUANTILES = np.array([0.25, 0.5, 0.75, 0.95])
_COMPARED = ("none", "global", "local", "default", "retraining")
_REPEATS = 5
_MOST_TESTED = 500


@dataclass(frozen=True)
class LandmarkResult:
    """How well one count of landmarks does at its best places."""

    landmarks: tuple[int, ...]
    mean: Floats
    """(points, axes): the mean tongue."""
    from_tip_mm: Floats
    """(points,)"""
    errors: dict[str, Validation]
    """For best, paper, linear and, from two landmarks up, spline."""
    truth: Floats
    """(4, points, axes): held-out contours at the 25th, 50th, 75th and 95th centile of error."""
    predicted: Floats
    spline: Floats

    @property
    def landmarks_mm(self) -> Floats:
        return self.from_tip_mm[list(self.landmarks)]


@dataclass(frozen=True)
class AdaptationResult:
    """Error against the number of adaptation contours, over random choices of them."""

    sizes: tuple[int, ...]
    mean_mm: dict[str, Floats]
    """(sizes,) for none, global, local, default and retraining, which is NaN with too few.

    "none" is the reference only turned, scaled and shifted onto the contours' mean.
    """
    spread_mm: dict[str, Floats]
    """The standard deviations."""


def compare_landmarks(
    contours: Floats,
    counts: Sequence[int] = (2, 3, 4, 5),
    *,
    groups: ArrayLike | None = None,
    reach_mm: float | None = None,
    progress: Progress = unreported,
) -> list[LandmarkResult]:
    """Place each count of landmarks, and cross-validate every method there."""
    corpus = training_corpus(contours, groups)
    mean, along = corpus.sample.prior.mean, corpus.sample.prior.from_tip_mm
    results: list[LandmarkResult] = []
    for count in counts:
        progress(len(results), len(counts))
        landmarks = best_landmarks(corpus, count, reach_mm)
        trials = {
            name: cross_validate(
                corpus, landmarks, replace(learner, trial=None, enough_held_out=np.inf)
            )
            for name, learner in LEARNERS.items()
        }
        best = trials["best"]
        truth = corpus.sample.contours[best.rows]
        found = {name: [trial.exact, trial.from_coils] for name, trial in trials.items()}
        splines = [
            splines_through(given, along[list(landmarks)], along)
            for given in (truth[:, landmarks], best.coils)
        ]
        if count > 1:
            found["spline"] = splines
        errors = {
            name: Validation(
                corpus.errors(exact, best.rows), corpus.errors(coils, best.rows), corpus.held_out
            )
            for name, (exact, coils) in found.items()
        }
        ranked = ((best.exact - truth) ** 2).sum(axis=(1, 2)).argsort()
        shown = ranked[(_EXAMPLE_QUANTILES * len(ranked)).astype(int)]
        examples = truth[shown], best.exact[shown], splines[0][shown]
        results.append(LandmarkResult(landmarks, mean, along, errors, *examples))
    return results


def compare_adaptation(
    reference: TongueModel,
    contours: Floats,
    sizes: Sequence[int] = (1, 2, 3, 5, 10, 20, 50, 100, 200),
    *,
    groups: ArrayLike | None = None,
    progress: Progress = unreported,
) -> AdaptationResult:
    """Adapt to random contours and test on another fold. Sizes beyond the data are left out."""
    corpus, landmarks = adaptation_corpus(reference, contours, groups), reference.landmarks
    most = len(corpus.folds) - np.bincount(corpus.folds).max()
    sizes = tuple(size for size in sizes if 0 < size <= most)
    if not sizes:
        raise VocalTractError("there are too few contours to adapt to some and test on others")
    errors = {name: np.full((len(sizes), _REPEATS), np.nan) for name in _COMPARED}
    rng, filled = np.random.default_rng(0), corpus.sample.contours
    for done, (at, repeat) in enumerate(np.ndindex(len(sizes), _REPEATS)):
        progress(done, len(sizes) * _REPEATS)
        tested = corpus.folds == repeat % (corpus.folds.max() + 1)
        held = thinned(np.flatnonzero(tested), _MOST_TESTED)
        chosen = np.sort(rng.choice(np.flatnonzero(~tested), sizes[at], replace=False))
        few = Sample(filled[chosen])
        mappings = {"none": moved_onto(reference, few.prior.mean).mapping}
        for method in ("global", "local"):
            learner = adapter(reference, method, sizes[at])
            (mappings[method],) = learner.fit(few, landmarks, learner.settings)
        mappings["default"] = adapt_tongue(reference, few.contours).mapping
        if sizes[at] >= FEWEST_CONTOURS:
            mappings["retraining"] = fit_tongue(few.contours, landmarks).mapping
        for name, mapping in mappings.items():
            found = mapping(filled[held][:, landmarks], quick=True)
            errors[name][at, repeat] = corpus.errors(found, held).mean()
    return AdaptationResult(
        sizes,
        {name: each.mean(axis=1) for name, each in errors.items()},
        {name: each.std(axis=1) for name, each in errors.items()},
    )
