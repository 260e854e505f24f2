"""Where on the tongue a few landmarks say most about the rest."""

from collections.abc import Sequence

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.models.tongue.networks import best_networks
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.sample import Sample
from napari_vocaltract.models.tongue.training import Corpus
from napari_vocaltract.wording import counted

MOST_LANDMARKS = 12
_MOST_PLACES = 32
_BEAM = 150
_SHORTLIST = 30
_TRIAL_CENTRES = 120
_TRIAL_ROWS = 1600
_FEWEST_FOR_TRIALS = 200


def best_landmarks(corpus: Corpus, count: int, reach_mm: float | None = None) -> tuple[int, ...]:
    """Shortlist sets of points by the linear map's error, then try small networks on them."""
    prior = corpus.sample.prior
    within = np.flatnonzero(prior.from_tip_mm <= (np.inf if reach_mm is None else reach_mm))
    _require_count(count, len(prior.mean))
    if count > len(within):
        raise VocalTractError(
            f"{counted(count, 'landmark')} do not fit on the {counted(len(within), 'point')} "
            f"within {reach_mm:g} mm of the tip"
        )
    places = np.linspace(0, within[-1], min(len(within), _MOST_PLACES)).round().astype(int)
    shortlist = _beam_search(prior, places.tolist(), count)[:_SHORTLIST]
    if len(corpus.seen) < _FEWEST_FOR_TRIALS:
        return shortlist[0]
    contours, trials = corpus.sample.contours, []
    for half in (0, 1):
        kept = thinned(np.flatnonzero(corpus.folds % 2 == half), _TRIAL_ROWS)
        held = thinned(np.flatnonzero(corpus.folds % 2 != half), _TRIAL_ROWS)
        trials.append((Sample(contours[kept]), held))

    def error(landmarks: tuple[int, ...]) -> float:
        total = 0.0
        for sample, held in trials:
            (network,) = best_networks(sample, landmarks, [(0.2,)], _TRIAL_CENTRES)
            found = network(contours[held][:, landmarks], quick=True)
            total += float(corpus.errors(found, held).mean())
        return total

    return min(shortlist, key=error)


def checked_landmarks(landmarks: Sequence[int], points: int) -> tuple[int, ...]:
    """Return the user's own landmarks, or refuse them."""
    _require_count(len(landmarks), points)
    if any(index not in range(points) for index in landmarks):
        raise VocalTractError(f"landmarks must be point numbers from 0 to {points - 1}")
    if (np.diff(landmarks) <= 0).any():
        raise VocalTractError("landmarks must be distinct, and in order from tip to root")
    return tuple(map(int, landmarks))


def _require_count(count: int, points: int) -> None:
    most = min(MOST_LANDMARKS, points - 1)
    if not 1 <= count <= most:
        raise VocalTractError(
            f"contours of {points} points take 1 to {most} landmarks, not {count}"
        )


def _beam_search(prior: Prior, places: list[int], count: int) -> list[tuple[int, ...]]:
    """Grow the best sets by one point at a time. Return them, best first."""
    scored = prior.columns(thinned(np.arange(len(prior.mean)), _MOST_PLACES))
    beam: list[tuple[int, ...]] = [()]
    for _ in range(count):
        grown = sorted({tuple(sorted((*s, p))) for s in beam for p in places if p not in s})
        columns = prior.columns(np.array(grown))
        across = prior.covariance[:, scored][columns]
        gains = np.linalg.inv(prior.covariance[columns[:, :, None], columns[:, None]]) @ across
        left = prior.covariance.diagonal()[scored] - np.einsum("sip,sip->sp", gains, across)
        beam = [grown[at] for at in np.sqrt(np.abs(left)).mean(axis=1).argsort()[:_BEAM]]
    return beam
