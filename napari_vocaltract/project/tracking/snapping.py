"""Snapping a whole table of rough curves to a scan."""

from dataclasses import replace

import numpy as np

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.choices import Facing, Modality, SnapMethod, require_choice
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.calibration import Calibration, checked_scale
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.scans import Scan
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.tracing.snap import snap_curve


def scale_and_modality(
    scan: Scan, mm_per_pixel: float | None, modality: Modality | None
) -> tuple[float, Modality]:
    """Return what is given or else what the scan says, and never a guess."""
    scale = scan.mm_per_pixel if mm_per_pixel is None else checked_scale(mm_per_pixel)
    if scale is None:
        raise FileError(scan.path, "does not say its scale; give --mm-per-pixel")
    if (modality := modality or scan.modality) is None:
        raise FileError(scan.path, "does not say what made it; give --modality mri or ultrasound")
    require_choice(modality, Modality, "modality")
    return scale, modality


def snap_contours(
    scan: Scan,
    rough: Contours,
    *,
    mm_per_pixel: float | None = None,
    modality: Modality | None = None,
    facing: Facing | None = None,
    method: SnapMethod = "guided",
    progress: Progress = unreported,
) -> Contours:
    """Attract every curve to its frame. Labelled points and incisors stay as they are.

    What is given overrides what the scan says. With a facing, the result has millimetres too, and
    the built-in structures run their usual way.
    """
    scale, modality = scale_and_modality(scan, mm_per_pixel, modality)
    facing = facing or scan.facing
    pixels: dict[int, dict[str, Floats]] = {frame: {} for frame in sorted(rough.pixels)}
    confidence: dict[int, dict[str, Floats]] = {frame: {} for frame in pixels}
    inferred: dict[int, dict[str, Floats]] = {frame: {} for frame in pixels}
    for frame in reporting(pixels, progress):
        picture = scan.frame(frame)
        for name, points in rough.pixels[frame].items():
            structure = structure_for(name, len(points))
            sure: Floats = np.ones(len(points))
            bridged: Floats = np.zeros(len(points))
            if structure.kind == "curve":
                found = snap_curve(
                    picture, points, mm_per_pixel=scale, modality=modality, structure=name,
                    method=method,
                )  # fmt: skip
                step = -1 if structure.runs_backwards(found.points, facing) else 1
                points, sure = found.points[::step], found.confidence[::step]
                bridged = found.inferred[::step] * 1.0
            pixels[frame][name], confidence[frame][name] = points, sure
            inferred[frame][name] = bridged
    times = rough.times if scan.times is None else {f: float(scan.times[f]) for f in pixels}
    snapped = replace(
        rough,
        pixels=pixels,
        millimetres={},
        confidence=confidence,
        errors={},
        inferred=inferred,
        times=times,
    )
    return snapped.calibrated(Calibration(scale, facing)) if facing else snapped
