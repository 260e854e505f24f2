"""Traced scans gathered into series: those that lie in one frame of coordinates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.labels import Token
from napari_vocaltract.measures.polar import Curves
from napari_vocaltract.project.batches import read_batches
from napari_vocaltract.project.modelling.probe import probe_movement
from napari_vocaltract.project.modelling.results import can_align, current_alignment
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.wording import listed, unused_name

_BAND_IN_ERRORS = 2.06
"""The half-width of a normal 90% band, over the mean size of the error."""

Timing = tuple[Sequence[int], Floats | None, Sequence[Token]]
"""All of a scan's frames, their times if it is a film, and its tokens."""


class Traced(NamedTuple):
    frames: Sequence[int]
    curves: Curves
    by_hand: bool


@dataclass(frozen=True)
class Clip:
    """One scan's tracings, which are read only when asked for."""

    name: str
    label: str
    frames: Sequence[int]
    """Those in which anything is traced."""
    read: Callable[[str, Sequence[int]], Iterator[Traced]]
    """Gives a structure in some frames, in the millimetres of the series."""
    timed: Callable[[], Timing]
    scan: ScanEntry | None = None


@dataclass(frozen=True)
class Series:
    """Clips of one speaker whose positions can be compared."""

    speaker: str
    name: str
    modality: Modality | None
    clips: Sequence[Clip]
    apex: Floats | None = None
    notes: Sequence[str] = ()


def series_of(study: Study) -> list[Series]:
    """Return the aligned MRI, the corrected ultrasound, and each session that nothing relates."""
    groups: dict[int | str, list[Clip]] = {}
    traced = study.pictures_where()
    has_mri = any(scan.modality == "mri" for scan in traced.scans)
    aligned = current_alignment(study) if has_mri and can_align(study) else None
    heads = aligned.alignment.movements if aligned else {}
    for scan, first, traced_frames in traced.runs:
        key: int | str = scan.session
        if aligned and scan.modality == "mri":
            frames = [f for f in np.asarray(traced_frames).tolist() if first + f in heads]
            key, move = "mri", partial(_without_head, heads, first)
        else:
            frames, probe = np.asarray(traced_frames).tolist(), probe_movement(study, scan)
            key, move = "probe" if probe else key, partial(_without_probe, probe or Rigid())
        read, timed = partial(_read_scan, study, scan, move), partial(_timed, study, scan)
        groups.setdefault(key, []).append(Clip(scan.name, scan.label, frames, read, timed, scan))

    found: list[Series] = []
    for key, clips in groups.items():
        scans = [clip.scan for clip in clips if clip.scan]
        # The reference block, which does not move, gives its name and its apex.
        home = min(scans, key=lambda scan: _size(probe_movement(study, scan)))
        name = study.store.rows("SELECT name FROM session WHERE id = ?", home.session)[0][0]
        notes = aligned.notes if aligned and key == "mri" else []
        if home.modality == "mri" and not aligned:
            notes = ["Head movement is not removed: trace the hard palate, and align."]
        name = unused_name("MRI" if key == "mri" else name, [each.name for each in found])
        found.append(
            Series(study.speaker_name, name, home.modality, clips, _apex(study, home), notes)
        )
    return found


def series_from(
    contours: Contours,
    tokens: Sequence[Token] = (),
    speaker: str = "",
    name: str = "",
    modality: Modality | None = None,
    apex: Floats | None = None,
) -> Series:
    """Return the contours of a file as one series. `name` stands in for scans that have none."""
    if not contours.millimetres:
        raise VocalTractError("is in pixels; millimetres need both --mm-per-pixel and --facing")
    scans = list(dict.fromkeys(contours.scans.values()))
    if tokens and len(scans) > 1:
        raise VocalTractError(f"one file of labels cannot serve several scans: {listed(scans)}")
    if tokens and not contours.millimetres.keys() <= contours.times.keys():
        raise VocalTractError("has no times to match with the labels, so give its rate (--rate)")

    def clip_of(frame: int) -> tuple[str, str]:
        return contours.scans.get(frame, name), "" if tokens else contours.phones.get(frame, "")

    clips = []
    for (scan, label), group in groupby(sorted(contours.millimetres), key=clip_of):
        numbers = {contours.scan_frames.get(number, number): number for number in group}
        times = np.array([contours.times.get(number, np.nan) for number in numbers.values()])
        if (np.diff(times) < 0).any():
            raise VocalTractError("its times run backwards")
        read = partial(_read_table, contours, numbers)
        clips.append(
            Clip(scan, label, [*numbers], read, partial(_known, [*numbers], times, tokens))
        )
    if apex is None and contours.about_apex:
        apex = np.zeros(2)
    return Series(speaker, name, modality or (None if apex is None else "ultrasound"), clips, apex)


