"""Place a coil recording in the model, and watch it drive the tract."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.registration import adjusted, pivot, registration_residuals
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.gui.canvas import split_shape
from napari_vocaltract.gui.editor import RIGHT_BUTTON, Gesture
from napari_vocaltract.gui.steps.coil_tongue import CoilTongue
from napari_vocaltract.gui.steps.recordings import RecordingChooser
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import boxed, column, folded, form, note, row
from napari_vocaltract.models.components import MAX_COMPONENTS
from napari_vocaltract.project import results
from napari_vocaltract.project.recordings import RecordingEntry

_DOTS_A_COIL = 300


@dataclass(frozen=True)
class _Scene:
    entry: RecordingEntry
    fitted: results.StudyModel
    guess: Rigid
    placement: Rigid
    animation: Animation
    outlines: Shape

    @property
    def nudge(self) -> tuple[float, Floats]:
        """The user's turn and shift, on top of the automatic guess."""
        extra, centre = self.guess.inverse().then(self.placement), pivot(self.fitted.model)
        return extra.degrees, extra.apply(centre) - centre


class AnimateStep(Step):
    title = "Animate"
    tip = "Watch a recording move the tongue or the whole tract"
    shows_each_scan = needs_scans = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        controls = self.controls
        self.alone = CoilTongue(self)
        self.subject = controls.choice(
            "What the coils drive",
            lambda _: self.refresh(),
            {"The whole-tract model": "tract", "The tongue alone": "tongue"},
        )
        self.scene: _Scene | None = None
        self.recordings = RecordingChooser(
            desk, lambda: self.pick_files("Load coil recordings"), self._start_over
        )
        self.placing = controls.check(
            "Place the coils by hand",
            "Show all samples over the mean shape. Drag to shift them; Shift-drag to turn (H)",
            lambda _: self._draw(),
        )
        self.nudges = [
            controls.number(tip, lambda _: self._nudge_from_boxes(), limits, suffix)
            for tip, limits, suffix in (
                ("Forward from the automatic guess", (-500, 500), " mm"),
                ("Up from the automatic guess", (-500, 500), " mm"),
                ("Turn from the automatic guess; positive raises the lips", (-180, 180), "°"),
            )
        ]
        self._residuals = note()
        self.components = controls.number(
            "How many components the filter estimates. The Ultrax paper uses 4.",
            lambda value: self._set_filter(components=int(value) or None),
            (0, MAX_COMPONENTS),
            decimals=0,
            step=1,
        )
        self.components.setSpecialValueText("All")
        self.dynamics = controls.choice(
            "What the shape does where no coil says otherwise",
            lambda value: self._set_filter(dynamics=value),
            {"Drifts to the mean": "reverting", "Stays (Ultrax paper)": "identity"},
        )
        automatic = controls.button(
            "Automatic", "Back to the first guess", partial(self._place, None)
        )
        filtering = form(("Components", self.components), ("Shape", self.dynamics))
        self._details = boxed(
            column(
                row(self.placing, automatic),
                form(("Forward, up", row(*self.nudges[:2])), ("Turn", self.nudges[2])),
                self._residuals,
                folded("Advanced", filtering),
            )
        )
        self.setLayout(column(self.recordings, self.subject, self.alone, self._details, None))

    @property
    def entry(self) -> RecordingEntry | None:
        return self.recordings.entry

    def obstacle(self) -> None:
        return None

    def is_done(self) -> bool:
        return self.entry is not None and results.is_up_to_date(self.workspace.study, "model")

    def advice(self) -> str:
        if self.scene is None:
            if self.alone.found:
                return "Press K to play. Dashes are inferred, and thin lines are the 90% band."
            if self.alone.isVisibleTo(self):
                return "Press K to play the coils."
            return "Load a coil recording. Its coils drive the model's points of the same name."
        if not self.scene.fitted.up_to_date:
            return "The tracings have changed since this model was built. Build it again."
        if self.placing.isChecked():
            return "Drag the scatter onto the contours; Shift-drag turns it. Then press K to play."
        return "Press K to play. Rings are the coils, and dots their places in the model."

    def enter(self) -> None:
        self.alone.forget()

    def refresh(self) -> None:
        entry, self.scene = self.entry, None
        fitted = results.stored_model(self.workspace.study) if self.workspace.project else None
        self.recordings.refresh()
        self.subject.setVisible(bool(entry and fitted))
        alone = entry is not None and (fitted is None or self.subject.value == "tongue")
        self.alone.setVisible(alone)
        self._details.hide()
        self.canvas.clear()
        try:
            if entry and alone:
                self.alone.show_recording(entry)
                self._follow(
                    entry, self.workspace.study.recordings.open(entry).times, self.alone.draw
                )
                self.alone.draw(self.desk.timeline.index)
                return
            self.alone.forget()
            if fitted is None:
                self.canvas.show_picture(None, None, None)
                return
            self.show_site(fitted.reference, fitted.calibration.mm_per_pixel)
            self.show_millimetres(fitted.model.shape(), fitted.calibration)
            if entry:
                self.scene = self._set_scene(entry, fitted)
                self._details.show()
                self._draw()
        finally:
            if not (self.scene or alone):
                self.desk.timeline.release()

    def keys(self) -> dict[str, Key]:
        timeline = self.desk.timeline
        return {
            "H": Key("place the coils by hand", self.placing.click),
            "Left": Key("previous sample", partial(timeline.step, -1)),
            "Right": Key("next sample", partial(timeline.step, 1)),
        }

    def press(self, event: Any) -> Gesture:
        if not (scene := self.scene) or not self.placing.isChecked():
            return
        to_mm, centre = scene.fitted.calibration.to_mm, pivot(scene.fitted.model)
        start, extra = to_mm(self.canvas.pointer(event)), None
        turning = "Shift" in event.modifiers or event.button == RIGHT_BUTTON
        with self.canvas.holding():
            yield
            while event.type == "mouse_move":
                now = to_mm(self.canvas.pointer(event))
                before, after = (np.angle(complex(*(p - centre)), deg=True) for p in (start, now))
                turn = Rigid.about(centre, after - before, np.zeros(2))
                extra = turn if turning else Rigid(0, *(now - start))
                self._draw_scatter(scene, extra)
                yield
        if extra:
            self._place(scene.placement.then(extra))

    def _set_scene(self, entry: RecordingEntry, fitted: results.StudyModel) -> _Scene:
        study = self.workspace.study
        with self.controls.busy("Filtering the recording…") as progress:
            animation = results.animate_study(study, entry, fitted, progress)
        guess = results.automatic_placement(study, entry, fitted)
        placement = results.stored_placement(study, entry, fitted) or guess
        gaps = registration_residuals(fitted.model, animation.recording)
        scene = _Scene(entry, fitted, guess, placement, animation, study.recordings.outlines(entry))
        degrees, shift = scene.nudge
        for box, value in zip(self.nudges, (*shift, degrees), strict=True):
            box.display(round(value, 6) + 0.0)
        settings = results.filter_settings(study)
        self.components.display(settings.components or 0)
        self.dynamics.choose(settings.dynamics)
        distances = ", ".join(f"{name} {gap:.1f}" for name, gap in gaps.items())
        notes = [*animation.notes(), *results.placement_notes(study, entry, fitted)]
        summary = f"Each coil's mean lies this far from its point's, in mm: {distances}."
        self._residuals.setText("\n\n".join([summary, *notes]))
        self._follow(entry, animation.times, self._show_sample)
        return scene

    def _draw(self) -> None:
        if not (scene := self.scene):
            return
        if self.placing.isChecked():
            self.desk.timeline.stop()
            self.canvas.coils.hide()
            self.canvas.handles.hide()
            self.show_millimetres(scene.fitted.model.shape(), scene.fitted.calibration)
            self._draw_scatter(scene, Rigid())
        else:
            self._show_sample(self.desk.timeline.index)

    def _draw_scatter(self, scene: _Scene, extra: Rigid) -> None:
        coils = extra.move(scene.animation.recording.thinned(_DOTS_A_COIL).coils)
        to_pixels = scene.fitted.calibration.shape_to_pixels
        self.canvas.show_scatter(to_pixels(coils))
        self.canvas.show_ghosts([to_pixels(scene.placement.then(extra).move(scene.outlines))])

    def _show_sample(self, sample: int) -> None:
        if not (scene := self.scene):
            return
        self.placing.setChecked(False)
        self.canvas.scatter.hide()
        self.canvas.ghosts.hide()
        to_pixels = scene.fitted.calibration.shape_to_pixels
        curves, points = split_shape(to_pixels(scene.animation.shape(sample)))
        self.canvas.show_shape(curves, {})
        driven = [points[name] for name in scene.animation.recording.coils if name in points]
        self.canvas.show_markers(np.vstack(driven))
        self.canvas.show_coils(to_pixels(scene.animation.recording.at(sample)))

    def _follow(self, entry: RecordingEntry, times: Floats, show: Callable[[int], None]) -> None:
        tokens = self.workspace.study.tokens
        self.desk.timeline.follow(
            len(times), times, "sample", show, lambda at: tokens.at(entry.id, float(times[at]))
        )

    def _start_over(self) -> None:
        self.desk.timeline.stop()
        self.desk.timeline.display(0)
        self.refresh()

    def _place(self, placement: Rigid | None) -> None:
        if scene := self.scene:
            results.place_recording(self.workspace.study, scene.entry, scene.fitted, placement)

    def _nudge_from_boxes(self) -> None:
        if scene := self.scene:
            x, y, degrees = (box.value() for box in self.nudges)
            self._place(adjusted(scene.guess, scene.fitted.model, degrees, (x, y)))

    def _set_filter(self, **changes: Any) -> None:
        study = self.workspace.study
        results.set_filter_settings(study, replace(results.filter_settings(study), **changes))
