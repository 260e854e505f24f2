"""Train a tongue model on one speaker's contours (the paper's problem P1)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from napari_vocaltract.choices import FitMethod, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue import networks
from napari_vocaltract.models.tongue.landmarks import best_landmarks, checked_landmarks
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.training import Corpus, Learner, train
from napari_vocaltract.progress import Progress, unreported

FEWEST_CONTOURS = 5
LEARNERS = {
    "best": Learner(
        "best",
        networks.best_networks,
        networks.BEST_SETTINGS,
        trial=partial(networks.best_networks, most=900),
    ),
    "paper": Learner(
        "paper", networks.paper_networks, networks.PAPER_SETTINGS, enough_held_out=1200
    ),
    "linear": Learner("linear", lambda sample, at, _: [networks.linear_map(sample, at)]),
}


def fit_tongue(
    contours: Floats,
    landmarks: int | Sequence[int] = 3,
    *,
    groups: ArrayLike | None = None,
    method: FitMethod = "best",
    reach_mm: float | None = None,
    progress: Progress = unreported,
) -> TongueModel:
    """Fit a model to (n, points, axes) mm from tip to root, in which hidden points are NaN.

    `landmarks` is their indices, or how many to place within `reach_mm` of the tip. `groups`
    names each contour's recording, so that validation holds out whole recordings.
    """
    require_choice(method, FitMethod, "method")
    corpus = training_corpus(contours, groups)
    if isinstance(landmarks, int | np.integer):
        chosen = best_landmarks(corpus, int(landmarks), reach_mm)
    else:
        chosen = checked_landmarks(landmarks, corpus.seen.shape[1])
    return train(corpus, chosen, LEARNERS[method], progress)


def training_corpus(contours: Floats, groups: ArrayLike | None) -> Corpus:
    """Return the contours as a corpus, or refuse them if nothing can be learnt from them alone."""
    corpus = Corpus.of(contours, groups) if len(contours) else None
    if corpus is None or len(corpus.seen) < FEWEST_CONTOURS:
        raise VocalTractError(
            f"training needs at least {FEWEST_CONTOURS} contours, not "
            f"{len(corpus.seen) if corpus else 0}; adapt a model to fewer"
        )
    corpus.require_movement()
    return corpus
