"""Cutting a volume where the user asks."""

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.volumes.slice_choice import Slice
from napari_vocaltract.io.scans import Scan, Volume


def offset_limits(scan: Scan) -> tuple[float, float]:
    """Return how far, in millimetres, a slice can lie from the one that the scan shows."""
    return scan.offset_range(scan.plane) if isinstance(scan, Volume) else (0.0, 0.0)


def cut_slice(scan: Scan, wanted: Slice) -> Volume:
    """Return another slice of a volume that was opened at its midsagittal plane."""
    if not isinstance(scan, Volume):
        raise FileError(scan.path, "is not a volume, so it has no other slice")
    low, high = offset_limits(scan)
    if not low - 0.01 <= wanted.offset_mm <= high + 0.01:
        raise FileError(scan.path, f"has slices only from {low:.1f} to {high:.1f} mm")
    return scan.with_plane(wanted.of(scan.plane))
