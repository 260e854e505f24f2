"""Snap a rough open curve to the picture."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from napari_vocaltract.anatomy import Modality
from napari_vocaltract.geometry.curves import arc_lengths, spline_at
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.tracing.gvf import gradient, gradient_vector_flow
from napari_vocaltract.tracing.patch import Grid, grey_levels, resampled
from napari_vocaltract.tracing.snake import settle

SnapMethod = Literal["guided", "classic"]


@dataclass(frozen=True)
class Snapped:
    points: Floats
    pinned: Mask
    confidence: Floats


def _field(picture: Picture, mm_per_pixel: float, grid: Grid) -> tuple[Floats, Floats]:
    levels = grid.blur(resampled(grey_levels(picture), mm_per_pixel, grid), 1.0)
    edges = np.hypot(*gradient(levels))
    edges /= max(edges.max(), 1e-6)
    return edges, gradient_vector_flow(edges)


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
    pins = np.zeros(len(rough), bool) if pinned is None else pinned
    knots = arc_lengths(rough * mm_per_pixel)
    at = np.union1d(np.linspace(0, knots[-1], int(knots[-1] / 1.5) + 3), knots[pins])
    start, fixed = spline_at(rough * mm_per_pixel, at), np.isin(at, knots[pins])
    grid = Grid.around(start, 12, 1.0)
    edges, flow = _field(picture, mm_per_pixel, grid)
    held = fixed.copy()
    held[[0, -1]] = True
    points = settle(start, lambda at: 3 * grid.vectors(flow, at), held, tension=0.1, rigidity=2)
    pixels = points / mm_per_pixel
    pixels[fixed] = rough[pins]
    return Snapped(pixels, fixed, grid.sample(edges, points))


def force_field(
    picture: Picture,
    *,
    mm_per_pixel: float,
    modality: Modality,
    near: Floats | None = None,
    structure: str = "",
    spacing_mm: float,
) -> tuple[Floats, Floats]:
    corners = np.array([(0, 0), picture.shape[::-1]]) if near is None else near
    grid = Grid.around(corners * mm_per_pixel, 12, 1.0)
    cells = np.mgrid[: grid.shape[1] : spacing_mm, : grid.shape[0] : spacing_mm]
    places = grid.origin + cells.T
    vectors = grid.vectors(_field(picture, mm_per_pixel, grid)[1], places).reshape(-1, 2)
    return places.reshape(-1, 2) / mm_per_pixel, vectors / max(np.hypot(*vectors.T).max(), 1e-9)
