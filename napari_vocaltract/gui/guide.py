"""The small picture that shows where a structure starts and ends."""

from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF
from qtpy.QtWidgets import QWidget

from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.io.contour_table import read_contour_table
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.project.paths import sample_folder

_SIDE = 120
_LEAST_SHARE_SHOWN = 0.5


class Guide(QWidget):
    """The structure on the synthetic speaker, with a dot at its start and a square at its end."""

    def __init__(self) -> None:
        super().__init__(toolTip="The dot marks the start and the square the end")
        self.setFixedSize(_SIDE, _SIDE)
        self._picture = QPixmap(str(sample_folder() / "guide.png"))
        self._shape = read_contour_table(sample_folder() / "guide.csv").pixels[0]
        self._name, self._mirrored = "", False

    def show_structure(self, name: str, mirrored: bool) -> None:
        if (name, mirrored) != (self._name, self._mirrored):
            self._name, self._mirrored = name, mirrored
            self.update()

    def paintEvent(self, event: Any) -> None:
        size = np.array([self._picture.width(), self._picture.height()])
        points = self._shape.get(self._name)
        line = np.array([(0, 0), size]) if points is None else densify(points)
        side = np.clip(
            1.4 * np.ptp(line, axis=0).max(), _LEAST_SHARE_SHOWN * size.min(), size.min()
        )
        corner = np.clip((line.min(axis=0) + line.max(axis=0) - side) / 2, 0, size - side)
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if self._mirrored:
            painter.translate(_SIDE, 0)
            painter.scale(-1, 1)
        painter.drawPixmap(
            QRectF(self.rect()), self._picture, QRectF(corner[0], corner[1], side, side)
        )
        if points is not None:
            places = [QPointF(*place) for place in (line + 0.5 - corner) * _SIDE / side]
            colour = QColor(palette.colour_of(self._name, len(points) == 1))
            painter.setPen(QPen(colour, 2))
            painter.drawPolyline(QPolygonF(places))
            painter.setPen(QPen(Qt.GlobalColor.black, 1))
            painter.setBrush(colour if len(points) == 1 else QColor(palette.WHITE))
            painter.drawEllipse(places[0], 4, 4)
            if len(points) > 1:
                painter.drawRect(QRectF(places[-1].x() - 3, places[-1].y() - 3, 6, 6))
        painter.end()
