"""Fitting a stock tract to one speaker's seen tongues and palate."""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from napari_vocaltract.animation.ultrasound.placing import (
    MOST_FRAMES,
    Evidence,
    ProbePose,
    check_facing,
    check_size,
    refined,
    searched,
)
from napari_vocaltract.animation.ultrasound.sighting import Sighting, nearest_across
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.generic import loosened, roof_of, stretched, warped, with_usual_tongue
from napari_vocaltract.models.pca import ShapeModel

_USUAL = np.log([1.1, 1.0])
"""Real tracts are longer for their height than the stock one."""
_SIZES = (0.8, 1.0, 1.2)
_STEPS = (0.1, 0.06, 0.03)
_WAYS = np.array([(1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
_FLATNESS_SPREAD = 0.06
_SIZE_SPREAD = 0.15
_SIZING_FRAMES = 20
_ROUNDS = 2
_STOCK_FRAMES = 2
"""The stock's mean tongue counts as this many of the speaker's."""
_STRAY_QUANTILE = 0.98


class _Fit(NamedTuple):
    logs: Floats
    """The logarithms of its length and height, as shares of the stock tract's."""
    model: ShapeModel
    pose: ProbePose


def personalised(stock: ShapeModel, evidence: Evidence) -> ShapeModel:
    """Return the stock tract, still upright, at the speaker's size and with their shape."""
    check_size(stock, evidence)
    loose = loosened(stock)
    model, pose = _sized(loose, evidence)
    # Another person's tongue, with no palate to hold it, can fit about as well either way round.
    if evidence.palate is not None:
        check_facing(pose, _sized(loose, evidence.mirrored())[1])
    for _ in range(_ROUNDS):
        model = warped(model, *_roof_moves(model, evidence, pose.movement))
        pose = refined(model, evidence, pose.movement)
        usual = pose.weights.sum(axis=0) / (len(pose.weights) + _STOCK_FRAMES)
        model = with_usual_tongue(model, usual)
    return model


def _sized(model: ShapeModel, evidence: Evidence) -> tuple[ShapeModel, ProbePose]:
    """Search every tilt at a few sizes, and then close in on the best length and height."""

    def fit(logs: Floats, start: ProbePose | None = None) -> _Fit:
        sized = stretched(model, np.exp(logs))
        pose = (
            refined(sized, evidence, start.movement, _SIZING_FRAMES)
            if start
            else searched(sized, evidence, _SIZING_FRAMES)
        )
        size, flatness = (logs - _USUAL).mean(), -np.diff(logs - _USUAL)[0]
        oddness = (size / _SIZE_SPREAD) ** 2 + (flatness / _FLATNESS_SPREAD) ** 2
        return _Fit(logs, sized, replace(pose, cost=pose.cost + oddness))

    cost = attrgetter("pose.cost")
    best = min((fit(_USUAL + np.log(size)) for size in _SIZES), key=cost)
    for step in _STEPS:
        near = [fit(best.logs + step * way, best.pose) for way in _WAYS]
        best = min([best, *near], key=cost)
    return best.model, best.pose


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
    piece, share, directions, heights = nearest_across(tongues, roof[None])
    over = (piece + share > 0) & (piece + share < tongues.shape[1] - 1)
    through = np.quantile(-heights * over, _STRAY_QUANTILE, axis=0).clip(0)
    return roof, directions.mean(axis=0) * through[:, None]
