"""Reshaping a stock tract for a speaker who has no scans."""

from dataclasses import replace

import numpy as np
import scipy

from napari_vocaltract.geometry.curves import arc_lengths, normals
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

_FREEDOM_MM = 2.0
_FREEDOM_REACH_MM = 14.0
_FREE_MODES = 12
_STOCK_MODES = 12
_WARP_REACH_MM = 20.0
_WARP_RIDGE = 0.05


def roof_of(model: ShapeModel) -> Floats | None:
    """Return the mean hard palate and the front of the velum's underside, from front to back."""
    shape = model.shape()
    if len(palate := shape.get("hard_palate", np.zeros(0))) < 2:
        return None
    palate = palate if palate[0, 0] > palate[-1, 0] else palate[::-1]
    velum = shape.get("velum", np.zeros((0, 2)))[1:]
    velum = velum[: len(velum) // 4]
    is_behind = velum[:, 0] < palate[-1, 0]
    behind = velum[is_behind]
    return np.vstack([palate, behind])


def loosened(model: ShapeModel) -> ShapeModel:
    """Return a generic model of the curves alone, whose tongue can bend in any smooth way."""
    curves = {name: points for name, points in model.shape().items() if len(points) > 1}
    owners = np.repeat(model.names, model.counts)
    kept = np.isin(owners, list(curves))
    modes = model.modes[:_STOCK_MODES, kept]
    along = arc_lengths(curves["tongue"])[:, None]
    powers, bends = np.linalg.eigh(_nearness(along, along, _FREEDOM_REACH_MM))
    bends = _FREEDOM_MM * (bends[:, -_FREE_MODES:] * np.sqrt(powers[-_FREE_MODES:])).T
    free = np.zeros((_FREE_MODES, *modes.shape[1:]))
    free[:, owners[kept] == "tongue"] = bends[..., None] * normals(curves["tongue"])
    counts = tuple(map(len, curves.values()))
    return _generic(tuple(curves), counts, model.mean[kept], np.vstack([modes, free]), model.shapes)


def stretched(model: ShapeModel, factors: Floats) -> ShapeModel:
    """Enlarge a model along x and y about the middle of its tongue, which so stays where it is."""
    centre = model.shape()["tongue"].mean(axis=0)
    mean = centre + factors * (model.mean - centre)
    return _generic(model.names, model.counts, mean, factors * model.modes, model.shapes)


def warped(model: ShapeModel, places: Floats, moves: Floats) -> ShapeModel:
    """Bend the plane smoothly so that these places move so, taking all that is near along."""
    among = _nearness(places, places, _WARP_REACH_MM) + _WARP_RIDGE * np.eye(len(places))
    field = _nearness(model.mean, places, _WARP_REACH_MM) @ np.linalg.solve(among, moves)
    return replace(model, mean=model.mean + field)


def with_usual_tongue(model: ShapeModel, weights: Floats) -> ShapeModel:
    """Make the tongue and epiglottis of these weights the mean ones, and leave the rest alone."""
    is_tongue = np.isin(np.repeat(model.names, model.counts), ["tongue", "epiglottis"])[:, None]
    return replace(model, mean=np.where(is_tongue, model.points(weights), model.mean))


def _generic(
    names: tuple[str, ...], counts: tuple[int, ...], mean: Floats, modes: Floats, shapes: int
) -> ShapeModel:
    """Return the model whose principal components vary as these modes do together."""
    _, spreads, axes = np.linalg.svd(modes.reshape(len(modes), -1), full_matrices=False)
    components, total = axes.reshape(modes.shape), float(spreads @ spreads)
    return ShapeModel(names, counts, mean, components, spreads**2, total, shapes, generic=True)


def _nearness(first: Floats, second: Floats, reach: float) -> Floats:
    return np.asarray(
        np.exp(-scipy.spatial.distance.cdist(first, second, "sqeuclidean") / (2 * reach**2))
    )
