"""Where on a picture a file's coordinates may lie, before anyone looks at the picture."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Floats, Shapes
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours.target import Target

MOSTLY = 0.9
"""The share of the points that must be on the picture for a place to be believed."""
_UNSCALED_SPAN = 0.6


@dataclass(frozen=True)
class Place:
    """Takes the file's coordinates to pixels."""

    factors: Floats
    origin: Floats
    doubts: tuple[str, ...] = ()

    def to_pixels(self, points: Floats) -> Floats:
        return points * self.factors + self.origin


def source_of(contours: Contours) -> Shapes:
    """Return the coordinates that say most about the picture."""
    return contours.pixels or contours.fractions or contours.millimetres


def all_points(shapes: Shapes) -> Floats:
    return np.concatenate([points for shape in shapes.values() for points in shape.values()])


def likely_places(contours: Contours, target: Target) -> list[Place]:
    """Return the places worth trying, with the first guess first."""
    if contours.pixels:
        return [Place(np.ones(2), np.zeros(2))]
    if contours.fractions:
        return [Place(target.size, np.full(2, -0.5))]
    points = all_points(contours.millimetres)
    low, high = np.percentile(points, [1, 99], axis=0)
    doubts = []
    if target.mm_per_pixel:
        pixels_per_mm = 1 / target.mm_per_pixel
    else:
        pixels_per_mm = _UNSCALED_SPAN * float((target.size / np.maximum(high - low, 10)).min())
        doubts.append("The scan has no scale, so the contours were only sized to fit the picture.")
    # Angles are those of the fan's own lines, whichever way the speaker faces.
    facing = "right" if contours.about_apex else target.facing
    if not facing:
        doubts.append("The scan's facing is not set; the lips were taken to be on the right.")
    factors = Calibration(1, facing or "right").to_pixels(np.full(2, pixels_per_mm))

    def place(origin: Floats, where: str) -> Place:
        doubt = f"The file does not say where its millimetres lie on this scan; put {where}."
        return Place(factors, origin, (*doubts, doubt))

    places = []
    if target.probe_origin is not None:
        apex = np.array(target.probe_origin, float)
        if contours.about_apex:
            return [Place(factors, apex, tuple(doubts))]
        places.append(place(apex, "their origin at the probe's"))
    # AAA measures from the lower corner behind the tongue, and our tables from the first pixel.
    corner = np.where(factors < 0, target.size, 0) - 0.5
    places.append(place(corner, "their origin at the picture's lower corner"))
    places.append(place(np.zeros(2), "their origin at the first pixel"))
    middle = place((target.size - 1 - (low + high) * factors) / 2, "them in the picture's middle")
    return [p for p in places if target.share_inside(p.to_pixels(points)) >= MOSTLY] + [middle]
