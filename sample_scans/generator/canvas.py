"""A fine grid in head coordinates on which tissues are painted, each over the last."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from napari_vocaltract.geometry.types import Floats, Picture

STEP_MM = 0.4
CORNER = np.array([-215.0, -135.0])
"""The centre of pixel 0, 0. Columns run forward and rows run up."""
SHAPE = (860, 680)

# Signal in a T1-weighted scan, with fat at about 1.
AIR = 0.0
BONE = 0.05
FLUID = 0.11
MUSCLE = 0.37
GREY_MATTER = 0.46
MUCOSA = 0.52
MARROW = 0.58
WHITE_MATTER = 0.72
FAT = 0.95


def blurred(picture: Floats, millimetres: float) -> Picture:
    return cv2.GaussianBlur(picture, (0, 0), millimetres / STEP_MM)


def look_up(
    picture: Floats, columns: Floats, rows: Floats, border: int = cv2.BORDER_CONSTANT
) -> Picture:
    """Return the picture's values at fractional pixels."""
    places = columns.astype(np.float32), rows.astype(np.float32)
    return cv2.remap(picture, *places, cv2.INTER_LINEAR, borderMode=border)


@cache
def mottle(across_mm: float, up_mm: float) -> Floats:
    """Return smooth noise of unit variance, the same in every scan as a tissue's texture is."""
    rng = np.random.default_rng([round(across_mm * 10), round(up_mm * 10)])
    white = rng.standard_normal(SHAPE, dtype=np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), sigmaX=across_mm / STEP_MM, sigmaY=up_mm / STEP_MM)
    return np.asarray(smooth / smooth.std(), np.float32)


@dataclass
class Canvas:
    signal: Floats = field(default_factory=lambda: np.zeros(SHAPE, np.float32))

    def fill(
        self,
        outline: Floats,
        level: float | Floats,
        *,
        grain: float = 0.05,
        soft: float = 0,
        opacity: float = 1,
    ) -> None:
        """Paint inside an outline, with a mottle of `grain` and an edge blurred by `soft` mm."""
        self._paint(outline, 0, level, grain, soft, opacity)

    def stroke(
        self,
        line: Floats,
        width: float,
        level: float,
        *,
        grain: float = 0.05,
        soft: float = 0,
        opacity: float = 1,
    ) -> None:
        """Paint a line `width` millimetres wide."""
        self._paint(line, width, level, grain, soft, opacity)

    def bone(self, outline: Floats, marrow: float = MARROW, cortex_mm: float = 1.6) -> None:
        """Paint marrow within a dark cortex that is centred on the outline."""
        self.fill(outline, marrow, grain=0.13)
        self.stroke(np.vstack([outline, outline[0]]), cortex_mm, BONE, opacity=0.88)

    def _paint(
        self,
        line: Floats,
        width: float,
        level: float | Floats,
        grain: float,
        soft: float,
        opacity: float,
    ) -> None:
        pixels = (line - CORNER) / STEP_MM
        margin = (width / 2 + 3 * soft) / STEP_MM + 2
        low = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
        high = np.minimum(pixels.max(axis=0) + margin, SHAPE[::-1]).astype(int)
        cover = _coverage(pixels - low + 0.5, width / STEP_MM, *(high - low))
        if soft:
            cover = blurred(cover, soft)
        box = np.s_[low[1] : high[1], low[0] : high[0]]
        texture = 1 + grain * (0.8 * mottle(0.7, 0.7)[box] + 0.6 * mottle(2.2, 2.2)[box])
        paint = np.broadcast_to(level, SHAPE)[box] * texture
        self.signal[box] += opacity * cover * (paint - self.signal[box])


def _coverage(line: Floats, width: float, columns: int, rows: int) -> Floats:
    """Return the share of each pixel under a line, or within it if it has no width.

    Agg gives exact areas, where OpenCV's polygons would move every edge by half a pixel.
    """
    renderer = RendererAgg(columns, rows, 72)
    pen = renderer.new_gc()
    pen.set_linewidth(width)
    pen.set_capstyle("round")
    pen.set_snap(False)
    renderer.draw_path(pen, Path(line), IdentityTransform(), None if width else (0, 0, 0))
    return np.asarray(renderer.buffer_rgba())[::-1, :, 3].astype(np.float32) / 255
