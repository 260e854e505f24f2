"""Poses as pictures, drawn fast and without a display."""

from functools import cache, lru_cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from napari_vocaltract.animation.pose import Look, Pose
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.drawing.marks import SHEET, Disc, Fill, Mark, Strokes, Text
from napari_vocaltract.io.drawing.palette import greyed, rgb
from napari_vocaltract.io.drawing.sheet import Backdrop, Sheet
from napari_vocaltract.io.scans import as_grey_levels
from napari_vocaltract.models.pca import ShapeModel

FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
"""It has the International Phonetic Alphabet."""
SIDES = (64, 4096)
USUAL_LOOK = Look()

_BITS = 4
"""OpenCV takes places in fixed point."""
_WIDEST_BESIDE = 2
_ANCHORS = {"left": "ls", "center": "ms", "right": "rs"}


class Painter:
    """Draws the poses of one model as square RGB pictures."""

    def __init__(
        self,
        model: ShapeModel,
        look: Look = USUAL_LOOK,
        backdrop: Backdrop | None = None,
        side: int = SHEET,
    ) -> None:
        if not SIDES[0] <= side <= SIDES[1]:
            raise VocalTractError(
                f"a picture's side is {SIDES[0]} to {SIDES[1]} pixels, not {side}"
            )
        self._sheet, self._side, self._zoom = Sheet(model, look, backdrop), side, side / SHEET
        self.mm_per_pixel = self._sheet.mm_per_unit / self._zoom
        ground, scan = self._sheet.theme.ground, self._sheet.scan(side)
        self._ground, self._lost_ground = (
            np.full((side, side, 3), rgb(colour), np.uint8) if scan is None else scan
            for colour in (ground, greyed(ground))
        )

    def paint(self, pose: Pose, beside: Picture | None = None) -> Picture:
        """Return (rows, columns, 3) uint8. `beside` stands to the right, at the same height."""
        picture = (self._lost_ground if pose.lost else self._ground).copy()
        for mark in self._sheet.marks(pose):
            self._draw(picture, mark)
        return picture if beside is None else cv2.hconcat([picture, self._fitted(beside)])

    def _draw(self, picture: Picture, mark: Mark) -> None:
        colour = rgb(mark.colour)
        match mark:
            case Fill(outline, _, 1.0):
                cv2.fillPoly(picture, [self._fixed(outline)], colour, cv2.LINE_AA, _BITS)
            case Fill(outline, _, opacity):
                corners = self._fixed(outline)
                left, top = np.maximum(corners.min(axis=0) >> _BITS, 0)
                right, bottom = np.maximum((corners.max(axis=0) >> _BITS) + 2, 0)
                if (under := picture[top:bottom, left:right]).size:
                    inside = corners - np.array([left, top], np.int32) * 2**_BITS
                    filled = cv2.fillPoly(under.copy(), [inside], colour, cv2.LINE_AA, _BITS)
                    under[:] = cv2.addWeighted(filled, opacity, under, 1 - opacity, 0)
            case Strokes(lines, _, width):
                # OpenCV's smoothing adds about a pixel.
                thickness = max(round(width * self._zoom - 1), 1)
                paths = list(self._fixed(lines))
                cv2.polylines(picture, paths, False, colour, thickness, cv2.LINE_AA, _BITS)
            case Disc(centre, _, radius):
                at, size = self._fixed(centre).tolist(), round(radius * self._zoom * 2**_BITS)
                cv2.circle(picture, at, size, colour, cv2.FILLED, cv2.LINE_AA, _BITS)
            case Text(words, _, x, baseline, size, align):
                cover, left, top = _lettering(words, max(round(size * self._zoom), 1), align)
                x, y = round(x * self._zoom), round(baseline * self._zoom)
                _tint(picture, cover, x + left, y + top, colour)

    def _fixed(self, places: Floats) -> np.ndarray:
        near = np.minimum(np.maximum(places, -SHEET), 2 * SHEET)
        return (near * (self._zoom * 2**_BITS)).astype(np.int32)

    def _fitted(self, picture: Picture) -> Picture:
        """Scale a picture to our height. Its width is even, as films need."""
        levels = picture if picture.dtype == np.uint8 else as_grey_levels(picture)
        rows, columns = levels.shape[:2]
        zoom = self._side * min(1 / rows, _WIDEST_BESIDE / columns)
        width, height = 2 * max(round(columns * zoom / 2), 1), max(round(rows * zoom), 1)
        fitted = cv2.resize(levels, (width, height))
        if spare := self._side - height:
            fitted = cv2.copyMakeBorder(fitted, 0, spare, 0, 0, cv2.BORDER_CONSTANT)
        return fitted if fitted.ndim == 3 else cv2.cvtColor(fitted, cv2.COLOR_GRAY2RGB)


def _tint(picture: Picture, cover: Picture, left: int, top: int, colour: tuple[int, ...]) -> None:
    """Lay a colour over part of a picture, as thickly as `cover` says from 0 to 255."""
    bottom, right = max(top + cover.shape[0], 0), max(left + cover.shape[1], 0)
    under = picture[max(top, 0) : bottom, max(left, 0) : right]
    if under.size:
        cover = cover[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
        paint = cv2.merge([cv2.convertScaleAbs(cover, alpha=level / 255) for level in colour])
        kept = cv2.multiply(under, cv2.cvtColor(~cover, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        under[:] = cv2.add(kept, paint)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)


@lru_cache(512)
def _lettering(words: str, size: int, align: str) -> tuple[Picture, int, int]:
    """Return how thickly text covers each pixel, and where its corner lies from its anchor."""
    font, anchor = _font(size), _ANCHORS[align]
    left, top, right, bottom = map(int, font.getbbox(words, anchor=anchor))
    cover = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(cover).text((-left, -top), words, 255, font, anchor)
    return np.asarray(cover), left, top
