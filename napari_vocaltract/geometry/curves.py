"""Open curves: natural cubic splines through points, parameterised by chord length."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.nearest import nearest_on_polylines
from napari_vocaltract.geometry.rows import runs_of
from napari_vocaltract.geometry.splines import SAME_POINT, Splines
from napari_vocaltract.geometry.types import Floats, Mask

_DENSE_STEPS = 12
_CURVES_A_BATCH = 256


def arc_lengths(points: Floats) -> Floats:
    """Return the distance along polylines (..., points, axes) from the start to each point."""
    steps = reduce(np.hypot, np.diff(points, axis=-2).T).T
    return np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(axis=-1)], axis=-1)


def unit(vectors: Floats) -> Floats:
    """Return (..., axes) at a length of one. A vector of no length stays zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], SAME_POINT)


def densify(points: Floats, steps: int = _DENSE_STEPS) -> Floats:
    """Return the spline as a polyline of `steps` pieces between neighbouring points."""
    indices = np.arange((len(points) - 1) * steps + 1) / steps
    positions = np.interp(indices, np.arange(len(points)), arc_lengths(points))
    return Splines([points]).at(positions[None])[0]


def at_fractions(points: Floats, fractions: Floats) -> Floats:
    """Return the places that lie the given fractions of the way along the spline."""
    return Splines([points]).at_fractions(fractions, _fineness(len(points)))[0]


def resample(points: Floats, count: int) -> Floats:
    """Return `count` points evenly spaced along the spline, both ends included."""
    return resample_all([points], count)[0]


def resample_all(curves: Sequence[Floats], count: int) -> Floats:
    """Resample many curves, giving (curves, count, 2)."""
    batches = (curves[at : at + _CURVES_A_BATCH] for at in range(0, len(curves), _CURVES_A_BATCH))
    even = np.linspace(0, 1, count)
    return np.concatenate(
        [Splines(b).at_fractions(even, _fineness(max(map(len, b)))) for b in batches]
    )


def _fineness(points: int) -> int:
    return max(200, 4 * points)


def unbroken(points: Floats) -> list[Floats]:
    """Return the stretches of two or more points between a line's NaN."""
    known = np.asarray(~np.isnan(points).any(axis=1))
    return [points[run] for run in runs_of(known, shortest=2)]


def tangents(points: Floats) -> Floats:
    """Return the unit direction at each point of (..., points, axes)."""
    return unit(np.gradient(points, axis=-2))


def normals(points: Floats) -> Floats:
    """Return the unit normal at each point: the tangent turned from +x towards +y."""
    return tangents(points)[..., ::-1] * [-1, 1]


def enclosed_area(points: Floats) -> Floats:
    """Return the area between (..., points, 2) and its chord, positive if it turns from x to y."""
    x, y = np.moveaxis(points - points[..., :1, :], -1, 0)
    return (np.vecdot(x[..., :-1], y[..., 1:]) - np.vecdot(y[..., :-1], x[..., 1:])) / 2


def one_way(curves: Floats) -> Floats:
    """Return evenly spaced (curves, points, 2), all running as most of them do."""
    backwards = np.tensordot(curves - curves[:, ::-1], curves[0] - curves[0].mean(axis=0)) < 0
    return np.where((backwards ^ (backwards.mean() > 0.5))[:, None, None], curves[:, ::-1], curves)


def band_edges(points: Floats, half_widths: Floats) -> tuple[Floats, Floats]:
    """Return the two curves that lie this far to either side of each point."""
    reach = normals(points) * half_widths[:, None]
    return points - reach, points + reach


def nearest_on_polyline(line: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Return each place's nearest point on `line`, and that point's fractional index."""
    if len(line) == 1:
        return np.repeat(line, len(places), axis=0), np.zeros(len(places))
    found = nearest_on_polylines(line[None], places[None])
    return found.points[0], found.piece[0] + found.share[0]


def nearest_on_curve(points: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Return each place's nearest point on the spline, and its fractional index in `points`."""
    nearest, index = nearest_on_polyline(densify(points), places)
    return nearest, index / _DENSE_STEPS


def fractions_along(points: Floats, places: Floats) -> Floats:
    """Return how far along the spline, from 0 to 1, each place's nearest point lies."""
    dense = densify(points)
    lengths = arc_lengths(dense)
    index = nearest_on_polyline(dense, places)[1]
    return np.interp(index, np.arange(len(dense)), lengths) / max(lengths[-1], SAME_POINT)


def distances_to_curve(points: Floats, places: Floats) -> Floats:
    """Return each place's distance from the spline through `points`."""
    return np.hypot(*(nearest_on_curve(points, places)[0] - places).T)


def mean_sum_of_distances(first: Floats, second: Floats) -> float:
    """Return the mean gap from each curve to the other (Li, Kambhamettu and Stone 2005)."""
    there = distances_to_curve(second, resample(first, 100))
    back = distances_to_curve(first, resample(second, 100))
    return float(there.mean() + back.mean()) / 2


def choose_handles(line: Floats, keep: Mask, tolerance: float) -> NDArray[np.intp]:
    """Return the indices of few points whose spline stays within `tolerance` of a dense line.

    The ends and the points marked in `keep` are always among them.
    """
    chosen = keep.copy()
    chosen[[0, len(line) // 2, -1]] = True
    while (gaps := distances_to_curve(line[chosen], line) * ~chosen).max() > tolerance:
        chosen[gaps.argmax()] = True
    return np.flatnonzero(chosen)
