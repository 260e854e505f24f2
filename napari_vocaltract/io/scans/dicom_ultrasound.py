"""DICOM ultrasound: a cine loop or a still in one file."""

import math

import numpy as np
from pydicom import Dataset

from napari_vocaltract.geometry.calibration import SCALE_LIMITS
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.scans.dicom_files import attributes_of
from napari_vocaltract.io.scans.dicom_series import Series
from napari_vocaltract.io.scans.guards import decoding_quietly
from napari_vocaltract.io.scans.scan import Scan
from napari_vocaltract.io.scans.volume import Source, Unplaced

_TWO_DIMENSIONAL = 1
_CENTIMETRES = 3


def open_ultrasound(series: Series) -> Scan:
    """Open the pictures as stored.

    A region's reference pixel is on the probe's face, not at the apex, so it gives no origin.
    """
    slices, file = series.slices, series.path
    with decoding_quietly(file, "DICOM"):
        data = attributes_of(file)
        times, (scale, doubt) = _times(data, len(slices)), _scale(data)
    source = Source(file, (file,), series.name, len(slices), times, lambda at: slices[at].read())
    scan = Unplaced(source, slices[0].header.shape, "ultrasound")
    scan.mm_per_pixel = scale
    if doubt:
        scan.notes = (f"The scale is not known: {doubt}.",)
    return scan


def _times(data: Dataset, frames: int) -> Floats | None:
    """The display rates that a file may also hold are for playing, and are not used."""
    steps = np.array(data.get("FrameTimeVector") or [], float, ndmin=1)[1:]
    if len(steps) != frames - 1:
        steps = np.full(frames - 1, float(data.get("FrameTime") or 0))
    if frames == 1 or not (np.isfinite(steps) & (steps > 0)).all():
        return None
    return np.cumsum([0, *steps]) / 1000


def _scale(data: Dataset) -> tuple[float | None, str | None]:
    """Return the millimetres a pixel, or else why the file's own figure cannot be used."""
    regions = [
        region
        for region in data.get("SequenceOfUltrasoundRegions") or ()
        if region.get("RegionSpatialFormat") == _TWO_DIMENSIONAL
        and region.get("PhysicalUnitsXDirection") == _CENTIMETRES
    ]
    if not regions:
        return None, None
    if any(
        (region.get("RegionLocationMaxX1") or 0) > data.Columns
        or (region.get("RegionLocationMaxY1") or 0) > data.Rows
        for region in regions
    ):
        return None, "the picture was resized or cropped after the scanner measured it"
    sizes = [
        10 * abs(region.get(keyword) or 0)
        for region in regions
        for keyword in ("PhysicalDeltaX", "PhysicalDeltaY")
    ]
    if not all(SCALE_LIMITS[0] <= size <= SCALE_LIMITS[1] for size in sizes):
        return None, "the file gives an impossible pixel size"
    if not math.isclose(min(sizes), max(sizes), rel_tol=0.005):
        return None, "the pixels are not square, or parts of the picture differ in scale"
    return sizes[0], None
