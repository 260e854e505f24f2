"""Scans whose voxels have a place in the scanner, and those that have none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slicing import Grid, Slicer, acquired_planes, offset_range
from napari_vocaltract.io.scans.guards import FARTHEST_MM, IMPOSSIBLE_GRID, check_size
from napari_vocaltract.io.scans.scan import Scan, mean_rate

_LEAST_SQUARENESS = 0.1


@dataclass(frozen=True)
class Source:
    """What a reader knows of a scan, with the means to read one frame's array."""

    path: Path
    files: tuple[Path, ...]
    name: str
    frames: int
    times: Floats | None
    read: Callable[[int], Picture]


class _SourcedScan(Scan):
    def __init__(self, source: Source) -> None:
        self._source = source
        self.path, self.files, self.name = source.path, source.files, source.name
        self.frames, self.times = source.frames, source.times
        self.fps = mean_rate(source.times)


class Unplaced(_SourcedScan):
    """Pictures from a medical format that does not say how they lie. Shown as stored."""

    def __init__(self, source: Source, shape: tuple[int, int], modality: Modality | None) -> None:
        super().__init__(source)
        check_size(source.path, shape, source.frames)
        self.shape, self.modality = shape, modality

    def _read(self, index: int) -> Picture:
        return self._source.read(index)


class Volume(_SourcedScan):
    """One plane through a volume, or through each volume of a series in time.

    A lone slice is a volume one voxel thick. If it is not sagittal, `facing` is None.
    """

    plane: Plane

    def __init__(self, source: Source, grid: Grid, plane: Plane) -> None:
        super().__init__(source)
        check_size(source.path, plane.shape)
        with blaming(source.path):
            self.mm_per_pixel = checked_scale(plane.mm_per_pixel)
        self._grid, self.plane, self.shape = grid, plane, plane.shape
        self.modality = "mri"
        if 1 not in grid.shape or np.abs(plane.normal).argmax() == 0:
            self.facing = "left" if plane.normal[0] > 0 else "right"

    @classmethod
    def open(cls, source: Source, grid: Grid, plane: Plane | None) -> Volume:
        """Return the volume at `plane`, or at the midsagittal plane of its first frame."""
        check_size(source.path, grid.shape, source.frames)
        if not (
            (np.abs(grid.affine) < FARTHEST_MM).all()
            and grid.voxel_mm.min() > 1 / FARTHEST_MM
            and abs(np.linalg.det(grid.steps)) > _LEAST_SQUARENESS * grid.voxel_mm.prod()
        ):
            raise FileError(source.path, IMPOSSIBLE_GRID)
        source = replace(source, read=lru_cache(maxsize=1)(source.read))
        volume = cls(source, grid, plane or acquired_planes(grid)[0])
        if plane or 1 in grid.shape:
            return volume
        # The search brings in SciPy's optimisers, which a stored plane does not need.
        from napari_vocaltract.geometry.volumes.symmetry import midsagittal_plane

        return volume.with_plane(midsagittal_plane(source.read(0), grid))

    @property
    def slice_spacing_mm(self) -> float:
        """The size of a voxel from left to right."""
        return float(self._grid.voxel_mm[self._grid.slice_axis])

    def with_plane(self, plane: Plane) -> Volume:
        """Return the same voxels cut at another plane."""
        return Volume(self._source, self._grid, plane)

    def offset_range(self, plane: Plane) -> tuple[float, float]:
        """Return the least and most that `plane.shifted` can go within the volume, in mm."""
        return offset_range(self._grid, plane)

    @cached_property
    def _slicer(self) -> Slicer:
        return Slicer(self._grid, self.plane)

    def _read(self, index: int) -> Picture:
        return self._slicer(self._source.read(index))
