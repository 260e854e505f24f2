"""How a model's points and curves belong together."""

import weakref
from collections.abc import Callable, Iterable
from functools import wraps

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import STRUCTURES, structure_for
from napari_vocaltract.animation.recording import usual_role
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.geometry.gaussian import NINE_IN_TEN
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

_ON_CURVE_MM = 5.0
_JAW = frozenset({"jaw", "chin", "lower_incisor"})


def once_a_model[T](work: Callable[[ShapeModel], T]) -> Callable[[ShapeModel], T]:
    """Keep a result for as long as its model lives. Models hold arrays, so cannot be hashed."""
    results: dict[int, T] = {}

    @wraps(work)
    def remembered(model: ShapeModel) -> T:
        if id(model) not in results:
            results[id(model)] = work(model)
            weakref.finalize(model, results.pop, id(model), None)
        return results[id(model)]

    return remembered


@once_a_model
def rows_of(model: ShapeModel) -> dict[str, NDArray[np.intp]]:
    """Return which of the model's points belong to each name."""
    return model.by_structure(np.arange(len(model.mean)))


@once_a_model
def carriers(model: ShapeModel) -> dict[str, str]:
    """Return the curve on which each labelled point lies, by its name or else by its place."""
    mean = model.shape()
    curves = {name: points for name, points in mean.items() if len(points) > 1}
    found = {}
    for point in model.labelled_points:
        structure, role = structure_for(point, 1), usual_role(point)
        if (named := structure.contour or role) in curves:
            found[point] = named
        elif role == "unknown" and point not in STRUCTURES and curves:
            gaps = {name: distances_to_curve(xy, mean[point])[0] for name, xy in curves.items()}
            if gaps[nearest := min(gaps, key=gaps.__getitem__)] < _ON_CURVE_MM:
                found[point] = nearest
    return found


def unobserved(model: ShapeModel, observed: Iterable[str]) -> frozenset[str]:
    """Return the moving structures of which these coils or curves see nothing."""
    seen = set(observed)
    seen |= {curve for point, curve in carriers(model).items() if point in seen}
    if seen & {"LI", "jaw", "lower_incisor"}:
        seen |= _JAW
    return frozenset(
        name
        for name, count in zip(model.names, model.counts, strict=True)
        if name not in seen and not structure_for(name, count).steady
    )


def band_mm(model: ShapeModel, covariance: Floats) -> Floats:
    """Return each point's 90% half-width across its curve, for a covariance of the first weights.

    A labelled point has no curve, and gets the mean over directions.
    """
    modes = model.modes[: len(covariance)]
    spread = np.einsum("kpi,kpj->pij", modes, np.tensordot(covariance, modes, axes=1))
    curves = model.shape().values()
    along = np.vstack([np.gradient(xy, axis=0) if len(xy) > 1 else 0 * xy for xy in curves])
    across = along[:, ::-1] * [1, -1]
    facing = across[:, :, None] * across[:, None, :] + 1e-12 * np.eye(2)
    variance = (spread * facing).sum(axis=(1, 2)) / np.trace(facing, axis1=1, axis2=2)
    return np.asarray(NINE_IN_TEN * np.sqrt(np.maximum(variance, 0)))
