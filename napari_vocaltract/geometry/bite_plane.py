"""The occlusal frame, from sensors on a plate held between the teeth."""

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import unit
from napari_vocaltract.geometry.head_motion import spans
from napari_vocaltract.geometry.types import Floats

_LEAST_HEIGHT_MM = 30


def occlusal_frame(plate: Floats, head: Floats, rough: Floats) -> tuple[Floats, Floats]:
    """Return the origin, at the plate's foremost sensor, and front, up and right as rows.

    `plate` and `head` are (sensors, 3) millimetres; `rough` is the frame to within 45 degrees.
    A plate whose sensors lie in a line leaves the roll open. The head's sensor most nearly
    above that line, such as the nasion's, then settles it, or else the rough frame does.
    """
    if not spans(plate, 1):
        raise VocalTractError("a bite plate needs at least two sensors, well apart")
    foremost = int((plate @ rough[0]).argmax())
    origin = plate[foremost]
    front = unit(origin - np.delete(plate, foremost, axis=0).mean(axis=0))
    if not front @ rough[0] > 0.4:
        raise VocalTractError("the bite plate's sensors do not run from front to back")
    if spans(plate, 2):
        normal = np.linalg.svd(plate - plate.mean(axis=0))[2][2]
        up = normal if normal @ rough[1] > 0 else -normal
        front = unit(_across(front, up))
    else:
        up = unit(_across(rough[1], front))
        rises = [_across(sensor - origin, front) for sensor in head]
        above = [unit(rise) for rise in rises if rise @ up > _LEAST_HEIGHT_MM]
        nearest = max(above, key=lambda rise: rise @ up, default=up)
        up = nearest if nearest @ up > np.sqrt(0.5) else up
    return origin, np.array([front, up, np.cross(front, up)])


def _across(vector: Floats, axis: Floats) -> Floats:
    return vector - (vector @ axis) * axis
