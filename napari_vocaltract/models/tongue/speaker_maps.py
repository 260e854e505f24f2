"""The paper's global and local transforms between a new speaker and a reference model."""

from collections.abc import Callable, Sequence

import numpy as np

from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.networks import Setting
from napari_vocaltract.models.tongue.sample import Sample
from napari_vocaltract.models.tongue.transforms import Affine, condition_penalty, moved_onto

Cost = Callable[[Floats], tuple[float, Floats]]
"""From maps (count, axes, axes + 1), each a matrix beside its shift, to a value and gradient."""

_MOST_GLOBAL = 100
_MOST_LOCAL = 200
_MOST_STEPS = 30


def global_cost(
    mapping: Mapping, landmarks: Sequence[int], contours: Floats, penalty: float
) -> Cost:
    """The paper's F, with one map for all points, over the square of that map's scale.

    F alone is measured in the reference's coordinates, so it rewards a map that shrinks.
    """

    def cost(maps: Floats) -> tuple[float, Floats]:
        moved = _affine(maps[0])(contours)
        gaps = moved - mapping(moved[:, landmarks])
        slopes = 2 * gaps
        slopes[:, landmarks] -= mapping.pull_back(moved[:, landmarks], slopes)
        gradient = _by_map(slopes, contours).sum(axis=0, keepdims=True)
        matrix, error = maps[0, :, :-1], (gaps**2).sum()
        gradient[0, :, :-1] -= 2 / len(matrix) * error * np.linalg.inv(matrix).T
        area = abs(np.linalg.det(matrix)) ** (2 / len(matrix))
        return _penalised(error / area, gradient / area, maps, penalty)

    return cost


def local_cost(
    mapping: Mapping, landmarks: Sequence[int], contours: Floats, penalty: float
) -> Cost:
    """The paper's E: a map into the reference for each landmark, then one back for each point."""
    given, count = contours[:, landmarks], len(landmarks)

    def cost(maps: Floats) -> tuple[float, Floats]:
        back, moved = _affine(maps[count:]), _affine(maps[:count])(given)
        found = mapping(moved)
        gaps = back(found) - contours
        by_found = Affine(back.matrix.swapaxes(1, 2), 0 * back.shift)(2 * gaps)
        by_moved = mapping.pull_back(moved, by_found)
        gradient = np.concatenate([_by_map(by_moved, given), _by_map(2 * gaps, found)])
        return _penalised(float((gaps**2).sum()), gradient, maps, penalty)

    return cost


def global_maps(
    reference: TongueModel, sample: Sample, landmarks: Sequence[int], settings: Sequence[Setting]
) -> list[Mapping]:
    """Fit the global transform with each penalty."""
    contours, mean = thinned(sample.contours, _MOST_GLOBAL), sample.prior.mean
    mapping, found = moved_onto(reference, mean).mapping, []
    for (penalty,) in settings:
        cost = global_cost(
            mapping, landmarks, contours, penalty * len(contours) / len(sample.contours)
        )
        there = _affine(_minimise(cost, contours.reshape(-1, 1, mean.shape[1]))[0])
        back = there.inverse().flattened(len(mean))
        found.append(mapping.between(*there.flattened(len(landmarks)), *back))
    return found


def local_maps(
    reference: TongueModel, sample: Sample, landmarks: Sequence[int], settings: Sequence[Setting]
) -> list[Mapping]:
    """Fit the local transforms with each penalty."""
    contours, mean = thinned(sample.contours, _MOST_LOCAL), sample.prior.mean
    moved, count = moved_onto(reference, mean), len(landmarks)
    # Start with the speaker's mean landmarks at the reference's, and its tongue at their mean.
    start = moved.prior.mean
    mapping = moved.mapping.between(
        np.eye(count * mean.shape[1]),
        (start - mean)[list(landmarks)],
        np.eye(mean.size),
        mean - start,
    )
    inputs, found = sample.pooled[0][:, [*landmarks, *range(len(mean))]], []
    for (penalty,) in settings:
        share = penalty * len(contours) / len(sample.contours)
        maps = _minimise(local_cost(mapping, landmarks, contours, share), inputs)
        there, back = _affine(maps[:count]), _affine(maps[count:])
        found.append(mapping.between(*there.flattened(count), *back.flattened(len(mean))))
    return found


def _minimise(cost: Cost, inputs: Floats) -> Floats:
    """Descend from the identity. `inputs` (n, maps, axes) are typical of what each map is given.

    The search is over changes to maps of standardised inputs, which are all of one scale.
    """
    from scipy.optimize import minimize

    count, axes = inputs.shape[1:]
    identity = np.tile(np.eye(axes, axes + 1), (count, 1, 1))
    spreads = np.sqrt(inputs.var(axis=0).mean(axis=1))[:, None, None]
    standardise = np.tile(np.eye(axes + 1), (count, 1, 1))
    standardise[:, :axes, axes] = -inputs.mean(axis=0)
    standardise[:, :axes] /= spreads

    def maps(change: Floats) -> Floats:
        return identity + change.reshape(identity.shape) @ standardise

    def flat_cost(change: Floats) -> tuple[float, Floats]:
        value, gradient = cost(maps(change))
        return value, (gradient @ standardise.swapaxes(1, 2)).ravel()

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-5}
    start = np.zeros(identity.size)
    return maps(minimize(flat_cost, start, jac=True, method="L-BFGS-B", options=options).x)


def _affine(maps: Floats) -> Affine:
    return Affine(maps[..., :-1], maps[..., -1])


def _by_map(slopes: Floats, inputs: Floats) -> Floats:
    """Turn the gradient by each point's map's outputs into that by the map."""
    by_matrix = slopes.transpose(1, 2, 0) @ inputs.transpose(1, 0, 2)
    return np.concatenate([by_matrix, slopes.sum(axis=0)[..., None]], axis=2)


def _penalised(
    value: float, gradient: Floats, maps: Floats, penalty: float
) -> tuple[float, Floats]:
    extra, by_matrix = condition_penalty(maps[..., :-1])
    gradient[..., :-1] += penalty * by_matrix
    return float(value + penalty * extra), gradient
