"""One tidy table for statistics: a row for each point of each frame of each token."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.measures.polar import Samples, to_polar
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.modelling.palate import ORIGIN_BELOW_MM
from napari_vocaltract.project.reporting.clips import Series, series_from, series_of
from napari_vocaltract.project.reporting.guarding import check_study_output
from napari_vocaltract.project.reporting.sampling import (
    Grid,
    TidyOptions,
    frame_rows,
    grids_of,
)
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted, listed

__all__ = ["TidyOptions", "TidySummary", "export_tidy", "export_tidy_contours"]

_USUAL = TidyOptions()
_TALLIES = ("frames", "points", "missing", "inferred", "doubtful")


@dataclass(frozen=True)
class TidySummary:
    """What was written, and what is empty."""

    counts: Mapping[str, Mapping[str, int]]
    """By label: its frames, its points, and how many of those are missing, inferred or doubtful."""
    remarks: tuple[str, ...]

    @property
    def rows(self) -> int:
        return sum(each["points"] for each in self.counts.values())

    def table(self) -> list[list[str]]:
        """Return a heading, and the share of points that is missing by label and by cause."""
        named = [(label or "(no label)", each) for label, each in sorted(self.counts.items())]
        total = {key: sum(each[key] for each in self.counts.values()) for key in _TALLIES}
        rows = [["Label", "Frames", "Missing", "Off the curve", "Inferred", "Uncertain"]]
        for label, each in [*named, ("All", total)]:
            frames, points, missing, inferred, doubtful = (each[key] for key in _TALLIES)
            parts = (missing, missing - inferred - doubtful, inferred, doubtful)
            rows.append([label, str(frames), *(f"{part / points:.1%}" for part in parts)])
        return rows

    def notes(self) -> list[str]:
        """Return the origins, the threshold and any warnings, a sentence each."""
        return list(self.remarks)


def export_tidy(
    studies: Sequence[Study],
    path: PathLike,
    *,
    selection: Selection = EVERYTHING,
    options: TidyOptions = _USUAL,
    progress: Progress = unreported,
) -> TidySummary:
    """Write the tracings of one speaker or of several as one CSV table."""
    for study in studies:
        check_study_output(study, path)
    series = [each for study in studies for each in series_of(study)]
    return _export(series, path, selection, options, progress)


def export_tidy_contours(
    contours: Contours,
    path: PathLike,
    tokens: Sequence[Token] = (),
    *,
    speaker: str = "Speaker 1",
    scan: str = "scan",
    modality: Modality | None = None,
    apex: Floats | None = None,
    selection: Selection = EVERYTHING,
    options: TidyOptions = _USUAL,
    progress: Progress = unreported,
) -> TidySummary:
    """Write the same table with no project. The probe's `apex` is in the contours' millimetres."""
    series = series_from(contours, tokens, speaker, scan, modality, apex)
    return _export([series], path, selection, options, progress)


def _export(
    series: Sequence[Series],
    path: PathLike,
    selection: Selection,
    options: TidyOptions,
    progress: Progress,
) -> TidySummary:
    grids = grids_of(series, options)
    radii = defaultdict(list)
    for grid in grids:
        radii[grid.series.speaker, grid.series.modality].append(grid.mean_radius)
    units = [
        float(np.mean(radii[g.series.speaker, g.series.modality])) if options.scaled else 1.0
        for g in grids
    ]
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_TALLIES, 0))
    total = sum(len(clip.frames) for grid in grids for clip in grid.series.clips)

    chosen = []

    def parts() -> Iterator[pl.DataFrame]:
        done, first_token = 0, 1
        for grid, unit in zip(grids, units, strict=True):
            for clip in grid.series.clips:
                rows, tokens = frame_rows(clip, selection)
                chosen.append(len(rows))
                rows = rows.with_columns(
                    pl.lit(grid.series.speaker).alias("speaker"),
                    pl.lit(grid.series.name).alias("session"),
                    pl.lit(clip.name).alias("scan"),
                    pl.col("token") + first_token,
                ).select("speaker", "session", "scan", *rows.columns)
                for block, samples in grid.blocks(clip, rows):
                    _tally(counts, block["label"], samples)
                    yield _point_rows(block, samples, grid.angles, unit)
                    progress(done + int(np.searchsorted(clip.frames, block["frame"][-1])), total)
                done, first_token = done + len(clip.frames), first_token + tokens
        if not counts:
            raise VocalTractError("no traced frame lies in the chosen labels")
        progress(total, total)

    write_table(path, parts())
    absent = [label for label in selection.labels if label not in counts]
    notes = [f"No traced frame has the label {listed(absent)}."] if absent else []
    if untraced := sum(chosen) - sum(each["frames"] for each in counts.values()):
        lack = f"for lack of a traced {options.structure}"
        notes.append(f"Left out, {lack}: {counted(untraced, 'frame')}.")
    return TidySummary(dict(counts), (*_remarks(grids, units, options), *notes))


def _tally(counts: Mapping[str, dict[str, int]], labels: pl.Series, samples: Samples) -> None:
    missing = np.isnan(samples.points[..., 0])
    masks = (np.ones_like(missing), missing, samples.inferred, samples.doubtful)
    columns = dict(zip(_TALLIES[1:], (mask.sum(axis=1) for mask in masks), strict=True))
    table = pl.DataFrame({"label": labels.fill_null(""), **columns}).with_columns(frames=1)
    for row in table.group_by("label").sum().iter_rows(named=True):
        for key in _TALLIES:
            counts[row["label"]][key] += row[key]


def _point_rows(
    frames: pl.DataFrame, samples: Samples, angles: Floats | None, unit: float
) -> pl.DataFrame:
    count = samples.points.shape[1]
    points = samples.points.reshape(-1, 2) / unit
    degrees, radii = to_polar(points)
    values = {
        "x": points[:, 0],
        "y": points[:, 1],
        "angle": degrees if angles is None else np.tile(angles, len(frames)),
        "radius": radii,
        "confidence": samples.confidence.ravel(),
    }
    repeated = frames[np.repeat(np.arange(len(frames)), count)]
    return repeated.drop("by_hand").with_columns(
        point=np.tile(np.arange(count), len(frames)),
        **{name: column.round(3 if unit == 1 else 5) for name, column in values.items()},
        by_hand=repeated["by_hand"].cast(pl.Int8),
    )


def _remarks(grids: Sequence[Grid], units: Sequence[float], options: TidyOptions) -> Iterator[str]:
    for speaker, group in groupby(grids, key=lambda grid: grid.series.speaker):
        if len(names := [grid.series.name for grid in group]) > 1:
            yield (
                f"{speaker} has {counted(len(names), 'session')} that nothing relates "
                f"({listed(names)}). Each has its own origin, so do not pool them: "
                "the session column tells them apart."
            )
    for grid, unit in zip(grids, units, strict=True):
        series, (x, y) = grid.series, grid.origin
        origin = "the probe's apex"
        if series.apex is None:
            below = "below the mean curve, as the probe's apex is not known"
            origin = (
                "the centre of the mean curve"
                if series.modality == "mri"
                else f"{ORIGIN_BELOW_MM} mm {below}"
            )
        words = f"{series.speaker}, {series.name}: the origin is {origin}, at {x:.1f}, {y:.1f} mm"
        if (fan := grid.angles) is not None:
            words += f"; {len(fan)} fan lines run from {fan[0]:g}° to {fan[-1]:g}°"
        yield words + f"; lengths are in units of {unit:.2f} mm" * options.scaled + "."
        yield from series.notes
    yield (
        "A point is empty if it was inferred, if its expected error is over "
        f"{options.max_error_mm:g} mm, or if its fan line does not meet the curve."
    )
