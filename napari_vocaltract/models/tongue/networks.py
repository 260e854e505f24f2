"""Ways to fit the mapping. Each returns one mapping for each setting that is to be tried."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, product

import numpy as np

from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.mapping import Mapping, basis, features
from napari_vocaltract.models.tongue.sample import Sample

Setting = tuple[float, ...]

BEST_SETTINGS: list[Setting] = [(0.03,), (0.2,), (1.5,), (20.0,)]
"""The ridge."""
PAPER_SETTINGS: list[Setting] = list(product((10, 70, 500), (0.5, 1, 2, 4), (1e-6, 1e-4, 1e-2, 1)))
"""The count of centres, their width over the landmarks' spread, and the ridge."""

_MOST_CENTRES = 1500
_MOST_STORED = 100_000
_WHITENING = 0.35
_WIDTH = 1.5
_CHORD_WEIGHT = 2.0
_ROWS_A_BATCH = 4000


def linear_map(sample: Sample, landmarks: Sequence[int], *, chords: bool = False) -> Mapping:
    """Regress contours on the landmarks and, with `chords`, on the distances between them."""
    contours, weights = sample.pooled
    given = contours[:, landmarks]
    inputs, coordinates = features(given), given[0].size
    middle, size = weights @ inputs, inputs.shape[1]
    used = (inputs - middle)[:, : size if chords else coordinates]
    weighted = used.T * weights
    linear = np.zeros((size, contours[0].size))
    linear[: used.shape[1]] = np.linalg.solve(
        weighted @ used + 1e-9 * np.eye(used.shape[1]),
        weighted @ contours.reshape(len(contours), -1),
    )
    return Mapping(
        into=np.eye(coordinates),
        shift=np.zeros(given.shape[1:]),
        middle=middle,
        offset=sample.contours.mean(axis=0),
        linear=linear,
        metric=np.eye(size),
        centres=np.zeros((0, size)),
        weights=np.zeros((0, linear.shape[1])),
    )


def best_networks(
    sample: Sample, landmarks: Sequence[int], settings: Sequence[Setting], most: int = _MOST_CENTRES
) -> list[Mapping]:
    """Fit a linear map, and a sparse Gaussian process to what it leaves."""
    from scipy.linalg import cho_factor, cho_solve

    base = linear_map(sample, landmarks, chords=True)
    contours, weights = sample.pooled
    inputs = features(contours[:, landmarks]) - base.middle
    metric = _metric(inputs, weights, base.shift.size)
    places = inputs[: len(sample.contours)] @ metric
    most = min(most, _MOST_STORED // sum(base.linear.shape))
    centres = _spread_out(thinned(places, 4 * most), most)
    left = sample.contours - base(sample.contours[:, landmarks])
    gram, moments = _normal_equations(places, centres, left, "exponential")
    roughness = basis(centres, centres, "exponential") + 1e-6 * np.eye(len(centres))
    factors = (cho_factor(gram + ridge * roughness, check_finite=False) for (ridge,) in settings)
    return [
        replace(base, metric=metric, centres=centres, weights=cho_solve(factor, moments))
        for factor in factors
    ]


def paper_networks(
    sample: Sample, landmarks: Sequence[int], settings: Sequence[Setting]
) -> list[Mapping]:
    """Fit Gaussian basis functions at k-means centres (Qin and others 2008)."""
    base = linear_map(sample, landmarks)
    on_coordinates = np.diag(np.arange(len(base.middle)) < base.shift.size)
    inputs = (features(sample.contours[:, landmarks]) - base.middle) @ on_coordinates
    spread = np.sqrt(inputs.var(axis=0).sum()) + 1e-6
    left = sample.contours - base.offset
    targets = np.column_stack([np.ones(len(left)), left.reshape(len(left), -1)])
    found = []
    for count, of_count in groupby(settings, lambda setting: setting[0]):
        means = _k_means(thinned(inputs, _ROWS_A_BATCH), int(count))
        for width, of_width in groupby(of_count, lambda setting: setting[1]):
            scale = 1 / (width * spread)
            places, centres = inputs * scale, means * scale
            gram, moments = _normal_equations(places, centres, targets, "gaussian")
            # Centring the basis functions fits the constant term, which has no ridge.
            totals, moments = moments[:, 0], moments[:, 1:]
            gram -= np.outer(totals, totals) / len(places)
            for *_, ridge in of_width:
                weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), moments)
                network = replace(
                    base,
                    offset=base.offset - (totals @ weights).reshape(left[0].shape) / len(places),
                    linear=0 * base.linear,
                    metric=on_coordinates * scale,
                    centres=centres,
                    weights=weights,
                    kernel="gaussian",
                )
                found.append(network)
    return found


def _metric(inputs: Floats, weights: Floats, coordinates: int) -> Floats:
    """Partly whiten the features, so that small independent movements count too."""
    emphasis = np.where(np.arange(inputs.shape[1]) < coordinates, 1, _CHORD_WEIGHT)
    variances, directions = np.linalg.eigh((inputs * emphasis).T * weights @ (inputs * emphasis))
    scales = (variances + 1e-3 * variances.sum()) ** -_WHITENING
    return emphasis[:, None] * directions * scales / (_WIDTH * np.sqrt(variances @ scales**2))


def _spread_out(places: Floats, most: int) -> Floats:
    """Choose places one by one, each the farthest from those before."""
    squares, columns = (places**2).sum(axis=1), -2 * places.T.copy()
    chosen, gaps = [0], np.full(len(places), np.inf)
    while len(chosen) < most:
        last = chosen[-1]
        np.minimum(gaps, places[last] @ columns + squares + squares[last], out=gaps)
        farthest = int(gaps.argmax())
        if gaps[farthest] < 1e-6:
            break
        chosen.append(farthest)
    return places[chosen]


def _k_means(places: Floats, count: int) -> Floats:
    """Unlike SciPy's `kmeans2`, drop a mean that has no members, and do not warn of it."""
    means = _spread_out(places, count)
    for _ in range(8):
        nearest = ((means**2).sum(axis=1) - 2 * places @ means.T).argmin(axis=1)
        sums, members = np.zeros_like(means), np.bincount(nearest, minlength=len(means))
        np.add.at(sums, nearest, places)
        means = sums[members > 0] / members[members > 0, None]
    return means


def _normal_equations(
    places: Floats, centres: Floats, targets: Floats, kernel: str
) -> tuple[Floats, Floats]:
    targets = targets.reshape(len(targets), -1)
    gram = np.zeros((len(centres), len(centres)))
    moments = np.zeros((len(centres), targets.shape[1]))
    for at in range(0, len(places), _ROWS_A_BATCH):
        values = basis(places[at : at + _ROWS_A_BATCH], centres, kernel)
        gram += values.T @ values
        moments += values.T @ targets[at : at + _ROWS_A_BATCH]
    return gram, moments
