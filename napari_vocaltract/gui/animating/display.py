"""The painted tract in the viewer, and the choices of how it looks."""

from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QWidget

from napari_vocaltract.animation.diagram.drawing import can_fill
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.geometry.types import Picture, Shape
from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import Action
from napari_vocaltract.io.drawing.painter import Painter
from napari_vocaltract.project.modelling.scenes import Scene


class Display(QWidget):
    def __init__(self, page: Step, redraw: Action) -> None:
        super().__init__()
        self._canvas, self._redraw, controls = page.canvas, redraw, page.controls
        self._scene: Scene | None = None
        self._painter: Painter | None = None
        self._shown: tuple[Animation, int] | None = None
        self._target: Shape | None = None
        self.style_choice = controls.choice(
            "How to draw the tract, here and in films",
            self._restyle,
            {"Diagram": "diagram", "Outlines over the scan": "outlines"},
        )
        self.coils = controls.check("Coils", "The coils and their trails", self._restyle)
        self.coils.setChecked(True)
        self.band = controls.check("Uncertainty", "The 90% band about each curve", self._restyle)
        self.target = controls.check(
            "Target", "Hold the shape on show, for the speaker to aim at (G)", self._hold
        )
        self._set_aside: list[QDockWidget] = []
        self.large = controls.check("Large", "Hide napari's layer lists for now", self.make_room)
        self.setLayout(
            column(row(self.style_choice, self.large), row(self.coils, self.band, self.target))
        )

    @property
    def look(self) -> Look:
        return Look(
            style=self.style_choice.value if self.style_choice.isEnabledTo(self) else None,
            coils=self.coils.isChecked(),
            uncertainty=self.band.isChecked(),
            target=self._target,
        )

    def set_scene(self, scene: Scene) -> None:
        """A target is kept as long as the model is, so it can come from another recording."""
        if self._scene and not np.array_equal(
            self._scene.animation.model.mean, scene.animation.model.mean
        ):
            self._target = None
            self.target.setChecked(False)
        self._scene, self._painter = scene, None
        self.style_choice.setEnabled(can_fill(scene.animation.model))

    def draw(self, animation: Animation, sample: int, beside: Picture | None) -> None:
        if not (scene := self._scene):
            return
        if self._painter is None:
            self._painter = Painter(
                animation.model, scene.show.styled(self.look), scene.show.backdrop
            )
        self._shown = animation, sample
        self._canvas.show_painting(self._painter.paint(animation.pose(sample), beside))

    def make_room(self, wanted: bool) -> None:
        window: Any = self.window()
        self.large.setChecked(wanted)
        if wanted:
            self._set_aside = [
                dock
                for dock in window.findChildren(QDockWidget)
                if dock.isVisible()
                and not dock.isAncestorOf(self)
                and window.dockWidgetArea(dock) == Qt.DockWidgetArea.LeftDockWidgetArea
            ]
        for dock in self._set_aside:
            dock.setVisible(not wanted)
        self._set_aside = self._set_aside if wanted else []

    def _hold(self, held: bool) -> None:
        self._target = self._shown[0].shape(self._shown[1]) if held and self._shown else None
        self._restyle()

    def _restyle(self, _: object = None) -> None:
        self._painter = None
        self._redraw()
