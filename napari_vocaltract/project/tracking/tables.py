"""Tracking a scan from a table of traced frames."""

from collections import defaultdict

import numpy as np

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Floats, Shapes
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.scans import Scan, fingerprint
from napari_vocaltract.models.correspondence import describe_structures
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.scan_entry import Source
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.tracing import check_on_picture
from napari_vocaltract.project.tracking.chunks import (
    MOST_KEYS,
    Job,
    KeyFrame,
    choose_keys,
    chunks_of,
    run_jobs,
)
from napari_vocaltract.project.tracking.snapping import scale_and_modality
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.tracing.track import suggest_frames

MOST_COMPARED = 200


def track(
    scan: Scan,
    keys: Contours,
    *,
    mm_per_pixel: float | None = None,
    modality: Modality | None = None,
    facing: Facing | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unreported,
) -> Contours:
    """Trace every frame from those in `keys`, whose own points are kept as they are.

    Curves in `keys` that were themselves tracked are tracked afresh.
    What is given overrides what the scan says. With a facing, the result has millimetres too.
    """
    facing = facing or scan.facing
    job, by_hand = tracking_job(scan, keys, mm_per_pixel, modality, facing)
    pixels: dict[int, dict[str, Floats]] = defaultdict(dict)
    errors: dict[int, dict[str, Floats]] = defaultdict(dict)
    inferred: dict[int, dict[str, Floats]] = defaultdict(dict)
    for _, chunk, found in run_jobs([job], workers, scheduler):
        progress(chunk.frames.stop, scan.frames)
        for name, points in found.points.items():
            for frame, *values in zip(
                chunk.frames, points, found.error_mm[name], found.inferred[name], strict=True
            ):
                pixels[frame][name], errors[frame][name], inferred[frame][name] = values
    for frame, shape in by_hand.items():
        for name, points in shape.items():
            pixels[frame][name] = points
            errors[frame][name] = inferred[frame][name] = np.zeros(len(points))
    tracked = Contours(
        dict(pixels),
        confidence={
            f: {n: confidence_of(e) for n, e in each.items()} for f, each in errors.items()
        },
        times={} if scan.times is None else dict(enumerate(scan.times.tolist())),
        pictures=dict(enumerate(scan.frame_names or ())),
        errors=dict(errors),
        inferred=dict(inferred),
    )
    return tracked.calibrated(Calibration(job.mm_per_pixel, facing)) if facing else tracked


def tracking_job(
    scan: Scan,
    keys: Contours,
    mm_per_pixel: float | None,
    modality: Modality | None,
    facing: Facing | None,
) -> tuple[Job, Shapes]:
    """Return the work of tracking a whole scan, and the keys' curves that people traced."""
    scale, modality = scale_and_modality(scan, mm_per_pixel, modality)
    structures = describe_structures(keys.pixels)
    by_hand: dict[int, dict[str, Floats]] = defaultdict(dict)
    for frame, shape in sorted(keys.pixels.items()):
        for name, points in shape.items():
            if not keys.is_tracked(frame, name):
                check_on_picture(points, scan.shape, f"the {name} of frame {frame}")
                backwards = structures[name].runs_backwards(points, facing)
                by_hand[frame][name] = points[::-1] if backwards else points
    if not by_hand:
        raise VocalTractError("the keys hold no traced frame in pixels, only tracked ones or none")
    scan.frame(max(by_hand))  # Refuses a frame that the scan lacks, before any work is done.
    source = Source(scan.path.resolve(), scan.plane, fingerprint(scan))
    chosen = [KeyFrame(source, frame, by_hand[frame]) for frame in choose_keys(by_hand, MOST_KEYS)]
    return Job(chosen, chunks_of(source, scan.frames), scale, modality, structures), by_hand


def frames_to_trace(scan: Scan, count: int = 5, progress: Progress = unreported) -> list[int]:
    """Return the frames that it pays most to trace first: typical ones, and unlike each other."""
    frames = spread(range(scan.frames), MOST_COMPARED)
    pictures = [scan.frame(frame) for frame in reporting(frames, progress)]
    return sorted(frames[index] for index in suggest_frames(pictures, count))
