"""A study's tracings as a contour table, written in bounded memory."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.batches import Batch, read_batches
from napari_vocaltract.project.pictures import Pictures
from napari_vocaltract.project.scan_entry import ScanEntry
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

    def rows(batches: list[Batch], scan: ScanEntry, first: int) -> pl.DataFrame:
        frames = np.concatenate([np.repeat(b.frames, b.records.shape[1]) for b in batches])
        order = np.argsort(frames, kind="stable")

        def column(of: Callable[[Batch], np.ndarray]) -> np.ndarray:
            return np.concatenate([of(batch).ravel() for batch in batches])[order]

        frames, sizes = frames[order], [batch.records.size for batch in batches]
        owners = np.repeat(np.arange(len(batches)), sizes)[order]
        places = {"px": np.concatenate([batch.pixels.reshape(-1, 2) for batch in batches])[order]}
        if has_scale:
            places["mm"] = scan.calibration().to_mm(places["px"])
        if movements:
            each, starts = np.unique(frames, return_index=True)
            pairs = zip(each.tolist(), np.split(places["mm"], starts[1:]), strict=True)
            places = {"mm": np.concatenate([movements[first + f].apply(xy) for f, xy in pairs])}
        columns: dict[str, Any] = {
            "frame": first + frames,
            "structure": pl.Series([batch.structure for batch in batches]).gather(owners),
            "point": column(
                lambda batch: np.tile(np.arange(batch.records.shape[1]), len(batch.frames))
            ),
        }
        for unit, points in places.items():
            columns[f"x_{unit}"], columns[f"y_{unit}"] = points.T
        columns["confidence"] = column(lambda batch: batch.confidence)
        columns["error_mm"] = column(lambda batch: batch.error_mm)
        columns["inferred"] = column(lambda batch: batch.inferred).astype(np.int8)
        if has_times:
            times = clocks[scan.id]
            columns["time"] = np.full(len(frames), np.nan) if times is None else times[frames]
        return pl.DataFrame(columns).with_columns(
            scan=pl.lit(scan.name), scan_frame=frames, label=pl.lit(scan.label)
        )

    def parts() -> Iterator[pl.DataFrame]:
        done = 0
        for scan, first, frames in pictures.runs:
            for start in range(0, len(frames), _FRAMES_A_PART):
                progress(done + start, len(pictures))
                some = np.asarray(frames[start : start + _FRAMES_A_PART]).tolist()
                batches = read_batches(study.store, study.tracing_set, scan, some, structures)
                yield rows(list(batches), scan, first)
            done += len(frames)

    write_table(path, parts())
