"""Watch a coil recording or an ultrasound film drive the tract."""

from functools import partial
from typing import Any

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.gui.animating.coil_tongue import CoilTongue
from napari_vocaltract.gui.animating.display import Display
from napari_vocaltract.gui.animating.drivers import DriverChooser
from napari_vocaltract.gui.animating.live import LiveControls
from napari_vocaltract.gui.animating.placing import Placing
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.layouts import boxed, column, folded, form
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.io.drawing.showing import Filming
from napari_vocaltract.models.components import MAX_COMPONENTS
from napari_vocaltract.project.modelling import driving, results
from napari_vocaltract.project.modelling.coil_points import propose_study_points
from napari_vocaltract.project.modelling.live import LiveFrame
from napari_vocaltract.project.modelling.scenes import Scene, scene_as_built
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry


class AnimateStep(Step):
    title = "Animate"
    tip = "Watch coils or ultrasound move the tongue or the whole tract"
    shows_each_scan = needs_scans = False
    is_slow = True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        controls = self.controls
        self.scene: Scene | None = None
        self._seconds, self._is_cancelled = 0.0, False
        self._span: tuple[float, float] | None = None
        self.drivers = DriverChooser(
            desk, lambda: self.pick_files("Load coil recordings"), self._start_over
        )
        self.subject = controls.choice(
            "What the coils drive",
            lambda _: self.refresh(),
            {"The whole-tract model": "tract", "The tongue alone": "tongue"},
        )
        self.alone, self.live = CoilTongue(self), LiveControls(self, self._show_live)
        self.display, self.placing = Display(self, self._draw), Placing(self, self._draw)
        self.components = controls.number(
            "How many components the filter estimates. The Ultrax paper uses 4.",
            lambda value: self._set_filter(components=int(value) or None),
            (0, MAX_COMPONENTS),
            decimals=0,
            step=1,
        )
        self.components.setSpecialValueText("Chosen for you")
        self.dynamics = controls.choice(
            "How the shape moves between samples",
            lambda value: self._set_filter(dynamics=value),
            {"Learnt, and smoothed": "reverting", "Stays (Ultrax paper)": "identity"},
        )
        self._advanced = folded(
            "Advanced", form(("Components", self.components), ("Dynamics", self.dynamics))
        )
        self._notes = note()
        self._details = boxed(
            column(self.display, self.live, self.placing, self._notes, self._advanced)
        )
        self.propose = controls.button(
            "Propose coil points", "Put every coil on its contour, in all scans", self._propose
        )
        self.setLayout(
            column(self.drivers, self.propose, self.subject, self.alone, self._details, None)
        )

    def obstacle(self) -> None:
        return None

    def is_done(self) -> bool:
        has_coils = self.drivers.entry is not None
        return has_coils and results.is_up_to_date(self.workspace.study, "model")

    def advice(self) -> str:
        if self._is_cancelled:
            return "That was cancelled. Press Animate to try again, or choose something else."
        if self.propose.isVisibleTo(self):
            return "The model has no points for the coils to drive yet. Press Propose coil points."
        if self.scene is None:
            if self.alone.found:
                return (
                    "K plays. Dashes are inferred; thin lines are the 90% band. Then go to Measure."
                )
            if self.alone.isVisibleTo(self):
                return "Press K to play the coils."
            return "Load a coil recording, or track an ultrasound film, to drive the tract."
        if self.live.running:
            return "Live. The diagram turns grey when the tongue is lost. G holds a target."
        if not self.scene.up_to_date:
            return "The tracings have changed since this model was built. Build it again."
        if self.placing.by_hand.isChecked():
            return "Drag the scatter onto the contours; Shift-drag turns it. Then press K to play."
        return "Press K to play. G holds the shape on show as a target."

    def enter(self) -> None:
        self.alone.forget()

    def leave(self) -> None:
        self._span = self.desk.timeline.details.view.selection
        self.live.stop()
        self.placing.leave()
        self.display.make_room(False)

    def refresh(self) -> None:
        driver, self.scene = self.drivers.driver, None
        has_coils = isinstance(driver, RecordingEntry)
        fitted = results.stored_model(self.workspace.study) if has_coils else None
        points = fitted.model.labelled_points if fitted else []
        has_model = any(not self.workspace.study.structure(name).steady for name in points)
        self.propose.setVisible(fitted is not None and not has_model)
        alone = has_coils and (not has_model or self.subject.value == "tongue")
        self.live.stop()
        self.drivers.refresh()
        self.subject.setVisible(has_model)
        self.alone.setVisible(alone)
        self._details.hide()
        self.canvas.clear()
        self._is_cancelled = is_shown = False
        try:
            if isinstance(driver, RecordingEntry) and alone:
                self.alone.show_recording(driver)
                self.desk.timeline.follow(driver, self.alone.draw)
                self.alone.draw(self.desk.timeline.index)
            elif driver:
                self.alone.forget()
                self._set_scene(driver)
            is_shown = driver is not None
        except CancelledError:  # The page stays in use, for choosing another driver.
            self._is_cancelled = True
        finally:
            if not is_shown:
                self.alone.forget()
                self.alone.hide()
                self.canvas.show_picture(None, None, None)
                self.desk.timeline.release()

    def keys(self) -> dict[str, Key]:
        timeline = self.desk.timeline
        return {
            "G": Key("hold this shape as a target", self.display.target.click),
            "H": Key("place by hand", self.placing.by_hand.click),
            "L": Key("go live, or stop", self.live.toggle),
            "Left": Key("previous sample", partial(timeline.step, -1)),
            "Right": Key("next sample", partial(timeline.step, 1)),
        }

    def press(self, event: Any) -> Gesture:
        if self.scene and self.placing.by_hand.isChecked():
            yield from self.placing.press(event)

    def filming(self, still: bool) -> Filming:
        """Return the look and speed on show, and the selection or, for a still, the moment."""
        span = (self._seconds, self._seconds) if still else self._span
        return Filming(self.display.look, self.desk.timeline.speed, span)

    def _set_scene(self, driver: Entry) -> None:
        find = partial(self.workspace.remembered, scene_as_built, driver)
        self.scene = scene = self.workspace.wait("Filtering…", find)
        self.display.set_scene(scene)
        self.placing.set_scene(scene)
        self.live.scan = driver if isinstance(driver, ScanEntry) else None
        self.live.setVisible(self.live.scan is not None)
        self._advanced.setVisible(self.live.scan is None)
        settings = driving.filter_settings(self.workspace.study)
        self.components.display(settings.components or 0)
        self.dynamics.choose(settings.dynamics)
        self._notes.setText(" ".join(scene.notes))
        self._details.show()
        self.desk.timeline.follow(driver, self._show_sample)
        self._draw()

    def _draw(self) -> None:
        if self.scene and self.placing.by_hand.isChecked():
            self.live.stop()
            self.desk.timeline.stop()
            self.placing.draw()
        elif not self.live.running:
            self._show_sample(self.desk.timeline.index)

    def _show_sample(self, sample: int) -> None:
        if scene := self.scene:
            self.live.stop()
            self.placing.leave()
            self._seconds = float(scene.animation.times[sample])
            raw = scene.show.beside(sample) if scene.show.beside else None
            self.display.draw(scene.animation, sample, raw)

    def _show_live(self, frame: LiveFrame) -> None:
        self.placing.leave()
        self.display.draw(frame.animation, 0, frame.picture)

    def _propose(self) -> None:
        propose = partial(propose_study_points, self.workspace.study, recording=self.drivers.entry)
        notes = self.workspace.wait("Placing the coils…", propose)
        self.desk.say(" ".join([*notes, "Check them under Trace, with Coil scatter."]))

    def _start_over(self) -> None:
        self.desk.timeline.stop()
        self.desk.timeline.display(0)
        self.refresh()

    def _set_filter(self, **changes: Any) -> None:
        driving.change_filter(self.workspace.study, **changes)
