"""Measure a scan or a recording, and write tables and figures for a paper."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.errors import CancelledError, VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import unbroken
from napari_vocaltract.gui.canvas import BARE, split_shape
from napari_vocaltract.gui.layouts import capped, column, folded, row
from napari_vocaltract.gui.measuring.agreement import AgreementControls
from napari_vocaltract.gui.measuring.outputs import Outputs, Subject
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Table, note
from napari_vocaltract.measures.tract import Tract
from napari_vocaltract.models.alignment import PALATE
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.modelling.scenes import scene_as_built
from napari_vocaltract.project.modelling.tongues import reconstruct_study
from napari_vocaltract.project.reporting import measuring
from napari_vocaltract.project.reporting.agreement import retraced_from
from napari_vocaltract.project.reporting.measured_frames import Frames, animated_frames
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry, Study

_UNTITLED = ("_x", "_y", "_velocity", "inferred_share")
"""Coils, and what else is listed under its column's own name."""
_DOUBTS = ("_band_mm", "_error_mm")


@dataclass(frozen=True)
class _Measured:
    frames: Frames
    measures: measuring.Measures

    @property
    def names(self) -> list[str]:
        titled = measuring.measure_titles
        return [
            name for name in self.measures.columns if name in titled or name.endswith(_UNTITLED)
        ]

    def row_of(self, frame: int) -> int | None:
        at = int(np.searchsorted(self.measures.frames, frame))
        return at if frame in self.measures.frames[at : at + 1] else None

    def tract(self, row: int) -> Tract:
        return self.frames.tract(np.array([row]))

    def reading(self, name: str, row: int | None) -> str:
        columns = self.measures.columns
        if row is None or np.isnan(value := columns[name][row]):
            return ""
        doubts = (columns.get(name.removesuffix("_mm") + suffix) for suffix in _DOUBTS)
        spread = "".join(f" ± {each[row]:.1f}" for each in doubts if each is not None)
        return f"{round(value, 1 if name.endswith(('_mm', '_x', '_y')) else 2):g}{spread}"


