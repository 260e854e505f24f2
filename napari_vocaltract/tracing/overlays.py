"""Paint out what an ultrasound machine draws: the black round the fan, white bars and text."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Floats, Mask

_BLACK, _WHITE = 0.02, 0.8
_BESIDE_LETTER, _BESIDE_BAR = 0.35, 0.6
_LETTER_MM = 10.0
_SPECKLE_GAP_MM = 7.0
_FILL_MM = 2.0, 12.0


def without_overlays(levels: Floats, mm_per_pixel: float) -> Floats:
    """Return grey levels from 0 to 1 with those parts filled in from their rims.

    A true shadow may be as black as the surround, but it fades out, so its rim fills it with black.
    """
    gap = _square(round(_SPECKLE_GAP_MM / 2 / mm_per_pixel))
    black = cv2.morphologyEx((levels <= _BLACK).astype(np.uint8), cv2.MORPH_OPEN, gap)
    marks = _grown(_white_marks(levels, mm_per_pixel), 1)
    hidden = marks | (black > 0)
    if not hidden.any():
        return levels
    rim = (_grown(hidden, 2) & ~hidden & (levels < _WHITE)).astype(np.float32)
    total, weight = _spread(levels * rim, mm_per_pixel), _spread(rim, mm_per_pixel)
    return np.where(hidden, total / (weight + 1e-5), levels)


def _white_marks(levels: Floats, mm_per_pixel: float) -> Mask:
    """Find letters and bars. Unlike a saturated echo, they end within a pixel or two."""
    white = levels >= _WHITE
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(white.astype(np.uint8))
    outline = white & _grown(~white, 1)
    darkest_beside = cv2.erode(levels, _square(1))[outline]
    owners = labels[outline].astype(int)
    perimeter = np.bincount(owners, minlength=count)
    beside = np.bincount(owners, darkest_beside, count) / np.maximum(perimeter, 1)
    width, height, area = boxes[:, 2:].T
    small = np.maximum(width, height) * mm_per_pixel < _LETTER_MM
    letter = small & (beside < _BESIDE_LETTER)
    bar = ~small & (area > 0.8 * width * height) & (beside < _BESIDE_BAR)
    return white & (letter | bar)[labels]


def _spread(values: Floats, mm_per_pixel: float) -> Floats:
    """Blur with a narrow peak and wide skirts, so that a fill is local but reaches far."""
    sizes = [(2 * round(reach / mm_per_pixel) + 1,) * 2 for reach in _FILL_MM]
    return np.sum([cv2.blur(cv2.blur(values, size), size) for size in sizes], axis=0)


def _square(radius: int) -> NDArray[np.uint8]:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def _grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _square(radius)) > 0
