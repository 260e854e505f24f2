"""How the head moved between two pictures, from the pictures alone."""

import cv2
import numpy as np

from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Picture

# The face and skull base, which speech does not move: back, front, low and high, in millimetres
# from the middle and the top of the palate.
_WINDOW_MM = (-60.0, 55.0, 2.0, 60.0)
_CELL_MM = 1.5
_BLURS_IN_CELLS = (15, 5)
_LEAST_LIKENESS = 0.7
_MOST_DEGREES = 15.0
# Less than this is noise, which would add up from each copied frame to the next.
_STILL_PIXELS = 0.5

View = tuple[Picture, Calibration]


def head_shift(first: View, second: View, palate_mm: Floats) -> Rigid | None:
    """Return the movement, in millimetres, that takes the first picture's head to the second's.

    `palate_mm` lies in the first picture. Where the two do not match, the answer is None.
    """
    back, front, low, high = _WINDOW_MM
    corner = np.array([palate_mm[:, 0].mean() + back, palate_mm[:, 1].max() + low])
    size = np.array([front - back, high - low])
    margin = 15 * _CELL_MM
    skull = _window(first, corner, size)
    surroundings = _window(second, corner - margin, size + 2 * margin)
    warp = np.array([[1, 0, margin / _CELL_MM], [0, 1, margin / _CELL_MM]], np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-5)
    try:
        for blur in _BLURS_IN_CELLS:
            likeness, warp = cv2.findTransformECC(  # type: ignore[assignment]
                skull, surroundings, warp, cv2.MOTION_EUCLIDEAN, until, np.empty(0), blur
            )
    except cv2.error:  # How OpenCV says that the pictures have nothing in common.
        return None
    degrees = float(np.degrees(np.arctan2(warp[1, 0], warp[0, 0])))
    if likeness < _LEAST_LIKENESS or abs(degrees) > _MOST_DEGREES:
        return None
    movement = Rigid.about(corner, degrees, warp[:, 2] * _CELL_MM - margin)
    corners = corner + size * [(0, 0), (0, 1), (1, 0), (1, 1)]
    moved_mm = np.hypot(*(movement.apply(corners) - corners).T).mean()
    return movement if moved_mm > _STILL_PIXELS * second[1].mm_per_pixel else Rigid()


def _window(view: View, corner: Floats, size: Floats) -> Picture:
    """Return the picture on a grid whose columns run along x and whose rows run along y."""
    picture, calibration = view
    smooth = cv2.GaussianBlur(
        picture.astype(np.float32), (0, 0), max(_CELL_MM / calibration.mm_per_pixel / 2, 0.3)
    )
    steps = calibration.to_pixels(_CELL_MM * np.eye(2))
    to_pixels = np.column_stack([steps, calibration.to_pixels(corner)])
    columns, rows = np.round(size / _CELL_MM).astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(smooth, to_pixels, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
