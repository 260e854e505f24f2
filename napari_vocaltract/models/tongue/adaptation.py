"""Adapt a model to a new speaker from a few contours (the paper's problem P2)."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from napari_vocaltract.choices import AdaptMethod, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.fitting import LEARNERS, training_corpus
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.networks import best_networks
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.sample import checked
from napari_vocaltract.models.tongue.speaker_maps import global_maps, local_maps
from napari_vocaltract.models.tongue.training import Corpus, Learner, train
from napari_vocaltract.models.tongue.transforms import moved_onto, moved_prior, similarity
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import counted

_RETRAIN_FROM = 1000
_CHOOSE_RIDGE_FROM = 100
_BLEND_RIDGE = 0.3
_BLEND_CENTRES = 400
_PENALTY = 10_000.0
# The many local maps need their freedom as soon as there are contours to pay for it.
_PENALTY_FALLS = {"global": 0.0, "local": 1.5}
_COMPARE_FROM = 5
_MOST_COMPARED = 500
_CLEARLY_BETTER = 0.85
_SIZES = (1 / 3, 3)


def adapt_tongue(
    model: TongueModel,
    contours: Floats,
    *,
    method: AdaptMethod = "auto",
    penalty: float | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = unreported,
) -> TongueModel:
    """Return a model of the speaker whose contours these are, in their coordinates.

    `penalty` is the weight of the condition-number term for the global and local transforms, and
    the ridge otherwise.
    """
    corpus = adaptation_corpus(model, contours, groups)
    if len(corpus.seen) > 1:
        corpus.require_movement()
    learner = adapter(model, method, len(corpus.seen), penalty)
    if learner.method == "retrain":
        corpus = training_corpus(contours, groups)
    adapted = train(corpus, model.landmarks, learner, progress=progress)
    if method == "auto" and _still_better(model, corpus, adapted):
        adapted = train(corpus, model.landmarks, adapter(model, "global", adapted.shapes))
    note = f"Adapted to {counted(adapted.shapes, 'contour')} ({adapted.method})."
    return replace(adapted, description=f"{model.description} {note}".strip())


def adapter(model: TongueModel, method: str, count: int, penalty: float | None = None) -> Learner:
    """Return the way to adapt `model` to so many contours."""
    require_choice(method, AdaptMethod, "method")
    if penalty is not None and not 0 <= penalty < np.inf:
        raise VocalTractError(f"the penalty must be zero or more, not {penalty:g}")
    if method == "auto":
        method = "blend" if count < _RETRAIN_FROM else "retrain"
    if method in _PENALTY_FALLS:
        fit = partial(global_maps if method == "global" else local_maps, model)
        usual = _PENALTY / count ** _PENALTY_FALLS[method]
        learner = Learner(method, fit, [(usual,)], enough_held_out=100)
    elif method == "retrain":
        learner = replace(LEARNERS["best"], method=method, enough_held_out=1500)
    else:
        # Few contours choose a ridge worse than a fixed one does.
        ridges = LEARNERS["best"].settings if count >= _CHOOSE_RIDGE_FROM else [(_BLEND_RIDGE,)]
        blend = partial(best_networks, most=_BLEND_CENTRES)
        learner = Learner(method, blend, ridges, enough_held_out=1500)
    return learner if penalty is None else replace(learner, settings=[(penalty,)])


def adaptation_corpus(model: TongueModel, contours: Floats, groups: ArrayLike | None) -> Corpus:
    """Return the contours as a corpus that expects them to vary as the model's do."""
    contours = checked(contours)
    if contours.shape[1:] != model.prior.mean.shape:
        raise VocalTractError(
            "the model has {} points in {}-D, but the contours have {} in {}-D".format(
                *model.prior.mean.shape, *contours.shape[1:]
            )
        )
    return Corpus.of(contours, groups, _aligned(model.prior, contours))


def _still_better(model: TongueModel, corpus: Corpus, adapted: TongueModel) -> bool:
    """Whether the reference, merely moved, clearly wins, as for its own speaker's next session."""
    if adapted.validation is None or adapted.shapes < _COMPARE_FROM:
        return False
    rows = thinned(np.arange(adapted.shapes), _MOST_COMPARED)
    moved = moved_onto(model, corpus.sample.prior.mean)
    error = corpus.errors(moved.contours(corpus.sample.contours[rows][:, model.landmarks]), rows)
    return bool(error.mean() < _CLEARLY_BETTER * adapted.validation.exact_mm)


def _aligned(prior: Prior, contours: Floats) -> Prior:
    shown = np.isfinite(contours[..., 0]).any(axis=0)
    if shown.sum() < 3:
        raise VocalTractError("adaptation needs a contour with three or more visible points")
    move = similarity(prior.mean[shown], np.nanmean(contours[:, shown], axis=0))
    size = np.linalg.norm(move.matrix[0])
    if not _SIZES[0] < size < _SIZES[1]:
        raise VocalTractError(
            f"the contours are {size:.2g} times the size of the model's; both must be in mm"
        )
    return moved_prior(prior, move)
