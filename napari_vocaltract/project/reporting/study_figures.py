"""A study's figures for a paper. Matplotlib is slow to load, so it waits until one is drawn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.labels import Token
from napari_vocaltract.measures.averaging import MeanContour, TokenMeans, mean_contour, token_means
from napari_vocaltract.measures.polar import to_polar
from napari_vocaltract.models.alignment import PALATE
from napari_vocaltract.progress import Progress, reporting, stage, unreported
from napari_vocaltract.project import editing
from napari_vocaltract.project.modelling.probe import palate_of, probe_movement
from napari_vocaltract.project.pictures import TracedPicture
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.reporting.clips import Series, series_of
from napari_vocaltract.project.reporting.sampling import (
    Grid,
    TidyOptions,
    frame_rows,
    grids_of,
    survey,
)
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TILES = 96
MOST_LABELS = 50
_FAN_LINES = 84
_MOST_TIMES = 20_000
_NOTHING_CHOSEN = "no traced frame lies in the chosen labels"
_USUAL = TidyOptions()


def mean_contours_figure(
    study: Study,
    selection: Selection = EVERYTHING,
    options: TidyOptions = _USUAL,
    *,
    progress: Progress = unreported,
) -> Figure:
    """Draw each label's mean contour with its spread between tokens, and the palate."""
    from napari_vocaltract.io.drawing.contour_figures import Means, means_figure

    sessions, note = [], ""
    grids = grids_of(series_of(study), options)
    for index, grid in enumerate(grids):
        means = _means(grid, selection, stage(progress, index, len(grids)))
        if len(means) > MOST_LABELS:
            note = f"Only the {MOST_LABELS} commonest labels are shown."
            means = dict(sorted(means.items(), key=lambda item: -item[1].tokens)[:MOST_LABELS])
        if means:
            palate, lower_bound = _palate(study, grid.series)
            palate = None if palate is None else palate - grid.origin
            scan = grid.series.clips[0].scan
            facing = (scan.facing if scan else None) or "left"
            sessions.append(Means(grid.series.name, means, palate, lower_bound, facing))
    if not sessions:
        raise VocalTractError(_NOTHING_CHOSEN)
    return means_figure(sessions, note)


