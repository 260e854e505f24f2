"""Fitting a stock tract to one speaker's seen tongues and palate."""

import numpy as np

from napari_vocaltract.animation.ultrasound.placing import (
    MOST_FRAMES,
    Evidence,
    Pose,
    find_pose,
    refined,
)
from napari_vocaltract.animation.ultrasound.sighting import Sighting, nearest_across
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.generic import loosened, roof_of, scaled, warped, with_usual_tongue
from napari_vocaltract.models.pca import ShapeModel

_SIZES = np.geomspace(0.65, 1.4, 13)
"""From a small child to a large man, as shares of the stock tract."""
_SIZE_SPREAD = 0.15
_SIZING_FRAMES = 20
_ROUNDS = 2
_STOCK_FRAMES = 2
"""The stock's mean tongue counts as this many of the speaker's."""
_STRAY_QUANTILE = 0.98


def personalised(stock: ShapeModel, evidence: Evidence) -> ShapeModel:
    """Return the stock tract, still upright, at the speaker's size and with their shape."""
    model, pose = _sized(loosened(stock), evidence)
    for _ in range(_ROUNDS):
        model = warped(model, *_roof_moves(model, evidence, pose.movement))
        pose = refined(model, evidence, pose.movement)
        usual = pose.weights.sum(axis=0) / (len(pose.weights) + _STOCK_FRAMES)
        model = with_usual_tongue(model, usual)
    return model


def _sized(model: ShapeModel, evidence: Evidence) -> tuple[ShapeModel, Pose]:
    movement = find_pose(model, evidence).movement
    fits = []
    for size in _SIZES:
        sized = scaled(model, size)
        pose = refined(sized, evidence, movement, _SIZING_FRAMES)
        fits.append((pose.cost + (np.log(size) / _SIZE_SPREAD) ** 2, sized, pose))
    return min(fits, key=lambda fit: fit[0])[1:]


def _roof_moves(model: ShapeModel, evidence: Evidence, movement: Rigid) -> tuple[Floats, Floats]:
    """Return places on the roof, and the moves that take it to the palate or clear of tongues."""
    roof = roof_of(model)
    assert roof is not None, "the stock tract has a palate"
    if evidence.palate is not None:
        palate = movement.apply(evidence.palate)
        *_, directions, heights = nearest_across(roof[None], palate[None])
        moves = directions[0] * heights[0, :, None]
        return palate - moves, moves
    tongues = Sighting.stacked(evidence.tongues, MOST_FRAMES).moved(movement).places
    roofs = np.broadcast_to(roof, (len(tongues), *roof.shape))
    *_, directions, heights = nearest_across(tongues, roofs)
    through = np.quantile(-heights, _STRAY_QUANTILE, axis=0).clip(0)
    return roof, directions.mean(axis=0) * through[:, None]
