"""The lanes that lie one above another on the time axis. Each paints itself into a rectangle."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from qtpy.QtCore import QLineF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.timeline.content import Tier
from napari_vocaltract.gui.timeline.strip import as_image, quality_columns
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.io.spectrogram import LONGEST_SECONDS, SoundView
from napari_vocaltract.project.tracking.review import Quality

PAPER, INK, FAINT = QColor("#FAFAFA"), QColor("#202020"), QColor("#808080")
_CHOSEN = QColor(palette.YELLOW).lighter(130)
_NARROWEST_LABEL = 7


@dataclass(frozen=True)
class Axis:
    """The stretch on show, and the pixels that it fills."""

    start: float
    stop: float
    width: int

    def x(self, seconds: Floats | float) -> Floats:
        return (np.asarray(seconds) - self.start) * self.width / (self.stop - self.start)

    def seconds(self, x: Floats | float) -> Floats:
        return self.start + np.asarray(x) * (self.stop - self.start) / self.width

    @property
    def edges(self) -> Floats:
        return self.seconds(np.arange(self.width + 1.0))


@dataclass(frozen=True)
class Lane:
    title: str
    height: int
    paint: Callable[[QPainter, QRectF, Axis], None]
    tier: Tier | None = None
    stretches: bool = False
    """Whether its height gives way to the window's."""


def waveform(view: SoundView | None) -> Lane:
    def paint(painter: QPainter, box: QRectF, axis: Axis) -> None:
        if view:
            # Each column reaches its neighbour, so that a close view is a line and not dots.
            next_low, next_high = (np.r_[ends[1:], ends[-1]] for ends in (view.low, view.high))
            low, high = np.minimum(view.low, next_high), np.maximum(view.high, next_low)
            levels = np.linspace(1, -1, rows := int(box.height()))[:, None]
            inked = (levels >= low - 1 / rows) & (levels <= high + 1 / rows)
            painter.drawImage(_stretched(box, axis, view), _greys(0.85 * inked))

    return Lane("", 34, paint, stretches=True)


def spectrogram(view: SoundView | None) -> Lane:
    def paint(painter: QPainter, box: QRectF, axis: Axis) -> None:
        if axis.stop - axis.start > LONGEST_SECONDS:
            words = f"Zoom in to {LONGEST_SECONDS:g} s or less to see the spectrogram."
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)
        elif view and view.darkness is not None:
            painter.drawImage(_stretched(box, axis, view), _greys(view.darkness))

    return Lane("", 56, paint, stretches=True)


def labels(name: str, tier: Tier, chosen: Collection[str]) -> Lane:
    def paint(painter: QPainter, box: QRectF, axis: Axis) -> None:
        places = np.flatnonzero((tier.stops >= axis.start) & (tier.starts <= axis.stop))
        left, right = (
            axis.x(ends[places]).clip(-1, axis.width) for ends in (tier.starts, tier.stops)
        )
        for at in np.flatnonzero(right - left >= 1).tolist():
            label = tier.labels[places[at]]
            cell = QRectF(left[at], box.top(), right[at] - left[at], box.height())
            if label in chosen:
                painter.fillRect(cell, _CHOSEN)
            if cell.width() >= _NARROWEST_LABEL:
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, label)
        for at in np.flatnonzero(right == left)[: axis.width // 40].tolist():  # A point tier.
            painter.drawText(int(left[at]) + 2, int(box.bottom()) - 3, tier.labels[places[at]])
        painter.setPen(QColor(palette.BLUE))
        boundaries = np.unique(np.append(left, right).astype(int)).tolist()
        painter.drawLines([QLineF(x, box.top(), x, box.bottom()) for x in boundaries])

    return Lane(name, 16, paint, tier)


def frames(quality: Quality, times: Floats) -> Lane:
    def paint(painter: QPainter, box: QRectF, axis: Axis) -> None:
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, axis.edges)
        pixels = quality_columns(quality, nearest, int(box.height()))
        step = (times[-1] - times[0]) / (len(times) - 1)
        filmed = (axis.edges >= times[0] - step / 2) & (axis.edges <= times[-1] + step / 2)
        pixels[:, ~filmed] = PAPER.lightness()
        painter.drawImage(box.topLeft(), as_image(pixels[:, :-1]))

    return Lane("", 10, paint)


def trace(title: str, times: Floats, values: Floats) -> Lane:
    """`values` has one for each time, and NaN leaves a gap."""

    def paint(painter: QPainter, box: QRectF, axis: Axis) -> None:
        firsts = np.searchsorted(times, axis.edges)
        at_edges = np.interp(axis.edges, times, values, np.nan, np.nan)
        padded, empty = np.append(values, np.nan), firsts[1:] == firsts[:-1]

        def extreme(pick: np.ufunc) -> Floats:
            inside = np.where(empty, np.nan, pick.reduceat(padded, firsts)[:-1])
            return pick(pick(at_edges[:-1], at_edges[1:]), inside)

        low, high = extreme(np.fmin), extreme(np.fmax)
        if not len(drawn := np.flatnonzero(np.isfinite(low))):
            return
        bottom, top = float(low[drawn].min()), float(high[drawn].max())
        scale = (box.height() - 6) / max(top - bottom, 1e-9)
        lows, highs = (box.bottom() - 3 - (ends[drawn] - bottom) * scale for ends in (low, high))
        painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, f"{top:.3g}")
        painter.drawText(
            box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, f"{bottom:.3g}"
        )
        painter.setPen(QColor(palette.VERMILION))
        painter.drawLines(
            list(map(QLineF, drawn.tolist(), lows + 0.7, drawn.tolist(), highs - 0.7, strict=True))
        )

    return Lane(title, 52, paint, stretches=True)


def _stretched(box: QRectF, axis: Axis, view: SoundView) -> QRectF:
    """Return where a view belongs, which until the next one is ready may be of another stretch."""
    left, right = axis.x(np.array([view.start, view.stop])).tolist()
    return QRectF(left, box.top(), right - left, box.height())


def _greys(darkness: Floats) -> QImage:
    return as_image(np.repeat(250 * (1 - darkness[..., None]), 3, axis=2))
