"""The strip along the timeline that shows how sure the tracking is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtGui import QImage, QPainter
from qtpy.QtWidgets import QWidget
from scipy.ndimage import binary_dilation

from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.project.tracking.review import Quality

_HEIGHT = 14
_EMPTY, _HIDDEN = (40, 40, 40), (130, 130, 130)


class QualityStrip(QWidget):
    """Each column shows the worst of its frames, so that no bad frame hides in a long film."""

    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip(
            "Expected error: blue under 0.5 mm, yellow about 1.25, red over 2. White: traced by "
            "hand. Pink: suggested. Grey: not visible. Click to go there."
        )
        self.setFixedHeight(_HEIGHT)
        self._quality: Quality | None = None
        self._suggested: Sequence[int] = ()
        self.hide()

    def show_quality(self, quality: Quality | None, suggested: Sequence[int] = ()) -> None:
        self._quality, self._suggested = quality, suggested
        self.setVisible(quality is not None)
        self.update()

    def mousePressEvent(self, event: Any) -> None:
        if quality := self._quality:
            starts = self._starts(len(quality.reel))
            column = int(np.clip(event.position().x(), 0, len(starts) - 1))
            start, stop = np.append(starts, [len(quality.reel)])[column : column + 2]
            errors = np.nan_to_num(quality.error_mm[start : max(stop, start + 1)])
            self.clicked.emit(int(start + errors.argmax()))

    def paintEvent(self, event: Any) -> None:
        if (quality := self._quality) is None:
            return
        pixels = quality_columns(quality, self._starts(len(quality.reel)), _HEIGHT, self._suggested)
        painter = QPainter(self)
        painter.drawImage(0, 0, as_image(pixels))
        painter.end()

    def _starts(self, count: int) -> np.ndarray:
        width = max(self.width(), 3)
        return np.arange(width) * count // width


def quality_columns(
    quality: Quality, starts: np.ndarray, height: int, suggested: Sequence[int] = ()
) -> Picture:
    """Return RGB columns, each for the frames from its start to the next column's."""
    worst = np.fmax.reduceat(quality.error_mm, starts)
    shades = palette.error_shades(worst)
    shades[np.isnan(worst)] = _EMPTY
    shades[np.logical_or.reduceat(quality.hidden, starts) & np.isnan(worst)] = _HIDDEN
    pixels = np.tile(shades.astype(np.uint8), (height, 1, 1))
    wanted = np.zeros(len(quality.reel), bool)
    wanted[list(suggested)] = True
    for marked, colour in ((wanted, palette.PURPLE), (quality.by_hand, palette.WHITE)):
        columns = binary_dilation(np.logical_or.reduceat(marked, starts))
        pixels[: height // 2, columns] = palette.rgb(colour)
    return pixels


def as_image(rgb: Picture) -> QImage:
    height, width, _ = rgb.shape
    data = rgb.astype(np.uint8).tobytes()
    return QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
