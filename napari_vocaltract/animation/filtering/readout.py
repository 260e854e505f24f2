"""From coils to a model's weights, trusting the model as far as it predicts hidden coils."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.animation.filtering.dynamics import Movement
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

_REACH_MM = 60.0
_SHRINKAGES = np.array([0.02, 0.05, 0.1, 0.2, 0.4])
_MISFITS_MM2 = np.array([0.05, 0.15, 0.5, 1.5, 5.0])
_LEAST_OFFSET_MM2 = 0.2
_VARIANCES_MM2 = np.append(0, np.geomspace(0.01, 1e4, 80))
_MOST_STRAIN = 3.0
_SHARPNESS = 20
_CLEARLY_BETTER = 0.9
_MOST_SIZES = 32


@dataclass(frozen=True)
class Readout:
    """weights = centre + gain @ (channels - their mean), for the first components."""

    centre: Floats
    gain: Floats
    doubt: Floats
    """The covariance of all the weights when every coil is seen."""


def choose_readout(
    model: ShapeModel, names: Sequence[str], movement: Movement, components: int | None
) -> Readout:
    """Choose the state's size, the prior's shrinkage and the coils' misfit by hidden-coil error.

    `movement` is that of the named coils, as offsets from the model's mean.
    """
    observation, count = model.observation(names)[1], len(model.variances)
    identity = np.eye(count)
    priors = identity + _SHRINKAGES[:, None, None] * (_neighbourly(model) - identity)
    sizes = [min(components, count)] if components else _sizes(count, len(names))
    trials = [_Trial(observation[:, :size], priors, movement) for size in sizes]
    # A smaller state also follows the coils less well, so a slight gain does not pay for it.
    best = min(trials, key=lambda each: each.error * (_CLEARLY_BETTER if each.size == count else 1))

    shared = observation[:, : best.size] @ best.prior[: best.size, : best.size]
    spread, channels = shared @ observation[:, : best.size].T, np.eye(len(observation))
    # A coil glued elsewhere than its point was labelled must not pull the tract out of shape.
    offset = max(best.misfit, _likeliest_offset_variance(spread, movement.mean))
    centre = movement.mean @ np.linalg.solve(spread + offset * channels, shared)
    gain = np.linalg.solve(spread + best.misfit * channels, shared).T
    padded = np.pad(gain, ((0, count - best.size), (0, 0)))
    left = identity - padded @ observation
    doubt = left @ best.prior @ left.T + best.misfit * padded @ padded.T
    return Readout(centre, gain, doubt * best.surprise)


def _sizes(count: int, coils: int) -> list[int]:
    return [count, *range(coils, min(count, _MOST_SIZES))]


class _Trial:
    """Priors and misfits for one size of state, averaged in favour of those that predict well."""

    def __init__(self, observation: Floats, priors: Floats, movement: Movement) -> None:
        channels, self.size = observation.shape
        spreads = observation @ priors[:, : self.size, : self.size] @ observation.T
        misfits = _least_misfits(spreads, movement.covariance)[:, None] + _MISFITS_MM2
        inverse = np.linalg.inv(spreads[:, None] + misfits[..., None, None] * np.eye(channels))
        # The rows of an inverse covariance give each coil's error when the others predict it.
        own = np.linalg.inv(inverse * np.kron(np.eye(channels // 2), np.ones((2, 2))))
        errors = own @ inverse
        moments = movement.covariance + np.outer(movement.mean, movement.mean)
        squares = (
            ((errors @ moments) * errors).reshape(*misfits.shape, -1, 2 * channels).sum(axis=3)
        )
        hidden_mm = np.sqrt(squares).mean(axis=2)
        votes = (hidden_mm.min() / hidden_mm) ** _SHARPNESS
        votes /= votes.sum()
        self.error = float((votes * hidden_mm).sum())
        self.misfit = float(np.exp((votes * np.log(misfits)).sum()))
        self.prior = np.tensordot(votes.sum(axis=1), priors, axes=1)
        expected = np.einsum("abii->abi", own).reshape(*squares.shape, 2).sum(axis=3)
        self.surprise = max(1.0, float((votes * (squares / expected).mean(axis=2)).sum()))


def _neighbourly(model: ShapeModel) -> Floats:
    """Return the weights' covariance if points kept their spread and moved as their neighbours."""
    modes = model.modes
    spread = np.sqrt((modes**2).sum(axis=0).mean(axis=1))
    nearness = np.exp(-np.linalg.norm(model.mean[:, None] - model.mean, axis=2) / _REACH_MM)
    weights = np.linalg.pinv(modes.reshape(len(modes), -1)).reshape(len(spread), 2, -1)
    weights = weights * spread[:, None, None]
    return np.tensordot(weights, np.tensordot(nearness, weights, axes=1), axes=([0, 1], [0, 1]))


def _least_misfits(spreads: Floats, covariance: Floats) -> Floats:
    """Return the misfit that keeps coils which move unlike the model's from tearing its tract."""
    variances, axes = np.linalg.eigh(spreads)
    squares = (axes * (covariance @ axes)).sum(axis=1)
    totals = variances[:, None] + _VARIANCES_MM2[:, None] + _MISFITS_MM2[0]
    strained = ((squares[:, None] / totals).mean(axis=2) > _MOST_STRAIN)[:, :-1]
    return np.asarray(_VARIANCES_MM2[strained.sum(axis=1)])


def _likeliest_offset_variance(spread: Floats, mean: Floats) -> float:
    variances, axes = np.linalg.eigh(spread)
    candidates = _LEAST_OFFSET_MM2 + _VARIANCES_MM2
    totals = variances + candidates[:, None]
    return float(candidates[(np.log(totals) + (mean @ axes) ** 2 / totals).sum(axis=1).argmin()])
