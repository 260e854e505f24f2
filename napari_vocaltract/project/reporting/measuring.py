"""Measures of contours, scans and recordings, and the contacts and gestures in them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from napari_vocaltract.animation.contact import CONTACT_MM
from napari_vocaltract.animation.reconstruction import Reconstruction
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.labels import Token
from napari_vocaltract.measures.columns import Measures, measure_titles, measure_tract
from napari_vocaltract.measures.constrictions import Surface, openings, tongue_narrowings, walls_of
from napari_vocaltract.measures.gestures import Gesture, find_gestures, joined, usual_step, velocity
from napari_vocaltract.measures.tract import Tract
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.modelling import driving
from napari_vocaltract.project.modelling.probe import palate_of
from napari_vocaltract.project.modelling.tongues import reconstruct_study
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.reporting.measured_frames import (
    Frames,
    animated_frames,
    contour_frames,
    frames_from_coils,
)
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Study

__all__ = [
    "Measures",
    "constriction_lines",
    "contact_tokens",
    "gesture_table",
    "measure",
    "measure_study",
    "measure_titles",
    "with_velocities",
]

CONTACT_TIERS = {"tip": "tip contact", "body": "body contact"}
_DEGREES = ("constriction_mm", "aperture_mm")
_NOT_MOVING = ("_band_mm", "_error_mm", "_velocity")


def measure(
    contours: Contours, palate: Shape | None = None, *, include_inferred: bool = False
) -> Measures:
    """Measure contours in millimetres. `palate` takes the place of any that they have."""
    return measure_frames(contour_frames(contours, palate), include_inferred)


def measure_study(
    study: Study,
    entry: ScanEntry | RecordingEntry,
    *,
    selection: Selection = EVERYTHING,
    animated: bool = False,
    progress: Progress = unreported,
    include_inferred: bool = False,
) -> Measures:
    """Measure a scan's tracings or a recording's tongues or, if `animated`, the whole tract."""
    frames = study_frames(study, entry, animated, progress)
    with blaming(entry.path):
        found = measure_frames(frames, include_inferred, progress)
    chosen = chosen_numbers(study, entry, frames, selection)
    return found.taken(np.flatnonzero(np.isin(found.frames, chosen)))


def chosen_numbers(
    study: Study, entry: ScanEntry | RecordingEntry, frames: Frames, selection: Selection
) -> list[int]:
    if isinstance(entry, ScanEntry):
        return study.chosen_frames(entry, selection)
    return selection.frames(study.tokens.of(entry.id), frames.times)[0].tolist()


def study_frames(
    study: Study,
    entry: ScanEntry | RecordingEntry,
    animated: bool,
    progress: Progress,
    tongues: Callable[[], Reconstruction] | None = None,
) -> Frames:
    """`tongues` spares a caller who has reconstructed a recording from doing so again."""
    if isinstance(entry, ScanEntry):
        if animated:
            from napari_vocaltract.project.modelling.ultrasound import (
                animate_scan,  # It loads OpenCV.
            )

            return animated_frames(animate_scan(study, entry, progress))
        entry.calibration()  # Says so if the scale or the facing is not known.
        contours = study.contours(entry, progress=progress)
        has_own = any("hard_palate" in shape for shape in contours.millimetres.values())
        if has_own or not (palate := palate_of(study, entry)):
            return contour_frames(contours)
        return replace(contour_frames(contours, {"hard_palate": palate[0]}), lower_bound=palate[1])
    if animated:
        return animated_frames(driving.animate_study(study, entry, progress=progress))
    return frames_from_coils(
        study.recordings.open(entry),
        tongues or partial(reconstruct_study, study, entry, progress),
        study.recordings.outlines(entry),
    )


def measure_frames(
    frames: Frames, include_inferred: bool = False, progress: Progress = unreported
) -> Measures:
    columns: dict[str, Floats] = {}
    done, count = 0, len(frames.numbers)
    for rows, tract in frames.blocks():
        progress(done, count)
        for name, values in measure_tract(tract, frames.doubt, include_inferred).items():
            if name not in columns:
                columns[name] = np.full(count, np.nan)
            columns[name][rows] = values
        done += len(rows)
    for part in CONTACT_TIERS:
        if (mm := columns.get(f"{part}_constriction_mm")) is not None:
            columns[f"{part}_contact"] = np.where(np.isnan(mm), np.nan, mm < CONTACT_MM)
    for coil, xy in frames.recording.coils.items() if frames.recording else ():
        columns[f"{coil}_x"], columns[f"{coil}_y"] = xy.T.astype(float)
    if not columns:
        raise VocalTractError("has nothing to measure: no tongue, lips, or velum with pharynx wall")
    notes = (*frames.notes, *_notes(frames, columns))
    return Measures(frames.numbers, frames.times, columns, frames.source, notes, frames.lower_bound)


def _notes(frames: Frames, columns: dict[str, Floats]) -> list[str]:
    if "constriction_mm" not in columns:
        return ["There is no palate, so there are no constrictions."] * ("inflections" in columns)
    hidden = np.isnan(columns["constriction_place_mm"]) & ~np.isnan(columns["constriction_mm"])
    findings = {
        "The palate is only a lower bound, so constrictions may be wider.": frames.lower_bound,
        f"In {hidden.sum():,} of {len(hidden):,} frames the narrowest place is on an inferred "
        "stretch of the tongue, and is left empty.": hidden.any(),
    }
    return [finding for finding, holds in findings.items() if holds]


def with_velocities(measures: Measures) -> Measures:
    """Add `NAME_velocity`, in millimetres a second, for each distance, place and coordinate."""
    _require_times(measures)
    velocities = {
        f"{name.removesuffix('_mm')}_velocity": velocity(measures.times, values)
        for name, values in measures.columns.items()
        if name.endswith(("_mm", "_x", "_y")) and not name.endswith(_NOT_MOVING)
    }
    return replace(measures, columns={**measures.columns, **velocities})


def contact_tokens(measures: Measures) -> list[Token]:
    """Return the intervals of contact, each from half a frame before to half a frame after."""
    _require_times(measures)
    if "tip_contact" not in measures.columns:
        raise VocalTractError("has no tongue with a palate, so it has no contacts")
    times, tokens = measures.times, []
    steps = np.diff(times) / np.diff(measures.frames)
    half = float(np.median(steps[steps > 0])) / 2 if (steps > 0).any() else 0.0
    follows, middles = joined(times), (times[1:] + times[:-1]) / 2
    starts = np.append(times[0] - half, np.where(follows, middles, times[1:] - half))
    stops = np.append(np.where(follows, middles, times[:-1] + half), times[-1] + half)
    starts, stops = starts.clip(np.nanmin(times, initial=0)).round(6), stops.round(6)
    origin = "" if measures.source in ("traced", "tracked") else f" ({measures.source})"
    for part, tier in CONTACT_TIERS.items():
        touching = (measures.columns[f"{part}_contact"] == 1) & np.isfinite(times)
        stays = touching[1:] & touching[:-1] & (stops[:-1] >= starts[1:])
        first, last = touching & ~np.append(False, stays), touching & ~np.append(stays, False)
        spans = zip(starts[first].tolist(), stops[last].tolist(), strict=True)
        tokens += [Token(tier, start, stop, part + origin) for start, stop in spans]
    return tokens


def gesture_table(measures: Measures, column: str, tokens: Sequence[Token]) -> pl.DataFrame:
    """Return a row for each token, with the landmarks of the gesture in it, if there is one."""
    values = measures.column(column)
    _require_times(measures)
    spans = [(token.start, token.stop) for token in tokens]
    directions = (-1,) if column.endswith(_DEGREES) else (1, -1)
    found = np.reshape(
        find_gestures(measures.times, values, spans, directions), (-1, len(Gesture._fields))
    )
    rows = [(token.tier, token.label, token.start, token.stop) for token in tokens]
    schema = {"tier": pl.String, "label": pl.String, "start": pl.Float64, "stop": pl.Float64}
    return (
        pl.DataFrame(rows, schema, orient="row")
        .with_columns(trace=pl.lit(column), source=pl.lit(measures.source))
        .hstack(pl.DataFrame(dict(zip(Gesture._fields, found.T, strict=True)), nan_to_null=True))
    )


def constriction_lines(tract: Tract) -> list[Floats]:
    """Return the (2, 2) gaps of tip, body, lips and velum that a tract of one frame allows."""
    found = openings(tract)
    if tract.has("tongue"):
        found = tongue_narrowings(Surface(tract), walls_of(tract)) | found
    ends = [np.append(gap.soft, gap.hard) for name, gap in found.items() if name]
    lines = [np.column_stack([pair.real, pair.imag]).astype(float) for pair in ends]
    if "lip_aperture" not in found and {"UL", "LL"} <= tract.points.keys():
        lines.append(np.vstack([tract.points["LL"][0], tract.points["UL"][0]]))
    return lines


def _require_times(measures: Measures) -> None:
    if not usual_step(measures.times):
        raise VocalTractError("has no frame times, which contacts, velocities and gestures need")
    if (np.diff(measures.times[np.isfinite(measures.times)]) < 0).any():
        raise VocalTractError("has times that run backwards; measure one scan at a time")
