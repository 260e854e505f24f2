"""Writing measures, contacts, gestures and distance functions, of files or of a study."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token, is_textgrid_name, write_labels
from napari_vocaltract.io.measure_table import DECIMALS, measure_rows
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.measures.columns import Measures
from napari_vocaltract.measures.distance_function import distance_function, has_distance_function
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.reporting import measuring
from napari_vocaltract.project.reporting.guarding import check_study_output
from napari_vocaltract.project.reporting.measured_frames import Frames, contour_frames
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Entry, Study


def write_measures(
    path: PathLike,
    measures: Measures,
    tokens: Sequence[Token] = (),
    selection: Selection = EVERYTHING,
    contours: Contours | None = None,
) -> None:
    """Write one row a frame, with its token, and its scan and label if `contours` have them."""
    table = _labelled(measure_rows(measures), measures, tokens, selection)
    for name, known in (
        {"scan": contours.scans, "label": contours.labels}.items() if contours else ()
    ):
        if known and name not in table:
            table = table.with_columns(pl.Series(name, map(known.get, table["frame"]), pl.String))
    write_table(path, [_some(table)])


def write_contacts(path: PathLike, measures: Measures, tokens: list[Token] | None = None) -> None:
    """Write these contacts, or else all, as a TextGrid or as a table of labels."""
    tokens = measuring.contact_tokens(measures) if tokens is None else tokens
    write_labels(path, tokens, measuring.CONTACT_TIERS.values(), float(np.nanmax(measures.times)))


def write_distance_function(
    path: PathLike,
    contours: Contours | Frames,
    palate: Shape | None = None,
    *,
    include_inferred: bool = False,
) -> None:
    """Write one row for each station of each frame, from the glottis to the lips."""
    frames = contours if isinstance(contours, Frames) else contour_frames(contours, palate)
    write_table(path, [_distances(frames, include_inferred)])


def export_measures(
    study: Study,
    path: PathLike,
    *,
    entry: Entry | None = None,
    selection: Selection = EVERYTHING,
    progress: Progress = unreported,
    animated: bool = False,
    velocities: bool = False,
    include_inferred: bool = False,
) -> list[str]:
    """Write the measures of one entry, or of all that are traced and all recordings."""

    def table(entry: Entry, frames: Frames) -> tuple[pl.DataFrame, Sequence[str]]:
        found = measuring.measure_frames(frames, include_inferred, progress)
        if velocities and np.isfinite(found.times).sum() > 1:
            found = measuring.with_velocities(found)
        rows, tokens = measure_rows(found), study.tokens.of(entry.id)
        if isinstance(entry, ScanEntry):
            times = study.scans.times(entry) if tokens and entry.frames > 1 else None
            if times is None:
                rows = rows.filter(pl.col("frame").is_in(study.chosen_frames(entry, selection)))
                return rows.with_columns(label=pl.lit(entry.label or None, pl.String)), found.notes
            # Tokens are matched to all the film's frames, whether or not those are traced.
            found = Measures(np.arange(len(times)), times, {}, found.source, found.notes)
        return _labelled(rows, found, tokens, selection), found.notes

    return _export(study, path, entry, animated, progress, table)


def export_contacts(
    study: Study,
    path: PathLike,
    *,
    entry: Entry | None = None,
    selection: Selection = EVERYTHING,
    progress: Progress = unreported,
    animated: bool = False,
) -> list[str]:
    """Write whole contacts that reach into the chosen tokens. A TextGrid holds one entry's."""

    def contacts(entry: Entry, found: Measures) -> list[Token]:
        tokens = measuring.contact_tokens(found)
        if not selection.restricts:
            return tokens
        chosen = selection.tokens_in(study.tokens.of(entry.id))
        starts, stops = np.reshape([(token.start, token.stop) for token in chosen], (-1, 2)).T
        if selection.midpoints:
            starts = stops = (starts + stops) / 2
        return [token for token in tokens if ((starts < token.stop) & (stops > token.start)).any()]

    def table(entry: Entry, frames: Frames) -> tuple[pl.DataFrame, Sequence[str]]:
        found = measuring.measure_frames(frames, progress=progress)
        rows = pl.DataFrame(contacts(entry, found), ["tier", "start", "stop", "label"])
        return rows.with_columns(source=pl.lit(found.source)), found.notes

    if not is_textgrid_name(path):
        return _export(study, path, entry, animated, progress, table)
    only, *others = _entries(study, path, entry)
    if others:
        raise VocalTractError("a TextGrid is of one scan or recording: choose it, or write a .csv")
    found = measuring.measure_study(study, only, animated=animated, progress=progress)
    with blaming(only.path):
        tokens = contacts(only, found)
    write_contacts(path, found, tokens)
    return list(found.notes)


def export_distance_function(
    study: Study,
    path: PathLike,
    *,
    entry: Entry | None = None,
    selection: Selection = EVERYTHING,
    progress: Progress = unreported,
    animated: bool = False,
    include_inferred: bool = False,
) -> list[str]:
    def table(entry: Entry, frames: Frames) -> tuple[pl.DataFrame, Sequence[str]]:
        chosen = measuring.chosen_numbers(study, entry, frames, selection)
        rows = _distances(frames, include_inferred)
        return rows.filter(pl.col("frame").is_in(chosen)), frames.notes

    return _export(study, path, entry, animated, progress, table)


