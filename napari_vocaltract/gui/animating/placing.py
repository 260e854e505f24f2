"""Moving coils or ultrasound into the model by hand."""

from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_vocaltract.animation.registration.placement import adjusted, pivot
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.gui.canvas import BARE
from napari_vocaltract.gui.editor import RIGHT_BUTTON, Gesture
from napari_vocaltract.gui.layouts import boxed, column, form, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import Action
from napari_vocaltract.project.modelling.scenes import Scene, place_scene


class Placing(QWidget):
    def __init__(self, page: Step, redraw: Action) -> None:
        super().__init__()
        self._page, self._canvas, controls = page, page.canvas, page.controls
        self._scene: Scene | None = None
        self._calibration: Calibration = BARE
        self.by_hand = controls.check(
            "Place by hand",
            "Show all samples over the mean shape. Drag to shift them; Shift-drag to turn (H)",
            lambda _: redraw(),
        )
        self.nudges = [
            controls.number(tip, lambda _: self._nudge(), limits, suffix)
            for tip, limits, suffix in (
                ("Forward from the automatic place", (-500, 500), " mm"),
                ("Up from the automatic place", (-500, 500), " mm"),
                ("Turn from the automatic place; positive raises the lips", (-180, 180), "°"),
            )
        ]
        automatic = controls.button("Automatic", "Forget your placing", lambda: self._place(None))
        self._boxes = boxed(form(("Forward, up", row(*self.nudges[:2])), ("Turn", self.nudges[2])))
        self._boxes.hide()
        self.setLayout(column(row(self.by_hand, automatic), self._boxes))

    def set_scene(self, scene: Scene) -> None:
        self._scene = scene
        self._calibration = scene.show.backdrop[1] if scene.show.backdrop else BARE
        extra, centre = scene.guess.inverse().then(scene.placement), pivot(scene.animation.model)
        values = (*(extra.apply(centre) - centre), extra.degrees)
        for box, value in zip(self.nudges, values, strict=True):
            box.display(round(value, 6) + 0.0)

    def leave(self) -> None:
        self.by_hand.setChecked(False)
        self._boxes.hide()

    def draw(self) -> None:
        if not (scene := self._scene):
            return
        was_shown, model = self._boxes.isVisibleTo(self), scene.animation.model
        self._boxes.show()
        self._canvas.clear()
        picture = scene.show.backdrop[0] if scene.show.backdrop else None
        self._canvas.show_picture(picture, self._calibration.mm_per_pixel, "reference")
        self._page.show_millimetres(model.shape(), self._calibration)
        self._draw_samples(scene, Rigid())
        if not was_shown:
            self._canvas.look_at(self._calibration.to_pixels(model.mean), 0.1)

    def press(self, event: Any) -> Gesture:
        if not (scene := self._scene):
            return
        to_mm, centre = self._calibration.to_mm, pivot(scene.animation.model)
        start, extra = to_mm(self._canvas.pointer(event)), None
        turning = "Shift" in event.modifiers or event.button == RIGHT_BUTTON
        with self._canvas.holding():
            yield
            while event.type == "mouse_move":
                now = to_mm(self._canvas.pointer(event))
                before, after = (np.angle(complex(*(p - centre)), deg=True) for p in (start, now))
                turn = Rigid.about(centre, after - before, np.zeros(2))
                extra = turn if turning else Rigid(0, *(now - start))
                self._draw_samples(scene, extra)
                yield
        if extra:
            self._place(scene.placement.then(extra))

    def _draw_samples(self, scene: Scene, extra: Rigid) -> None:
        move, to_pixels = scene.placement.then(extra).move, self._calibration.shape_to_pixels
        self._canvas.show_scatter(to_pixels(move(scene.samples)))
        self._canvas.show_ghosts([to_pixels(move(scene.outlines))])

    def _nudge(self) -> None:
        if scene := self._scene:
            x, y, degrees = (box.value() for box in self.nudges)
            self._place(adjusted(scene.guess, scene.animation.model, degrees, (x, y)))

    def _place(self, movement: Rigid | None) -> None:
        if scene := self._scene:
            place = partial(place_scene, self._page.workspace.study, scene.driver, movement)
            self._page.workspace.wait("Placing…", lambda progress: place())
