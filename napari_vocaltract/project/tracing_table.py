"""A study's tracings as a contour table, written in bounded memory."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.batches import Batch, read_batches
from napari_vocaltract.project.pictures import Pictures
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.study import Study

_FRAMES_A_PART = 1000


def write_tracings(
    path: PathLike,
    study: Study,
    pictures: Pictures,
    progress: Progress,
    movements: Mapping[int, Rigid] | None = None,
) -> None:
    """Write what `write_contour_table` would of these pictures' contours.

    With `movements`, by the pictures' numbers, it is of their millimetres alone, moved so.
    """
    if not pictures:
        raise VocalTractError("nothing is traced yet")
    has_scale = all(scan.mm_per_pixel and scan.facing for scan in pictures.scans)
    clocks = {scan.id: study.times_if_known(scan) for scan in pictures.scans}
    has_times, structures = any(times is not None for times in clocks.values()), study.structures()

    def rows(batch: Batch, scan: ScanEntry, first: int) -> pl.DataFrame:
        count = batch.records.shape[1]
        frames, places = np.repeat(batch.frames, count), {"px": batch.pixels}
        if has_scale:
            places["mm"] = scan.calibration().to_mm(places["px"])
        if movements:
            pairs = zip(batch.frames, places["mm"], strict=True)
            places = {"mm": np.array([movements[first + f].apply(xy) for f, xy in pairs])}
        columns = {
            "frame": first + frames,
            "structure": batch.structure,
            "point": np.tile(np.arange(count), len(batch.frames)),
        }
        for unit, points in places.items():
            columns[f"x_{unit}"], columns[f"y_{unit}"] = points.reshape(-1, 2).T
        columns["confidence"], columns["error_mm"] = (
            batch.confidence.ravel(),
            batch.error_mm.ravel(),
        )
        columns["inferred"] = batch.inferred.ravel().astype(np.int8)
        if has_times:
            columns["time"] = np.nan if (times := clocks[scan.id]) is None else times[frames]
        return pl.DataFrame(
            columns | {"scan": scan.name, "scan_frame": frames, "label": scan.label}
        )

    def parts() -> Iterator[pl.DataFrame]:
        done = 0
        for scan, first, frames in pictures.runs:
            for start in range(0, len(frames), _FRAMES_A_PART):
                progress(done + start, len(pictures))
                some = np.asarray(frames[start : start + _FRAMES_A_PART]).tolist()
                batches = read_batches(study.store, study.tracing_set, scan, some, structures)
                part = pl.concat(rows(batch, scan, first) for batch in batches)
                yield part.sort("frame", maintain_order=True)
            done += len(frames)

    write_table(path, parts())