def export_gestures(
    study: Study,
    path: PathLike,
    column: str,
    *,
    entry: Entry | None = None,
    selection: Selection = EVERYTHING,
    progress: Progress = unreported,
    animated: bool = False,
) -> list[str]:
    """Write the landmarks of the gesture in each chosen token."""

    def table(entry: Entry, frames: Frames) -> tuple[pl.DataFrame, Sequence[str]]:
        found = measuring.measure_frames(frames, progress=progress)
        tokens = selection.tokens_in(study.tokens.of(entry.id))
        if not tokens:
            raise VocalTractError("has no labelled token to look for gestures in")
        gestures = measuring.gesture_table(found, column, tokens)
        whole = len(gestures.drop_nulls())
        lacking = (
            f"{len(tokens) - whole} of {len(tokens)} tokens lack a landmark or a whole gesture."
        )
        return gestures, [*found.notes, lacking] if whole < len(tokens) else found.notes

    return _export(study, path, entry, animated, progress, table)


def _entries(study: Study, path: PathLike, entry: Entry | None) -> list[Entry]:
    """Return what is to be exported, unless `path` is one of the study's own files."""
    check_study_output(study, path)
    entries: list[Entry] = (
        [entry] if entry else [*filter(study.is_traced, study.scans.all()), *study.recordings.all()]
    )
    if not entries:
        raise VocalTractError("nothing is traced yet, and there is no coil recording")
    return entries


def _export(
    study: Study,
    path: PathLike,
    entry: Entry | None,
    animated: bool,
    progress: Progress,
    table: Callable[[Entry, Frames], tuple[pl.DataFrame, Sequence[str]]],
) -> list[str]:
    """Write the entries' rows together. One that cannot be measured is named and left out."""
    parts, notes, errors = [], [], []
    for each in _entries(study, path, entry):
        try:
            with blaming(each.path):
                rows, own = table(each, measuring.study_frames(study, each, animated, progress))
        except VocalTractError as error:
            errors.append(error)
            continue
        named = rows.with_columns(speaker=pl.lit(study.speaker_name), scan=pl.lit(each.name))
        parts.append(named.select("speaker", "scan", *rows.columns))
        notes += [f"{each.name}: {note}" for note in own]
    if not parts:
        raise errors[0]
    write_table(path, [_some(pl.concat(parts, how="diagonal_relaxed"))])
    return notes + [f"Left out. {error}." for error in errors]


def _some(table: pl.DataFrame) -> pl.DataFrame:
    if table.is_empty():
        raise VocalTractError("there is nothing to write: no frame, contact or token was chosen")
    return table


def _labelled(
    rows: pl.DataFrame, clock: Measures, tokens: Sequence[Token], selection: Selection
) -> pl.DataFrame:
    """Keep the chosen rows, each with its token. Only a selection can make a frame stand twice."""
    if not tokens and not selection.restricts:
        return rows
    if not (np.diff(clock.times) >= 0).all() or np.isnan(clock.times).any():
        raise VocalTractError("needs a time for every frame, in order, to be matched to labels")
    chosen, owners = selection.frames(tokens, clock.times)
    tier = selection.tier_in(tokens)
    labels = pl.Series([None, *(token.label for token in tier)], dtype=pl.String)
    table = pl.DataFrame(
        {"frame": clock.frames[chosen], "token_in_tier": owners, "label": labels.gather(owners + 1)}
    )
    if not selection.restricts:
        starts, stops = np.array([(np.nan, np.nan), *((t.start, t.stop) for t in tier)])[
            owners + 1
        ].T
        inside = (starts <= clock.times[chosen]) & (clock.times[chosen] < stops)
        table = table[np.lexsort((~inside, chosen))].unique(
            "frame", keep="first", maintain_order=True
        )
    table = table.with_columns(pl.col("token_in_tier").replace(-1, None))
    return rows.join(table, "frame", maintain_order="left")


def _distances(frames: Frames, include_inferred: bool) -> pl.DataFrame:
    parts = []
    for rows, tract in frames.blocks():
        if has_distance_function(tract):
            walls, columns = distance_function(tract, include_inferred)
            doubt = columns.pop("doubt")
            columns |= {f"{frames.doubt}_mm": doubt} if frames.doubt else {}
            row, station = np.repeat(rows, len(walls)), np.tile(np.arange(len(walls)), len(rows))
            size = len(rows), len(walls)
            part: dict[str, Any] = {"frame": frames.numbers[row], "time": frames.times[row]}
            part |= {"station": station, "wall": pl.Series(walls).gather(station)}
            for name, values in columns.items():
                part[name] = np.broadcast_to(values, size).ravel().astype(float).round(DECIMALS)
            parts.append(pl.DataFrame(part))
    if not parts:
        raise VocalTractError(
            "has no tongue with a palate or pharynx wall, so no distance function"
        )
    return pl.concat(parts).sort("frame", "station").with_columns(source=pl.lit(frames.source))