def _size(movement: Rigid | None) -> float:
    return abs(movement.degrees) + abs(movement.x) + abs(movement.y) if movement else 0.0


def _apex(study: Study, scan: ScanEntry) -> Floats | None:
    if (pixel := study.scans.probe_origin(scan)) is None:
        return None
    return (probe_movement(study, scan) or Rigid()).apply(scan.calibration().to_mm(np.array(pixel)))


def _timed(study: Study, scan: ScanEntry) -> Timing:
    times = study.scans.times(scan) if scan.frames > 1 else None
    return range(scan.frames), times, study.tokens.of(scan.id)


def _known(frames: Sequence[int], times: Floats, tokens: Sequence[Token]) -> Timing:
    return frames, None if np.isnan(times).any() else times, tokens


def _unseen(inferred: Mask) -> Mask:
    return inferred[:, :-1] | inferred[:, 1:]


def _without_head(
    movements: Mapping[int, Rigid], first: int, points: Floats, frames: Sequence[int]
) -> Floats:
    return np.array([movements[first + f].apply(xy) for f, xy in zip(frames, points, strict=True)])


def _without_probe(movement: Rigid, points: Floats, _frames: Sequence[int]) -> Floats:
    return movement.apply(points)


def _read_scan(
    study: Study,
    scan: ScanEntry,
    move: Callable[[Floats, Sequence[int]], Floats],
    structure: str,
    frames: Sequence[int],
) -> Iterator[Traced]:
    wanted = {structure: study.structure(structure)}
    for batch in read_batches(study.store, study.tracing_set, scan, frames, wanted):
        points = move(scan.calibration().to_mm(batch.pixels), batch.frames)
        curves = Curves(points, batch.confidence, batch.error_mm, _unseen(batch.inferred))
        yield Traced(batch.frames, curves, not batch.tracked)


def _read_table(
    contours: Contours, numbers: Mapping[int, int], structure: str, frames: Sequence[int]
) -> Iterator[Traced]:
    alike: dict[tuple[int, bool], list[int]] = {}
    for frame in frames:
        if (count := len(contours.millimetres[numbers[frame]].get(structure, ()))) > 1:
            modelled = structure in contours.bands.get(numbers[frame], {})
            key = count, modelled or contours.is_tracked(numbers[frame], structure)
            alike.setdefault(key, []).append(frame)
    for (count, tracked), chosen in alike.items():
        rows = [numbers[frame] for frame in chosen]
        points = np.array([contours.millimetres[row][structure] for row in rows], float)
        confidence, errors, inferred, bands = (
            np.array([known.get(row, {}).get(structure, np.full(count, np.nan)) for row in rows])
            for known in (contours.confidence, contours.errors, contours.inferred, contours.bands)
        )
        errors = np.nan_to_num(np.fmax(errors, bands / _BAND_IN_ERRORS))
        confidence = np.where(np.isnan(confidence), confidence_of(errors), confidence)
        unseen = _unseen(inferred > 0)
        for spans, row in zip(unseen, rows, strict=True):
            if (blanks := contours.blanks.get(row, {}).get(structure)) is not None:
                spans |= np.diff(np.flatnonzero(blanks == 0)) > 1
        backwards = structure_for(structure, count).against_guide(points)
        for values in (points, confidence, errors, unseen):
            values[backwards] = values[backwards, ::-1]
        yield Traced(chosen, Curves(points, confidence, errors, unseen), not tracked)
