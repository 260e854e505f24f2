"""Where structures touch, and keeping them from passing through each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.model_parts import carriers, once_a_model, rows_of
from napari_vocaltract.geometry.curves import arc_lengths, nearest_on_polyline
from napari_vocaltract.geometry.types import Floats, Mask, Shape
from napari_vocaltract.models.pca import ShapeModel

CONTACT_MM = 1.0
"""Curves this close are touching: tracings of a closure seldom meet exactly."""

# What yields, to what, and by what share of the overlap. The lips meet halfway.
_YIELDING = (
    ("velum", "pharynx_wall", 1.0),
    ("upper_lip", "lower_lip", 0.5),
    ("lower_lip", "upper_lip", 1.0),
    ("tongue", "hard_palate", 1.0),
    ("tongue", "velum", 1.0),
    ("tongue", "pharynx_wall", 1.0),
)
_PLACES_OF_ARTICULATION = {
    "tongue": ("upper_incisor", "hard_palate", "velum", "pharynx_wall"),
    "lower_lip": ("upper_lip", "upper_incisor"),
}
_DENT_MM = 5.0
_CLEARANCE_MM = 0.02
_MOST_ROUNDS = 20
_SAMPLES_A_BLOCK = 1024


@dataclass(frozen=True)
class _Press:
    """One curve yielding to another, always in the same direction."""

    soft: NDArray[np.intp]
    wall: NDArray[np.intp]
    axes: Floats
    """As columns: along the wall, and into it."""
    moved: NDArray[np.intp]
    """The soft curve's points, and the labelled points that ride on it."""
    dents: Floats
    """(soft, moved): how far each point sinks for a millimetre of overlap at another."""

    def apply(self, points: Floats) -> Mask:
        """Dent shapes (samples, points, 2) in place, and return which of them overlapped."""
        soft, wall = points[:, self.soft] @ self.axes, points[:, self.wall] @ self.axes
        depths = np.zeros(soft.shape[:2])
        sample, point, _, height = _heights_over(soft, wall)
        np.maximum.at(depths, (sample, point), height + _CLEARANCE_MM)
        # A corner of the wall, such as the uvula, can poke in between two points. It presses
        # both, and their neighbours in part, so that nothing jumps as it slides along.
        sample, _, place, height = _heights_over(wall, soft)
        pokes = height < _CLEARANCE_MM
        if pokes.any():
            steps_away = np.arange(len(self.soft)) - place[pokes, None]
            shares = (2 - abs(steps_away)).clip(0, 1)
            np.maximum.at(depths, sample[pokes], shares * (_CLEARANCE_MM - height[pokes, None]))
        through: Mask = depths.max(axis=1) > _CLEARANCE_MM / 2
        if through.any():
            sinking = (depths[through, :, None] * self.dents).max(axis=1)
            points[np.ix_(through, self.moved)] -= sinking[..., None] * self.axes[:, 1]
        return through


def kept_apart(model: ShapeModel, points: Floats) -> Floats:
    """Return a model's shapes (samples, points, 2) with soft structures dented where they overlap.

    Shapes without an overlap come back unchanged.
    """
    points, presses = points.copy(), _presses(model)
    for start in range(0, len(points), _SAMPLES_A_BLOCK):
        active = np.arange(start, min(start + _SAMPLES_A_BLOCK, len(points)))
        # Leaving one wall can mean entering the next.
        for _ in range(_MOST_ROUNDS):
            block, dented = points[active], np.zeros(len(active), bool)
            for press in presses:
                dented |= press.apply(block)
            points[active] = block
            if not len(active := active[dented]):
                break
    return points


def touching(shape: Shape) -> dict[str, Mask]:
    """Return which points of the tongue and the lower lip touch a place of articulation."""
    found = {}
    for name, walls in _PLACES_OF_ARTICULATION.items():
        if name in shape:
            points = shape[name]
            found[name] = np.zeros(len(points), bool)
            for wall in shape.keys() & walls:
                gaps = nearest_on_polyline(shape[wall], points)[0] - points
                found[name] |= np.hypot(*gaps.T) < CONTACT_MM
    return found


def _heights_over(
    points: Floats, lines: Floats
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats, Floats]:
    """Return sample, point, fractional index in the line, and height, wherever they line up."""
    beyond = points[:, :, None, 0] > lines[:, None, :, 0]
    sample, point, piece = np.nonzero(beyond[..., 1:] != beyond[..., :-1])
    start = lines[sample, piece]
    step, offset = lines[sample, piece + 1] - start, points[sample, point] - start
    share = offset[:, 0] / step[:, 0]
    return sample, point, piece + share, offset[:, 1] - share * step[:, 1]


@once_a_model
def _presses(model: ShapeModel) -> list[_Press]:
    return [_press(model, *pair) for pair in _YIELDING if model.curves.issuperset(pair[:2])]


def _press(model: ShapeModel, soft: str, wall: str, share: float) -> _Press:
    rows, mean = rows_of(model), model.shape()
    centre = mean[wall].mean(axis=0)
    into = centre - mean[soft].mean(axis=0)
    if not wall.endswith("_lip"):  # Lips are round, and other walls are met square on.
        normal = np.linalg.svd(mean[wall] - centre)[2][1]
        into = normal * np.sign(normal @ into)
    angle = np.arctan2(into[1], into[0])
    axes = np.array([[-np.sin(angle), np.cos(angle)], [np.cos(angle), np.sin(angle)]])
    riders = [rows[point] for point, curve in carriers(model).items() if curve == soft]
    moved = np.concatenate([rows[soft], *riders])
    along = arc_lengths(mean[soft])
    seats = nearest_on_polyline(mean[soft], model.mean[moved])[1]
    apart = along[:, None] - np.interp(seats, np.arange(len(along)), along)
    return _Press(
        rows[soft], rows[wall], axes, moved, share * np.exp(-((apart / _DENT_MM) ** 2) / 2)
    )
