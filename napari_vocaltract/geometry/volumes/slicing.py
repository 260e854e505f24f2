"""Upright planes through a grid of voxels, and the pictures on them."""

from dataclasses import dataclass

import numpy as np
import scipy

from napari_vocaltract.geometry.curves import unit
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.geometry.volumes.plane import Plane, Vector

RIGHT, FORWARD, UP = np.eye(3)

_KEPT_PITCH = np.cos(np.radians(5))
"""Columns this near the vertical are left alone, because turning a picture blurs it."""
_ON_GRID = 0.01
"""In voxels. Headers round their geometry, which must not cause interpolation."""


@dataclass(frozen=True)
class Grid:
    """Where the voxels of a three-dimensional array lie."""

    affine: Floats
    """The 4 x 4 matrix from array indices to scanner millimetres (right, forward, up)."""
    shape: tuple[int, ...]

    @property
    def steps(self) -> Floats:
        """One row an array axis: the move from a voxel to the next, in millimetres."""
        return self.affine[:3, :3].T

    @property
    def voxel_mm(self) -> Floats:
        return np.linalg.norm(self.steps, axis=1)

    @property
    def slice_axis(self) -> int:
        """The array axis that runs most nearly from ear to ear, or across a lone slice."""
        if 1 in self.shape:
            return self.shape.index(1)
        return int(np.abs(self.steps[:, 0] / self.voxel_mm).argmax())

    @property
    def centre(self) -> Floats:
        return self.affine[:3, 3] + (np.array(self.shape) - 1) / 2 @ self.steps

    def indices(self, places: Floats) -> Floats:
        """Return the fractional array indices (3, ...) of places (..., 3)."""
        return np.tensordot(np.linalg.inv(self.steps), places - self.affine[:3, 3], (0, -1))

    def holds(self, indices: Floats, margin: float) -> Mask:
        """Return which indices lie at most `margin` voxels beyond the outer voxels' centres."""
        within = [
            (along >= -margin) & (along <= size - 1 + margin)
            for along, size in zip(indices, self.shape, strict=True)
        ]
        return np.logical_and.reduce(within)


def acquired_planes(grid: Grid) -> list[Plane]:
    """Return the grid's own most nearly sagittal slices from left to right, upright.

    Pixels are as fine as the finer voxel side within a slice.
    """
    axis = grid.slice_axis
    sides = np.delete(grid.steps, axis, axis=0)
    sizes = np.delete(grid.voxel_mm, axis)
    normal, down = _upright(sides / sizes[:, None])
    across = np.cross(down, normal)
    mm_per_pixel = float(f"{sizes.min():.6g}")
    spans = sides * (np.delete(grid.shape, axis)[:, None] - 1)
    rows, columns = (
        int(np.abs(spans @ way).sum() / mm_per_pixel + _ON_GRID) + 1 for way in (down, across)
    )
    step = grid.steps[axis] * np.sign(grid.steps[axis] @ normal)
    numbers = np.arange(grid.shape[axis]) - (grid.shape[axis] - 1) / 2
    return [
        _centred(grid.centre + number * step, across, down, mm_per_pixel, (rows, columns))
        for number in numbers
    ]


def _upright(sides: Floats) -> tuple[Floats, Floats]:
    """Return the normal and downward direction of the slice spanned by two unit vectors.

    Coronal and axial slices come out as radiologists view them.
    """
    normal = unit(np.cross(*sides))
    kind = np.abs(normal).argmax()
    normal = normal * np.sign(normal @ (RIGHT, -FORWARD, UP)[kind])
    top = FORWARD if kind == 2 else UP
    down = unit(normal * (top @ normal) - top)
    nearest = sides[np.abs(sides @ down).argmax()]
    agreement = nearest @ down
    return normal, nearest * np.sign(agreement) if abs(agreement) > _KEPT_PITCH else down


def places_on(plane: Plane, rows: Floats, columns: Floats) -> Floats:
    """Return the scanner positions (..., 3) of picture coordinates."""
    moves = rows[..., None] * plane.down + columns[..., None] * plane.across
    return plane.origin + plane.mm_per_pixel * moves


def centre_of(plane: Plane) -> Floats:
    """Return the scanner position of the picture's middle."""
    row, column = (np.array(plane.shape)[:, None] - 1) / 2
    return places_on(plane, row, column)[0]


def tilted(plane: Plane, normal: Floats) -> Plane:
    """Return the upright plane with the same middle and pixels, and this normal."""
    across = unit(np.cross(normal, UP))
    down = np.cross(unit(normal), across)
    return _centred(centre_of(plane), across, down, plane.mm_per_pixel, plane.shape)


def offset_range(grid: Grid, plane: Plane) -> tuple[float, float]:
    """Return the shifts between which the plane's middle stays among the slices."""
    axis = grid.slice_axis
    here, further = (grid.indices(centre_of(each))[axis] for each in (plane, plane.shifted(1)))
    low, high = np.sort((np.array([0, grid.shape[axis] - 1]) - here) / (further - here)).round(4)
    return float(low) + 0.0, float(high) + 0.0  # Adding 0 turns -0 into 0.


class Slicer:
    """Cuts one plane's picture from any array on a grid. Beyond the voxels it is 0."""

    def __init__(self, grid: Grid, plane: Plane) -> None:
        self._grid, self._plane = grid, plane
        self._voxel_numbers = None
        if not plane.slab_mm:
            indices = self._indices(0.0)
            nearest = indices.round()
            if np.abs(indices - nearest).max() < _ON_GRID and grid.holds(nearest, 0).all():
                self._voxel_numbers = tuple(nearest.astype(np.int32))

    def __call__(self, voxels: Picture) -> Picture:
        if self._voxel_numbers is not None:
            return voxels[self._voxel_numbers].astype(np.float32)
        total, count = np.zeros((2, *self._plane.shape), np.float32)
        for offset in self._layers():
            indices = self._indices(offset)
            inside = self._grid.holds(indices, 0.5)
            total += inside * scipy.ndimage.map_coordinates(
                voxels, indices, np.float32, 1, "nearest"
            )
            count += inside
        return total / np.maximum(count, 1)

    def _layers(self) -> Floats:
        """Return the offsets of the layers of a slab, at most a voxel apart."""
        reach = float(self._grid.voxel_mm @ self._grid.shape)
        slab = min(self._plane.slab_mm, 2 * reach)
        count = max(1, int(np.ceil(slab / self._grid.voxel_mm[self._grid.slice_axis] - _ON_GRID)))
        return ((np.arange(count) + 0.5) / count - 0.5) * slab

    def _indices(self, offset: float) -> Floats:
        plane = self._plane.shifted(offset)
        corner = places_on(plane, np.array([0.0, 1, 0]), np.array([0.0, 0, 1]))
        start, below, beside = self._grid.indices(corner).T[..., None, None]
        rows, columns = np.ogrid[: plane.shape[0], : plane.shape[1]]
        return start + (below - start) * rows + (beside - start) * columns


def _centred(
    centre: Floats, across: Floats, down: Floats, mm_per_pixel: float, shape: tuple[int, int]
) -> Plane:
    origin = centre - mm_per_pixel * ((shape[0] - 1) * down + (shape[1] - 1) * across) / 2
    return Plane(_vector(origin), _vector(across), _vector(down), mm_per_pixel, shape)


def _vector(values: Floats) -> Vector:
    x, y, z = values.tolist()
    return x, y, z