class MeasureStep(Step):
    title = "Measure"
    tip = "Constrictions and shape indices, tables for statistics, figures and agreement"
    needs_scans, is_slow = False, True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._measured: _Measured | None = None
        self._entry: Entry | None = None
        self._column = ""
        self._is_framed = False
        self.subject = self.controls.choice("What to measure", lambda _: self.refresh())
        self.animated = self.controls.check(
            "Through the model", "Measure the whole tract that it drives", lambda _: self.refresh()
        )
        self.table = Table(
            ("Measure", "Here"),
            "Lengths are in mm. Click a measure to plot it in the timeline. ± is the 90% band of a "
            "model, or the expected error of tracking.",
        )
        self.table.setMinimumHeight(150)
        self.table.cellClicked.connect(lambda at, _: self.controls.run(partial(self._plot, at)))
        self._notes = note()
        self.outputs, self.agreement = Outputs(self, self._subject), AgreementControls(self)
        self.setLayout(
            column(
                row(self.subject, self.animated),
                self.table,
                capped(self._notes),
                self.outputs,
                folded("Agreement", column(self.agreement)),
            )
        )

    def obstacle(self) -> str | None:
        has_coils = self.workspace.project and self.workspace.study.recordings.all()
        return None if has_coils else self.lack_of_pictures(1)

    def advice(self) -> str:
        if retraced_from(self.workspace.study):
            return (
                "This is the retraced set. Compare it under Agreement; then choose the first again."
            )
        return "Click a measure to plot it. Choose labels in the timeline, then write a table."

    def enter(self) -> None:
        self._entry = None

    def refresh(self) -> None:
        study, chosen = self.workspace.study, self.subject.value
        recordings = {entry.id: entry for entry in study.recordings.all()}
        options: list[tuple[str, int | None]] = [(e.name, e.id) for e in recordings.values()]
        self.subject.offer([("The scan on show", None)] * bool(self.workspace.scans) + options)
        self.subject.choose(chosen if chosen in recordings else None)
        self.subject.setCurrentIndex(max(self.subject.currentIndex(), 0))
        entry = recordings.get(self.subject.value) or self.workspace.shown()
        self._entry, self._measured, self._is_framed = entry, None, False
        self.agreement.refresh()
        self.outputs.refresh(entry)
        self.canvas.clear()
        animated, inferred = self.animated.isChecked(), self.outputs.inferred.isChecked()
        try:
            measure = partial(
                self._measure, entry, animated, inferred, self.outputs.velocities.isChecked()
            )
            self._measured = self.workspace.wait("Measuring…", measure)
            measures = self._measured.measures
            self._notes.setText(" ".join([f"Source: {measures.source}.", *measures.notes]))
        except CancelledError:
            self._notes.setText("Cancelled. Press Measure to try again.")
        except VocalTractError as error:  # The other scans can still be written.
            is_bare = isinstance(entry, ScanEntry) and not study.is_traced(entry)
            cause = f"{entry.name} is not traced" if is_bare else error
            self._notes.setText(f"Nothing is measured: {cause}.")
        names = self._measured.names if self._measured else []
        self.table.fill([(_title(name), "") for name in names])
        if not isinstance(entry, ScanEntry):
            self.desk.timeline.follow(entry, self._show)
        self.moved()
        self._plot(names.index(self._column) if self._column in names else 0)

    def moved(self) -> None:
        if not isinstance(self._entry, ScanEntry):
            self._show(self.desk.timeline.index)
        elif self._entry != self.workspace.scan:
            self.refresh()
        elif self.animated.isChecked():
            self.desk.timeline.follow(self._entry, partial(self.workspace.go_to, self._entry))
            self.desk.timeline.display(self.workspace.frame)
            self._show(self.workspace.frame)
        else:
            self.show_scan()
            self._show(self.workspace.frame)

    def keys(self) -> dict[str, Key]:
        if isinstance(self._entry, ScanEntry):
            return {}
        return {
            "Left": Key("previous sample", partial(self.desk.timeline.step, -1)),
            "Right": Key("next sample", partial(self.desk.timeline.step, 1)),
        }

    def _measure(
        self, entry: Entry, animated: bool, inferred: bool, velocities: bool, progress: Progress
    ) -> _Measured:
        found = self.workspace.remembered(
            self._measure_afresh, entry, animated, inferred, progress=progress
        )
        return (
            replace(found, measures=measuring.with_velocities(found.measures))
            if velocities
            else found
        )

    def _measure_afresh(
        self, study: Study, entry: Entry, animated: bool, inferred: bool, progress: Progress
    ) -> _Measured:
        as_animated = partial(self.workspace.remembered, progress=progress)
        if animated:
            frames = animated_frames((scene := as_animated(scene_as_built, entry)).animation)
            stale = () if scene.up_to_date else ("The model is out of date; build it again.",)
            frames = replace(frames, notes=(*stale, *frames.notes))
        else:
            tongues = partial(as_animated, reconstruct_study, entry)
            frames = measuring.study_frames(study, entry, False, progress, tongues)
        return _Measured(frames, measuring.measure_frames(frames, inferred, progress))

    def _subject(self) -> Subject:
        if self._entry is None:
            raise CancelledError
        return Subject(self._entry, self.animated.isChecked(), self._column)

    def _plot(self, place: int) -> None:
        if measured := self._measured:
            self._column, found = measured.names[place], measured.measures
            self.table.selectRow(place)
            self.desk.timeline.details.plot(
                _title(self._column), found.frames, found.columns[self._column]
            )

    def _show(self, frame: int) -> None:
        measured = self._measured
        row = measured.row_of(frame) if measured else None
        for place, name in enumerate(measured.names if measured else ()):
            self.table.set_text(place, 1, measured.reading(name, row) if measured else "")
        scan = self._entry if isinstance(self._entry, ScanEntry) else None
        if measured is None or row is None:
            self.canvas.clear()
        elif scan and not self.animated.isChecked():
            self._draw(measured.tract(row), scan.calibration(), measured.frames.lower_bound)
        else:
            self.canvas.show_picture(None, BARE.mm_per_pixel, None)
            self._draw(tract := measured.tract(row), BARE, measured.frames.lower_bound)
            shape = {name: xy[0] for name, xy in tract.points.items()}
            oral = [xy for name, xy in shape.items() if name in STRUCTURES] or [*shape.values()]
            if not self._is_framed and (parts := unbroken(np.vstack(oral))):
                self.canvas.look_at(BARE.to_pixels(np.vstack(parts)), 0.15)
                self._is_framed = True

    def _draw(self, tract: Tract, calibration: Calibration, dashed: bool) -> None:
        whole = {n: xy for n, xy in tract.points.items() if n == PALATE or np.isfinite(xy).all()}
        shape = {name: calibration.to_pixels(xy[0]) for name, xy in whole.items()}
        self.canvas.show_palate(unbroken(shape.pop(PALATE, np.zeros((0, 2)))), dashed)
        inferred = {name: marks[0] > 0 for name, marks in tract.inferred.items()}
        self.canvas.show_shape(*split_shape(shape), inferred)
        lines = measuring.constriction_lines(replace(tract, points=whole))
        self.canvas.show_gaps([calibration.to_pixels(xy) for xy in lines if np.isfinite(xy).all()])


def _title(name: str) -> str:
    return measuring.measure_titles.get(name, name.replace("_", " "))