def contact_sheet_figure(
    study: Study,
    selection: Selection = EVERYTHING,
    page: int | None = None,
    *,
    progress: Progress = unreported,
) -> Figure:
    """Draw the tracings over their pictures.

    Of more than `MOST_TILES` it shows an even sample, or else one `page` of them all, from 1.
    """
    from napari_vocaltract.io.drawing.contour_figures import Tile, sheet_figure

    pictures = study.selected(study.pictures_where(), selection, stage(progress, 0, 2))
    if not pictures:
        raise VocalTractError("nothing is traced yet")
    pages = -(-len(pictures) // MOST_TILES)
    if page is None:
        shown = pictures.some(MOST_TILES)
        note = f"{len(shown)} of {len(pictures):,} traced pictures, evenly spread." * (pages > 1)
    elif 1 <= page <= pages:
        shown = pictures[(page - 1) * MOST_TILES : page * MOST_TILES]
        note = f"Page {page} of {pages}."
    else:
        raise VocalTractError(f"sheet page {page} is not there: it has {counted(pages, 'page')}")
    tiles, tokens_of = [], cache(lambda scan: selection.tokens_in(study.tokens.of(scan)))
    for picture in reporting(shown, stage(progress, 1, 2)):
        traced = editing.traced(study.tracings(picture.site))
        tiles.append(
            Tile(
                _title(study, picture, tokens_of(picture.scan.id)),
                study.scans.open(picture.scan).frame(picture.frame),
                {name: tracing.points for name, tracing in traced.items()},
                {name: tracing.inferred for name, tracing in traced.items()},
                all(tracing.is_by_hand for tracing in traced.values()),
            )
        )
    return sheet_figure(tiles, note)


def position_time_figure(
    study: Study,
    entry: ScanEntry | RecordingEntry,
    selection: Selection = EVERYTHING,
    options: TidyOptions = _USUAL,
    *,
    progress: Progress = unreported,
) -> Figure:
    """Draw a film's tongue along the fan, or a recording's coils, against time.

    Chosen labels narrow it to the time from the first of them to the last.
    """
    from napari_vocaltract.io.drawing.contour_figures import coil_time_figure, fan_time_figure

    tokens = selection.tokens_in(study.tokens.of(entry.id))
    if isinstance(entry, RecordingEntry):
        recording = study.recordings.open(entry)
        shown = _span(entry.name, recording.times, tokens, selection)
        coils = {name: positions[shown] for name, positions in recording.coils.items()}
        return coil_time_figure(entry.name, recording.times[shown], coils, tokens)

    if entry.frames == 1 or (times := study.scans.times(entry)) is None:
        raise VocalTractError(f"{entry.name} is not a film, so it has no times")
    shown = _span(entry.name, times, tokens, selection)
    owners = [(s, c) for s in series_of(study) for c in s.clips if c.scan and c.scan.id == entry.id]
    if not owners:
        raise VocalTractError(f"nothing is traced in {entry.name} yet")
    series, clip = owners[0]
    (grid,) = grids_of([series], replace(options, points=None, fan=options.fan or _FAN_LINES))
    assert grid.angles is not None
    frames, times = np.arange(entry.frames)[shown], times[shown]
    radii = np.full((len(frames), len(grid.angles)), np.nan)
    for rows, samples in grid.blocks(clip, pl.DataFrame({"frame": frames})):
        places = np.searchsorted(frames, rows["frame"].to_numpy())
        radii[places] = to_polar(samples.points)[1]
        progress(int(places[-1]), len(frames))
    edges = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
    return fan_time_figure(entry.name, edges, grid.angles, radii, tokens)


def _span(name: str, times: Floats, tokens: Sequence[Token], selection: Selection) -> slice:
    first, stop = 0, len(times)
    if selection.labels:
        limits = (tokens[0].start, max(token.stop for token in tokens)) if tokens else (np.inf,) * 2
        first, stop = np.searchsorted(times, limits).tolist()
        first, stop = max(first - 1, 0), min(stop + 1, len(times))
    if stop - first < 2:
        raise VocalTractError(f"no stretch of {name} lies in the chosen labels")
    return slice(first, stop, -(-(stop - first) // _MOST_TIMES))


def _means(grid: Grid, selection: Selection, progress: Progress) -> dict[str, MeanContour]:
    """Only one scan's frames are held at a time."""
    found: dict[str, list[TokenMeans]] = {}
    for index, clip in enumerate(grid.series.clips):
        tables: list[pl.DataFrame] = []
        rows, contours = frame_rows(clip, selection)[0].drop_nulls("token"), []
        report = stage(progress, index, len(grid.series.clips))
        for block, samples in grid.blocks(clip, rows):
            report(sum(map(len, tables)), len(rows))
            tables.append(block.select(pl.col("label").fill_null(""), "token"))
            contours.append(samples.points)
        if tables:
            points = np.concatenate(contours)
            for (label,), own in pl.concat(tables).with_row_index().group_by("label"):
                means = token_means(points[own["index"].to_numpy()], own["token"].to_numpy())
                found.setdefault(str(label), []).append(means)
    return {label: mean_contour(tokens) for label, tokens in found.items()}


def _palate(study: Study, series: Series) -> tuple[Floats | None, bool]:
    """Return the mean traced palate, or else one built from the tongues."""
    if len(traced := survey(series, PALATE)):
        return traced.mean(axis=0), False
    built = (
        ((probe_movement(study, clip.scan) or Rigid()).apply(found[0]), found[1])
        for clip in series.clips
        if clip.scan and (found := palate_of(study, clip.scan))
    )
    return next(built, (None, False))


def _title(study: Study, picture: TracedPicture, tokens: Sequence[Token]) -> str:
    scan = picture.scan
    if scan.frames == 1:
        return scan.name if scan.label == scan.name else f"{scan.name}: {scan.label}"
    labels = []
    if (times := study.scans.times(scan)) is not None:
        time = times[picture.frame]
        labels = [token.label for token in tokens if token.start <= time < token.stop]
    return ": ".join([f"{scan.name} {picture.frame}", *labels[:1]])
