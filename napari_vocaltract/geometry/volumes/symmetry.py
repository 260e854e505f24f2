"""The midsagittal plane, found as the plane in which a head is its own mirror image."""

import numpy as np
import scipy

from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slicing import (
    RIGHT,
    Grid,
    acquired_planes,
    centre_of,
    places_on,
    tilted,
)

_FEWEST_SLICES_TO_TILT = 8
_COARSE_SIZE = 64
_PROBES = 700
_DEPTHS = 4
_FURTHEST_MM = 60.0
_STARTS = 24
_LEVER_MM = 80.0
"""Tilts are measured as movements this far from the middle: about where the lips are."""
_MOST_TILT = np.cos(np.radians(30))
"""A head coil allows no more. Symmetry beyond it belongs to something other than a head."""

_UNRELATED = 1.0
_SYMMETRIC = 0.6
_CLEARLY_BETTER = 0.8
_NEGLIGIBLE = 0.01


def midsagittal_plane(voxels: Picture, grid: Grid) -> Plane:
    """Return the upright plane of best left-right symmetry.

    The middle slice is preferred to another slice, and any slice to a plane that needs
    interpolation, unless the other is clearly more symmetric.
    """
    slices = acquired_planes(grid)
    middle = slices[(len(slices) - 1) // 2]
    if len(slices) <= 3:
        return middle
    mirror = _Mirror(voxels, grid, middle)
    starts = slices[1 : -1 : -(-len(slices) // _STARTS)]
    best = min(starts, key=mirror.asymmetry)
    if len(slices) < _FEWEST_SLICES_TO_TILT:
        return mirror.preferring(middle, best)
    # An oblique grid says little about the head, which lies roughly straight in the scanner.
    straight = [tilted(start, RIGHT) for start in starts] if middle.normal[0] < 0.99 else []
    free = mirror.refined(min([best, *straight], key=mirror.asymmetry))
    if max(free.normal @ RIGHT, free.normal @ middle.normal) < _MOST_TILT:
        return mirror.preferring(middle, best)
    nearest = min(slices, key=lambda each: abs((each.origin - centre_of(free)) @ each.normal))
    on_grid = mirror.preferring(middle, nearest)
    if _gap(on_grid, free) < grid.voxel_mm[grid.slice_axis] / 4:
        return on_grid
    return mirror.preferring(on_grid, free)


class _Mirror:
    """Compares the two sides of planes, at a few places in a coarse copy of the volume."""

    def __init__(self, voxels: Picture, grid: Grid, middle: Plane) -> None:
        self._voxels, self._grid = _coarse(voxels, grid)
        self._middle = middle
        # A golden-ratio lattice covers the picture evenly and lines up with no voxel grid.
        numbers = np.arange(_PROBES) + 0.5
        self._rows = numbers / _PROBES * (middle.shape[0] - 1)
        self._columns = numbers * (np.sqrt(5) - 1) / 2 % 1 * (middle.shape[1] - 1)
        axis = grid.slice_axis
        spacing = self._grid.voxel_mm[axis]
        reach = min(_FURTHEST_MM / spacing, (self._grid.shape[axis] - 1) / 2.5)
        depths = np.unique(np.linspace(0, reach, _DEPTHS + 1).round().clip(1)) * spacing
        self._depths = np.concatenate([[0], depths, -depths])

    def asymmetry(self, plane: Plane) -> float:
        """Return how the sides differ from each other, over how they differ from the plane.

        This is 0 for mirror images, about 1 for unrelated sides and 2 on a ramp. Unlike a
        correlation, it does not favour planes near the edge, which compare only close pairs.
        """
        places = places_on(plane, self._rows, self._columns)
        indices = self._grid.indices(places + self._depths[:, None, None] * plane.normal)
        levels = scipy.ndimage.map_coordinates(self._voxels, indices, order=1, mode="nearest")
        right, left = np.split(levels[1:] - levels[0], 2)
        paired = np.logical_and(*np.split(self._grid.holds(indices, 0.25)[1:], 2))
        contrast = (right**2 + left**2)[paired].sum()
        if paired[0].mean() < 0.4 or contrast < 1e-6:
            return _UNRELATED
        return float(((right - left) ** 2)[paired].sum() / contrast)

    def preferring(self, plain: Plane, other: Plane) -> Plane:
        """Return `plain` unless symmetry gives a clear reason for `other`."""
        bar = min(_SYMMETRIC, _CLEARLY_BETTER * self.asymmetry(plain) - _NEGLIGIBLE)
        return other if self.asymmetry(other) < bar else plain

    def refined(self, start: Plane) -> Plane:
        """Return the most symmetric plane near `start`."""

        def moved(millimetres: Floats) -> Plane:
            lean = millimetres[1:] / _LEVER_MM @ np.array([start.across, start.down])
            return tilted(self._middle, start.normal + lean).shifted(offset + millimetres[0])

        offset = (centre_of(start) - centre_of(self._middle)) @ start.normal
        stride = 2 * self._grid.voxel_mm[self._grid.slice_axis]
        simplex = stride * np.vstack([np.zeros(3), np.eye(3)])
        found = scipy.optimize.minimize(
            lambda millimetres: self.asymmetry(moved(millimetres)),
            simplex[0],
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 0.1, "fatol": 1e-3, "maxfev": 150},
        )
        return moved(found.x)


def _gap(first: Plane, second: Plane) -> float:
    """Return how far apart two planes get within a head."""
    shift = abs((centre_of(second) - centre_of(first)) @ first.normal)
    return float(shift + _LEVER_MM * np.linalg.norm(first.normal - second.normal))


def _coarse(voxels: Picture, grid: Grid) -> tuple[Picture, Grid]:
    """Return a small, smooth copy from 0 to 1, the same in whatever order voxels are stored."""
    affine = grid.affine.copy()
    for axis, (step, size) in enumerate(zip(grid.steps, grid.shape, strict=True)):
        block = -(-size // _COARSE_SIZE)
        count = size // block
        backwards = step[np.abs(step).argmax()] < 0
        along = np.moveaxis(voxels, axis, 0)[:: -1 if backwards else 1]
        total = along[: count * block : block].astype(np.float32)
        for first in range(1, block):
            total += along[first : count * block : block]
        voxels = np.moveaxis(total, 0, axis)
        affine[:3, 3] += step * (size - 1 - (block - 1) / 2 if backwards else (block - 1) / 2)
        affine[:3, axis] *= -block if backwards else block
    low, high = np.percentile(voxels, [1, 99.5])
    # The root keeps bright fat beside a coil from outweighing the anatomy.
    levels = np.sqrt(np.clip((voxels - low) / (high - low or 1), 0, 1))
    blur = np.where(np.arange(3) == grid.slice_axis, 0, 0.7)
    return scipy.ndimage.gaussian_filter(levels, blur), Grid(affine, levels.shape)
