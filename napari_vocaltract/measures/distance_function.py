"""The width of the tract from the glottis to the lips, at stations on its outer wall."""

from typing import NamedTuple

import numpy as np

from napari_vocaltract.geometry.rows import between
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.measures.constrictions import LIPS, WALLS, opening
from napari_vocaltract.measures.tract import Line, Tract, gaps_to, lengths_along

_STATIONS = {"pharynx_wall": 16, "velum": 8, "hard_palate": 16, "upper_lip": 4}
_INNER_POINTS = 100


class DistanceFunction(NamedTuple):
    walls: list[str]
    """The structure that each station lies on."""
    columns: dict[str, Floats]
    """Each is (frames, stations)."""


def has_distance_function(tract: Tract) -> bool:
    return tract.has("tongue") and any(map(tract.has, WALLS))


def distance_function(tract: Tract, include_inferred: bool = False) -> DistanceFunction:
    """Measure from each station to the nearest of tongue, epiglottis and lower lip."""
    pieces, frames = _stations(tract), max(map(len, tract.points.values()))
    outer = np.hstack([np.broadcast_to(line, (frames, line.shape[1])) for _, line in pieces])
    walls = [name for name, line in pieces for _ in range(line.shape[1])]
    inner = [
        _across(tract, name, outer)
        for name in ("tongue", "epiglottis", "lower_lip")
        if tract.has(name)
    ]
    nearest = np.argmin([each[0] for each in inner], axis=0)
    mm, feet, doubt, inferred, past_end = (
        np.choose(nearest, each) for each in zip(*inner, strict=True)
    )
    wall_doubt = np.column_stack([np.broadcast_to(tract.mean_doubt(w), frames) for w in walls])
    middle = (outer + feet) / 2
    columns = {
        "position_mm": lengths_along(middle),
        "distance_mm": np.where(past_end | (inferred & (not include_inferred)), np.nan, mm.clip(0)),
        "x_mm": middle.real,
        "y_mm": middle.imag,
        "doubt": np.hypot(doubt, wall_doubt),
    }
    return DistanceFunction(walls, columns)


def _across(tract: Tract, name: str, outer: Line) -> tuple[Floats, Line, Floats, Mask, Mask]:
    curve = tract.curve(name)
    mm, feet, share = gaps_to(curve.line(_INNER_POINTS)[:, ::-1], outer)
    index = np.column_stack([curve.index_at((1 - each) * curve.length) for each in share.T])
    # A station that is nearest to where the tongue's tracing stops faces nothing that was traced.
    past_end = ((share == 0) | (share == 1)) & (name == "tongue")
    return mm, feet, between(curve.doubt, index), between(curve.inferred, index) > 0.5, past_end


def _stations(tract: Tract) -> list[tuple[str, Line]]:
    """Return the outer wall in pieces from the glottis forward, without the way to the nose."""
    stations = []
    uvula = None
    if tract.has("velum"):
        velum = tract.curve("velum")
        line = velum.whole
        share = np.abs(line - line[:, :1]).argmax(axis=1) / (line.shape[1] - 1)
        oral = velum.line(_STATIONS["velum"], start=share * velum.length, stop=np.zeros(1))
        stations, uvula = [("velum", oral)], oral[:, :1]
    if tract.has("pharynx_wall"):
        wall = tract.curve("pharynx_wall")
        top = np.zeros(1) if uvula is None else gaps_to(wall.whole, uvula).share[:, 0] * wall.length
        stations.insert(0, ("pharynx_wall", wall.line(_STATIONS["pharynx_wall"], top)[:, ::-1]))
    if tract.has("hard_palate"):
        for stretch in reversed(tract.curve("hard_palate").stretches()):
            stations.append(("hard_palate", stretch.line(_STATIONS["hard_palate"])[:, ::-1]))
    if tract.has(*LIPS):
        line = tract.curve("upper_lip").line(_STATIONS["upper_lip"], opening(tract, *LIPS).place)
        stations.append(("upper_lip", line[:, ::-1]))
    return stations
