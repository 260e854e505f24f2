"""The tracings of some pictures, read in batches and filed by frame."""

from collections.abc import Mapping, Sequence
from itertools import batched, groupby
from operator import attrgetter
from typing import Any

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.progress import Progress, reporting
from napari_vocaltract.project.batches import read_batches
from napari_vocaltract.project.pictures import TracedPicture
from napari_vocaltract.project.store import Store

_FRAMES_A_READ = 500


def gather_contours(
    store: Store,
    tracing_set: int,
    pictures: Sequence[TracedPicture],
    structures: Mapping[str, Structure],
    progress: Progress,
) -> Contours:
    """Return the pictures' contours, with millimetres if every scan has its scale and facing."""
    groups = groupby(pictures, key=attrgetter("scan"))
    numbers = [(scan, {p.frame: p.number for p in group}) for scan, group in groups]
    has_scale = all(scan.mm_per_pixel and scan.facing for scan, _ in numbers)
    parts = ["pixels", "confidence", "errors", "inferred", *["millimetres"] * has_scale]
    found: dict[str, Any] = {part: {p.number: {} for p in pictures} for part in parts}
    blocks = [
        (scan, number_of, frames)
        for scan, number_of in numbers
        for frames in batched(number_of, _FRAMES_A_READ, strict=False)
    ]
    for scan, number_of, frames in reporting(blocks, progress):
        for batch in read_batches(store, tracing_set, scan, frames, structures):
            values = [pixels := batch.pixels, batch.confidence, batch.error_mm, batch.inferred]
            values += [scan.calibration().to_mm(pixels)] if has_scale else []
            for shapes, curves in zip(found.values(), values, strict=True):
                for frame, curve in zip(batch.frames, curves, strict=True):
                    shapes[number_of[frame]][batch.structure] = curve
    return Contours(
        **found,
        scans={picture.number: picture.scan.name for picture in pictures},
        scan_frames={picture.number: picture.frame for picture in pictures},
        labels={picture.number: picture.scan.label for picture in pictures},
    )
