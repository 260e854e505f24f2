"""Snap a rough open curve to the picture, with a gradient-vector-flow snake.

Callers work in pixels. Everything behind these functions is in millimetres.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from napari_vocaltract.choices import Modality, SnapMethod, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.curves import arc_lengths, densify, nearest_on_polyline
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.tracing.boundaries import boundary_for, bright_side_odds
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.tracing.evidence import REACH_MM, Evidence
from napari_vocaltract.tracing.gvf import gradient, gradient_vector_flow
from napari_vocaltract.tracing.overlays import without_overlays
from napari_vocaltract.tracing.patch import Grid, grey_levels, resampled
from napari_vocaltract.tracing.search import Route, find_route
from napari_vocaltract.tracing.snake import Elasticity, settle

LONGEST_MM = 1000.0
_SHORTEST_MM = 2.0
_SPACING_MM = 1.5
_CLOSE_TRACING_MM = 3.0
_STEPS = 12
_CLASSIC_CELL_MM = 0.75
_CLASSIC_BLUR_MM = 0.7
_MOST_CELLS_A_SIDE = 512
_FULL_EDGE = 0.3
_SEEN_SUPPORT = 0.3
_UNGUIDED_ERROR_MM = 2.2
# The error at a spread of 1 mm, its power, and its log factor with no edge: fitted to tracings.
_DOUBT = {"mri": (0.89, 0.32, 0.42), "ultrasound": (0.51, 0.85, 0.04)}
_LEAST_SPREAD_MM = 0.2
_CLASSIC = Elasticity(tension=0.1, rigidity=5.0)
_GUIDED = Elasticity(tension=4.0, rigidity=40.0, anchoring=0.06, relaxed=True)


@dataclass(frozen=True)
class Snapped:
    points: Floats
    """(n, 2) x, y in pixels, about 1.5 mm apart, in the direction given."""
    pinned: Mask
    """True at the given pinned points, which are unmoved and in order."""
    confidence: Floats
    """From 0 to 1. `error_of` turns it into the expected error in millimetres."""
    inferred: Mask
    """True where no edge supports a point, which is bridged through shadow or contact."""


@dataclass(frozen=True)
class _Field:
    """An edge map and its gradient vector flow."""

    grid: Grid
    edges: Floats
    flow: Floats

    @classmethod
    def of(cls, grid: Grid, edges: Floats) -> _Field:
        return cls(grid, edges, gradient_vector_flow(edges, tolerance=0.01) / grid.step)

    def force(self, places: Floats) -> Floats:
        return self.grid.vectors(self.flow, places)

    def support(self, places: Floats) -> Floats:
        """Return how fully an edge lies at each place, from 0 to 1."""
        return np.minimum(self.grid.sample(self.edges, places) / _FULL_EDGE, 1)

    def direction(self, places: Floats) -> Floats:
        """Return the flow at nearly unit length, fading only where it almost vanishes."""
        force = self.force(places)
        faint = max(0.1 * np.abs(self.flow).max(), 1e-6)
        return force / (np.linalg.norm(force, axis=-1, keepdims=True) + faint)


def snap_curve(
    picture: Picture,
    rough: Floats,
    *,
    mm_per_pixel: float,
    modality: Modality,
    structure: str = "",
    pinned: Mask | None = None,
    method: SnapMethod = "guided",
) -> Snapped:
    """Attract the spline through `rough`, (n, 2) x, y in pixels, to the boundary that it means.

    "classic" is Xu and Prince's snake on the unsigned edge map, started from the stroke, with
    fixed ends. "guided" first searches for the boundary that suits the modality and structure,
    and gives the snake that start and only that boundary's edges.
    """
    require_choice(modality, Modality, "modality")
    require_choice(method, SnapMethod, "method")
    rough = np.asarray(rough, float)
    pins = np.zeros(len(rough), bool) if pinned is None else np.asarray(pinned, bool)
    clicks = in_millimetres(rough, checked_scale(mm_per_pixel))
    if arc_lengths(clicks)[-1] < _SHORTEST_MM:
        errors = np.full(len(rough), _UNGUIDED_ERROR_MM)
        return Snapped(rough.copy(), pins.copy(), confidence_of(errors), np.ones(len(rough), bool))
    levels = grey_levels(picture)
    points, fixed = _evenly_spaced(clicks, pins)
    if method == "classic":
        field = _classic_field(levels, mm_per_pixel, Grid.around(points, 15, _CLASSIC_CELL_MM))
        if field.edges.any():
            held = np.r_[True, fixed[1:-1], True]
            points = settle(points, lambda at: field.direction(at) / 2, held, _CLASSIC)
        errors = np.full(len(points), _UNGUIDED_ERROR_MM)
    else:
        lengths = arc_lengths(points)
        pin_fractions = lengths[fixed] / lengths[-1]
        route, field = _guide(levels, points, mm_per_pixel, modality, structure, pin_fractions)
        # A close tracing that the picture bears out stays, or each snap would move it a little.
        traced = len(clicks) * _CLOSE_TRACING_MM > lengths[-1] and route.confirms_stroke
        if field.edges.any() and not traced:
            start, fixed = _evenly_spaced(*_with_pins(route.points, clicks[pins], pin_fractions))
            points = settle(start, field.force, fixed, _GUIDED)
        spread = route.spread[np.rint(nearest_on_polyline(route.points, points)[1]).astype(int)]
        scale, power, blindness = _DOUBT[modality]
        errors = scale * (spread + _LEAST_SPREAD_MM) ** power
        errors *= np.exp(blindness * (1 - field.support(points)))
    pixels = points / mm_per_pixel
    pixels[fixed] = rough[pins]
    return Snapped(pixels, fixed, confidence_of(errors), field.support(points) < _SEEN_SUPPORT)


def force_field(
    picture: Picture,
    *,
    mm_per_pixel: float,
    modality: Modality,
    near: Floats | None = None,
    structure: str = "",
    spacing_mm: float,
) -> tuple[Floats, Floats]:
    """Return the places (m, 2) in pixels and the vectors (m, 2), at most 1 long, of arrows.

    They show the guided snake's field `near` a curve, or else the whole picture's classic field.
    """
    checked_scale(mm_per_pixel)
    levels = grey_levels(picture)
    corners = np.array([(1, 1), levels.shape[::-1]]) * mm_per_pixel - mm_per_pixel
    clicks = None if near is None else in_millimetres(np.asarray(near, float), mm_per_pixel)
    if clicks is None or arc_lengths(clicks)[-1] < _SHORTEST_MM:
        cell = max(_CLASSIC_CELL_MM, corners.max() / _MOST_CELLS_A_SIDE)
        field = _classic_field(levels, mm_per_pixel, Grid.around(corners, 2 * cell, cell))
        places = Grid.around(corners, 0, spacing_mm).places()
        shown = np.ones(places.shape[:2], bool)
    else:
        stroke, _ = _evenly_spaced(clicks, np.zeros(len(clicks), bool))
        _, field = _guide(levels, stroke, mm_per_pixel, modality, structure, np.empty(0))
        places = Grid.around(stroke, REACH_MM, spacing_mm).places()
        nearest = nearest_on_polyline(stroke, places.reshape(-1, 2))[0].reshape(places.shape)
        shown = np.linalg.norm(places - nearest, axis=2) <= REACH_MM
    shown &= ((places >= corners[0]) & (places <= corners[1])).all(axis=2)
    return places[shown] / mm_per_pixel, field.direction(places)[shown]


def in_millimetres(points: Floats, mm_per_pixel: float) -> Floats:
    """Return a curve in millimetres, refusing one that cannot be a tracing."""
    if len(points) < 2 or not np.isfinite(points).all():
        raise VocalTractError("a curve to snap needs at least 2 points, each with an x and a y")
    clicks = points * mm_per_pixel
    if (length := arc_lengths(clicks)[-1]) > LONGEST_MM:
        raise VocalTractError(
            f"the curve is {length:.0f} mm long and the limit is {LONGEST_MM:.0f}; check the scale"
        )
    return clicks


def _classic_field(levels: Floats, mm_per_pixel: float, grid: Grid) -> _Field:
    edges = np.hypot(*gradient(grid.blur(resampled(levels, mm_per_pixel, grid), _CLASSIC_BLUR_MM)))
    return _Field.of(grid, edges / edges.max() if edges.max() > 1e-5 else np.zeros_like(edges))


def _guide(
    levels: Floats,
    stroke: Floats,
    mm_per_pixel: float,
    modality: Modality,
    structure: str,
    pin_fractions: Floats,
) -> tuple[Route, _Field]:
    """Find the boundary that the stroke means, and the field of that boundary alone."""
    boundary = boundary_for(modality, structure)
    if modality == "ultrasound":
        levels = without_overlays(levels, mm_per_pixel)
    evidence = Evidence.near(stroke, levels, mm_per_pixel, boundary.look)
    side_odds = bright_side_odds(stroke, modality, structure)
    route = find_route(stroke, evidence, boundary.course, side_odds, pin_fractions)
    return route, _Field.of(evidence.grid, evidence.edge_map(route.points, route.side))


def _with_pins(line: Floats, pins: Floats, fractions: Floats) -> tuple[Floats, Mask]:
    """Put pins at their fractions along `line`, in place of the points that are next to them."""
    stations, wanted = np.arange(len(line)), fractions * (len(line) - 1)
    gaps = np.abs(stations[:, None] - wanted).min(axis=1, initial=np.inf)
    kept = gaps > 0.5
    kept[[0, -1]] = gaps[[0, -1]] > 1e-6
    order = np.argsort(np.r_[stations[kept], wanted], kind="stable")
    return np.vstack([line[kept], pins])[order], order >= kept.sum()


def _evenly_spaced(points: Floats, pinned: Mask) -> tuple[Floats, Mask]:
    """Resample a spline evenly between its ends and pins, and say where the pins now are."""
    dense = densify(points, _STEPS)
    lengths = arc_lengths(dense)
    stops = np.flatnonzero(np.r_[True, pinned[1:-1], True])
    wanted, fixed = [0.0], [pinned[0]]
    for first, last in pairwise(stops):
        span = lengths[[first * _STEPS, last * _STEPS]]
        pieces = max(1, round((span[1] - span[0]) / _SPACING_MM))
        wanted.extend(np.linspace(span[0], span[1], pieces + 1)[1:])
        fixed.extend([False] * (pieces - 1) + [pinned[last]])
    return np.column_stack([np.interp(wanted, lengths, axis) for axis in dense.T]), np.array(fixed)
