"""The lanes as one widget, to zoom, select and click in as in Praat."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from qtpy.QtCore import QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPixmap
from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.timeline.lanes import FAINT, INK, PAPER, Axis, Lane
from napari_vocaltract.io.drawing import palette

_SHORTEST_SECONDS = 0.01
_DRAG_PIXELS = 4
_RULER_HEIGHT = 14
_LEFT_FOR_NAPARI = 645
"""The window's height without the lanes: its layer lists cannot shrink further."""
_STRETCHES = (0.45, 1.5)
_SELECTED = QColor(255, 120, 120, 60)

Span = tuple[float, float]


class LaneView(QWidget):
    clicked = Signal(float)
    zoomed = Signal()
    """Another stretch is on show, or the width has changed."""

    def __init__(self, lanes: Callable[[], Sequence[Lane]]) -> None:
        super().__init__()
        self.setToolTip(
            "Click to go there, and drag or click a label to select. The wheel zooms; with Shift "
            "it scrolls. K plays the selection, and W zooms to it."
        )
        self._make_lanes = lanes
        self._lanes: Sequence[Lane] = ()
        self._whole: Span = (0.0, 1.0)
        self.shown: Span = self._whole
        self.selection: Span | None = None
        self._cursor = 0.0
        self._pressed_x = 0.0
        self._painted: QPixmap | None = None

    @property
    def axis(self) -> Axis:
        return Axis(*self.shown, max(self.width(), 1))

    def set_whole(self, whole: Span, afresh: bool) -> None:
        was_whole, self._whole = self.shown == self._whole, whole
        if afresh:
            self.selection = None
        self.show_span(whole if afresh or was_whole else self.shown)

    def redraw(self) -> None:
        """Make the lanes again. Between calls only the cursor and selection are painted."""
        lanes, self._painted = self._make_lanes(), None
        room = (
            min(self.window().height(), self.screen().availableSize().height()) - _LEFT_FOR_NAPARI
        )
        fixed = sum(lane.height for lane in lanes if not lane.stretches)
        wanted = sum(lane.height for lane in lanes if lane.stretches)
        factor = np.clip((room - fixed) / max(wanted, 1), *_STRETCHES)
        self._lanes = [
            replace(lane, height=int(lane.height * factor)) if lane.stretches else lane
            for lane in lanes
        ]
        self.setFixedHeight(sum(lane.height + 1 for lane in self._lanes) + _RULER_HEIGHT)
        self.update()

    def show_span(self, span: Span | None) -> None:
        """Show a stretch or, with None, everything."""
        (start, stop), (first, last) = span or self._whole, self._whole
        length = min(max(stop - start, _SHORTEST_SECONDS), last - first)
        start = max(min(start, last - length), first)
        shown = self._whole if length == last - first else (start, start + length)
        if shown != self.shown:
            self.shown = shown
            self.zoomed.emit()

    def zoom(self, factor: float, about: float | None = None) -> None:
        start, stop = self.shown
        centre = min(max(self._cursor, start), stop) if about is None else about
        self.show_span((centre - (centre - start) / factor, centre + (stop - centre) / factor))

    def set_cursor(self, seconds: float) -> None:
        """Move the cursor, and turn the page if it has left the view."""
        self._cursor, (start, stop) = seconds, self.shown
        if not start <= seconds <= stop:
            margin = (stop - start) / 4
            self.show_span((seconds - margin, seconds + 3 * margin))
        self.update()

    def select(self, span: Span | None) -> None:
        self.selection = span
        self.update()

    def paintEvent(self, event: Any) -> None:
        if self._painted is None:
            self._painted = self._paint_lanes()
        painter, axis = QPainter(self), self.axis
        painter.drawPixmap(0, 0, self._painted)
        if self.selection:
            left, right = axis.x(np.array(self.selection)).clip(-1, axis.width + 1).tolist()
            painter.fillRect(QRectF(left, 0, right - left, self.height()), _SELECTED)
            painter.setPen(INK)
            words = f"selected: {self.selection[1] - self.selection[0]:.3f} s"
            painter.drawText(self._ruler, Qt.AlignmentFlag.AlignCenter, words)
        painter.setPen(QColor(palette.VERMILION))
        x = int(axis.x(self._cursor).clip(-1, axis.width))
        painter.drawLine(x, 0, x, self.height())
        painter.end()

    def resizeEvent(self, event: Any) -> None:
        self._painted = None
        if event.size().width() != event.oldSize().width():
            self.zoomed.emit()

    def mousePressEvent(self, event: Any) -> None:
        self._pressed_x = event.position().x()
        seconds, span = float(self.axis.seconds(self._pressed_x)), None
        for lane, box in self._boxes():
            if lane.tier and box.contains(event.position()):
                place = lane.tier.at(seconds)
                span = None if place is None else (lane.tier.starts[place], lane.tier.stops[place])
        self.select(span)
        self.clicked.emit(sum(span) / 2 if span else seconds)

    def mouseMoveEvent(self, event: Any) -> None:
        ends = np.clip([self._pressed_x, event.position().x()], 0, self.width())
        if np.ptp(ends) > _DRAG_PIXELS:
            start, stop = self.axis.seconds(np.sort(ends)).tolist()
            self.select((start, stop))
            self.clicked.emit(float(self.axis.seconds(ends[1])))

    def wheelEvent(self, event: Any) -> None:
        across, up = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if abs(across) > abs(up) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            start, stop = self.shown
            step = -(across + up) * (stop - start) / 5
            self.show_span((start + step, stop + step))
        else:
            self.zoom(1.4**up, float(self.axis.seconds(event.position().x())))

    @property
    def _ruler(self) -> QRectF:
        return QRectF(2, self.height() - _RULER_HEIGHT, self.width() - 4, _RULER_HEIGHT)

    def _boxes(self) -> list[tuple[Lane, QRectF]]:
        tops = np.cumsum([0, *(lane.height + 1 for lane in self._lanes)]).tolist()
        pairs = zip(self._lanes, tops, strict=False)
        return [(lane, QRectF(0, top, self.width(), lane.height)) for lane, top in pairs]

    def _paint_lanes(self) -> QPixmap:
        sheet = QPixmap(self.size() * self.devicePixelRatioF())
        sheet.setDevicePixelRatio(self.devicePixelRatioF())
        sheet.fill(PAPER)
        painter = QPainter(sheet)
        painter.setFont(self.font())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for lane, box in self._boxes():
            painter.setPen(INK)
            lane.paint(painter, box, self.axis)
            painter.setPen(FAINT)
            painter.drawLine(box.bottomLeft(), box.bottomRight())
            if lane.title:
                plate = painter.boundingRect(box, Qt.AlignmentFlag.AlignLeft, f" {lane.title} ")
                painter.fillRect(plate, QColor(250, 250, 250, 200))
                painter.drawText(plate, f" {lane.title} ")
        painter.drawText(self._ruler, Qt.AlignmentFlag.AlignLeft, f"{self.shown[0]:.3f} s")
        painter.drawText(self._ruler, Qt.AlignmentFlag.AlignRight, f"{self.shown[1]:.3f} s")
        painter.end()
        return sheet
