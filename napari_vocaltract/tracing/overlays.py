"""Paint out what an ultrasound machine draws: the black round the fan, white bars and text."""

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask

_BLACK, _WHITE = 0.02, 0.8
_SHARP_DROP = 0.55
_LETTER_MM = 10.0
_FILL_MM = 3.0


def without_overlays(levels: Floats, mm_per_pixel: float) -> Floats:
    """Return grey levels from 0 to 1 with those parts filled in from their rims.

    A true shadow may be as black as the surround, but it fades out, so its rim fills it with black.
    """
    black = cv2.morphologyEx((levels <= _BLACK).astype(np.uint8), cv2.MORPH_OPEN, _square(2))
    marks = _grown(_white_marks(levels, mm_per_pixel), 1)
    hidden = marks | _grown(black > 0, 1)
    if not hidden.any():
        return levels
    rim = (_grown(hidden, 1) & ~hidden & (levels < _WHITE)).astype(np.float32)
    width = 2 * round(_FILL_MM / mm_per_pixel) + 1
    total, weight = (
        cv2.blur(cv2.blur(part, (width, width)), (width, width)) for part in (levels * rim, rim)
    )
    return np.where(marks | (hidden & (levels < _WHITE)), total / (weight + 1e-4), levels)


def _white_marks(levels: Floats, mm_per_pixel: float) -> Mask:
    """Find letters and bars. Unlike a saturated echo, they end within a pixel or two."""
    white = levels >= _WHITE
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(white.astype(np.uint8))
    outline = white & _grown(~white, 1)
    darkest_beside = cv2.erode(levels, _square(1))[outline]
    sharp = np.bincount(labels[outline], darkest_beside - _SHARP_DROP, count) < 0
    width, height, area = boxes[:, 2:].T
    letter = np.maximum(width, height) * mm_per_pixel < _LETTER_MM
    bar = area > 0.8 * width * height
    return (sharp & (letter | bar))[labels]


def _square(radius: int) -> Mask:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def _grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _square(radius)) > 0
