"""Where imported contours lie on their scan."""

from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSlider, QWidget

from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.dialogs.preview import Preview
from napari_vocaltract.gui.layouts import column, form, row
from napari_vocaltract.gui.widgets import note, unfocused
from napari_vocaltract.io.contours.landing import Correction, land
from napari_vocaltract.io.drawing.palette import colour_of
from napari_vocaltract.io.scans import as_grey_levels
from napari_vocaltract.project.decisions import Arrival
from napari_vocaltract.wording import counted, listed


class ContourPreview(Preview):
    def __init__(self, parent: QWidget, arrival: Arrival, suggestion: Correction) -> None:
        super().__init__(parent, f"Import {arrival.name} onto {arrival.scan.name}")
        self._arrival = arrival
        self._grabbed: Floats | None = None
        self._landed: tuple[Correction, Any] | None = None
        self._axes = self.figure.subplots()
        number, unchanged = self.controls.number, lambda _: None
        self.scale = number(
            "Enlarge about the top left corner", unchanged, (0.01, 100), "×", 3, 0.01
        )
        self.shift = [
            number(tip, unchanged, (-1e4, 1e4), " px") for tip in ("To the right", "Downwards")
        ]
        self.first_frame = number("Added to every frame number", unchanged, (-1e7, 1e7), "", 0, 1)
        self.mirror = self.controls.check("Mirror", "Swap left and right", unchanged)
        self.browse = unfocused(QSlider(Qt.Orientation.Horizontal), "Look at other frames")
        self.browse.valueChanged.connect(lambda _: self.run(lambda: None))
        self._show(suggestion)
        as_in_file = self.controls.button(
            "As in the file", "Take away every correction", lambda: self._show(Correction())
        )
        self.plot.mpl_connect("button_press_event", self._drag)
        self.plot.mpl_connect("motion_notify_event", self._drag)
        self.lay_out(
            column(
                note("Check that the contours lie on their edges. Drag to shift them."),
                form(
                    ("Frame", self.browse),
                    ("Scale", self.scale),
                    ("Right, down", row(*self.shift)),
                    ("Frame offset", self.first_frame),
                ),
                row(self.mirror, as_in_file),
                None,
            )
        )

    @property
    def correction(self) -> Correction:
        x, y = (box.value() for box in self.shift)
        mirror, first = self.mirror.isChecked(), int(self.first_frame.value())
        return Correction(self.scale.value(), x, y, mirror, first)

    def refresh(self) -> list[str]:
        self._axes.clear()
        self._axes.set_axis_off()
        if self._landed is None or self._landed[0] != self.correction:
            arrival = self._arrival
            self._landed = self.correction, land(arrival.contours, arrival.target, self.correction)
        landing = self._landed[1]
        frames = sorted(landing.contours.pixels)
        self.browse.setMaximum(len(frames) - 1)
        frame = frames[self.browse.value()]
        self._axes.imshow(as_grey_levels(self._arrival.scan.frame(frame)), cmap="gray")
        self._axes.set_autoscale_on(False)
        self._axes.set_title(f"Frame {frame}")
        shape = landing.contours.pixels[frame]
        for name, points in shape.items():
            colour = colour_of(name, len(points) == 1)
            self._axes.plot(*densify(points, 4).T, color=colour, linewidth=1.2)
            self._axes.plot(*points[0], "o", color=colour, markersize=4)
        return [f"{counted(len(frames), 'frame')}. Here: {listed(shape)}.", *landing.notes]

    def _show(self, correction: Correction) -> None:
        boxes = (self.scale, *self.shift, self.first_frame)
        values = (correction.scale, correction.x, correction.y, correction.first_frame)
        for box, value in zip(boxes, values, strict=True):
            box.display(value)
        self.mirror.setChecked(correction.mirror)

    def _drag(self, event: Any) -> None:
        if event.inaxes is None or event.button is None:
            return
        place = np.array([event.xdata, event.ydata]) - [box.value() for box in self.shift]
        if event.name == "button_press_event":
            self._grabbed = place
        elif self._grabbed is not None:
            for box, step in zip(self.shift, place - self._grabbed, strict=True):
                box.display(box.value() + step)
            self.run(lambda: None)
