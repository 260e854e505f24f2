"""Finding the apex of an ultrasound fan from its outline in a picture."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask, Picture

_WORKING_SIDE = 400
_SMALLEST_SIDE = 100
"""In a smaller picture anything has a straight edge or two."""
_THRESHOLDS = (0.002, 0.015, 0.05, 0.1)
"""Shares of the grey range above the background. Compression smears the fan into the lowest."""
_BAR_UNEVENNESS = 0.015
_LETTERING = np.ones((5, 5), np.uint8)
_LEAST_AREA = 0.06
_HALF_ANGLES = np.radians(np.arange(10, 85, 0.5))
_ON_OUTLINE = 1.0
"""Pixels at the working size."""
_STRAY_PERCENT = 15
_LEAST_SIDES = np.array([[0.33, 0.33], [0.07, 0.55]])
"""Shares of the radius that must be straight in the two sides: either pair will do."""
_LEAST_STRAIGHTNESS = 0.7
_LEAST_ARC = np.radians(40)
_CIRCLES_TRIED = 300


class _Sides(NamedTuple):
    """Lines by their outward normals and distances along those, and the outline each holds."""

    lengths: Floats
    normals: Floats
    distances: Floats


def find_apex(picture: Picture) -> tuple[float, float] | None:
    """Return the x and y of the apex of a fan that opens upwards or downwards, or None.

    It is where the two straight sides meet or, if they do not show, the far arc's centre.
    """
    if min(picture.shape) < _SMALLEST_SIDE:
        return None
    shrink = max(1.0, max(picture.shape) / _WORKING_SIDE)
    size = np.maximum(1, np.round(np.array(picture.shape[::-1]) / shrink)).astype(int)
    small = cv2.resize(picture.astype(np.float32), size.tolist(), interpolation=cv2.INTER_AREA)
    outlines = list(_outlines(small))
    for method in (_where_sides_meet, _centre_of_arc):
        found = [
            (fit[0], fit[1] * flip)
            for outline in outlines
            for flip in np.array([[1, 1], [1, -1]])
            if (fit := method(outline * flip))
        ]
        if found:
            _, apex = max(found, key=lambda fit: fit[0])
            x, y = (apex + 0.5) * picture.shape[::-1] / size - 0.5
            return float(x), float(y)
    return None


def _outlines(picture: Picture) -> Iterator[Floats]:
    """Yield the outline of the largest thing on the background, at each threshold."""
    if not np.ptp(picture):
        return
    levels = (picture - picture.min()) / np.ptp(picture)
    if (levels > 0.97).mean() > max(0.2, (levels < 0.03).mean() / 2):
        yield from _outlines_on_black(1 - levels)
    yield from _outlines_on_black(levels)


def _outlines_on_black(levels: Picture) -> Iterator[Floats]:
    background = np.percentile(levels, 10)
    is_bar = _bars(levels - background)[:, None] | _bars(levels.T - background)
    for threshold in _THRESHOLDS:
        mask = ((levels > background + threshold) & ~is_bar).astype(np.uint8)
        solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _LETTERING)
        contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        # A shadow can split the fan, so every sizeable piece counts.
        areas = np.array([cv2.contourArea(contour) for contour in contours])
        if areas.max(initial=0) > _LEAST_AREA * mask.size:
            points = np.vstack(
                [contours[at] for at in np.flatnonzero(areas > areas.max() / 10).tolist()]
            )
            yield points.reshape(-1, 2).astype(float)


def _bars(levels: Picture) -> Mask:
    """Mark the rows that are of one even grey from end to end, but for any lettering."""
    unevenness = np.median(np.abs(levels - np.median(levels, axis=1, keepdims=True)), axis=1)
    return ((levels > _THRESHOLDS[-1]).mean(axis=1) > 0.95) & (unevenness < _BAR_UNEVENNESS)


def _where_sides_meet(outline: Floats) -> tuple[float, Floats] | None:
    """Return the product of the lengths, and the crossing, of mirrored sides that open upwards."""
    sides = [_straightest(outline, way) for way in (-1, 1)]
    best = int((sides[0].lengths * sides[1].lengths).argmax())
    short, long = sorted(sides, key=lambda side: side.lengths[best])
    normal, distance = long.normals[best], long.distances[best]
    for _ in range(3):
        on_long = _on_line(outline, normal, distance)
        if len(on_long) < 10:
            return None
        across = np.linalg.eigh(np.cov(on_long.T))[1][:, 0]
        normal = across * np.sign(across @ normal)
        distance = on_long.mean(axis=0) @ normal
    # A wider band holds little more of a line, but much more of an arc that it touches.
    if len(on_long) < _LEAST_STRAIGHTNESS * len(_on_line(outline, normal, distance, band=6)):
        return None
    # A shadow may leave a mere stub of the other side, which gives its place but not its angle.
    on_short = _on_line(outline, short.normals[best], short.distances[best])
    normals = np.array([normal, normal * [-1, 1]])
    if abs(np.linalg.det(normals)) < 0.1:
        return None
    distances = np.array([distance, on_short.mean(axis=0) @ normals[1]])
    # The outline runs through the centres of the last pixels inside the fan.
    apex = np.linalg.solve(normals, distances + np.abs(normal).max() / 2)
    radius = np.percentile(np.linalg.norm(outline - apex, axis=1), 100 - _STRAY_PERCENT)
    lengths = np.array([short.lengths[best], long.lengths[best]])
    is_fan = (lengths > radius * _LEAST_SIDES).all(axis=1).any()
    return (float(lengths.prod()), apex) if is_fan else None


def _on_line(outline: Floats, normal: Floats, distance: float, band: float = 1.5) -> Floats:
    return outline[np.abs(outline @ normal - distance) <= band * _ON_OUTLINE]


def _straightest(outline: Floats, way: int) -> _Sides:
    """At each half angle, find the line along the left or right that holds the most outline."""
    normals = np.column_stack([way * np.cos(_HALF_ANGLES), np.sin(_HALF_ANGLES)])
    lengths, distances = [], []
    for normal, along in zip(normals, np.sort(normals @ outline.T), strict=True):
        outermost = along[len(along) // 2 :]
        ends = np.searchsorted(outermost, outermost + 1.5 * _ON_OUTLINE)
        held = np.where(
            len(outermost) - ends <= len(along) * _STRAY_PERCENT / 100,
            ends - np.arange(len(outermost)),
            0,
        )
        lengths.append(held.max() / np.abs(normal).max())
        distances.append(outermost[held.argmax()] + 0.75 * _ON_OUTLINE)
    return _Sides(np.array(lengths), normals, np.array(distances))


def _centre_of_arc(outline: Floats) -> tuple[float, Floats] | None:
    """Return the length and the centre of an arc that bounds the outline from above."""
    # In these terms a circle is a plane: x² + y² = 2 cx x + 2 cy y + c.
    terms, squares = np.column_stack([2 * outline, np.ones(len(outline))]), (outline**2).sum(axis=1)
    # Neighbours along the outline are likelier to lie on one arc than any three points are.
    starts = np.linspace(0, len(outline), _CIRCLES_TRIED, endpoint=False).astype(int)
    triples = (starts[:, None] + np.arange(3) * (len(outline) // 14)) % len(outline)
    circles = (np.linalg.pinv(terms[triples]) @ squares[triples, None])[..., 0]
    misses = _beyond(outline, circles)
    encloses = (misses > 3 * _ON_OUTLINE).mean(axis=1) < 0.02
    is_below = circles[:, 1] > np.percentile(outline[:, 1], 90)
    is_near = np.abs(circles[:, :2] - outline.mean(axis=0)).max(axis=1) < 2 * _WORKING_SIDE
    held = (np.abs(misses) <= _ON_OUTLINE) & (encloses & is_below & is_near)[:, None]
    on_arc = held[held.sum(axis=1).argmax()]
    if on_arc.mean() < 0.15:
        return None
    for _ in range(3):
        circle = np.linalg.lstsq(terms[on_arc], squares[on_arc])[0]
        on_arc = np.abs(_beyond(outline, circle[None])[0]) <= _ON_OUTLINE
    x, y = (outline[on_arc] - circle[:2]).T
    is_arc = on_arc.any() and np.ptp(np.arctan2(x, -y)) > _LEAST_ARC
    return (float(on_arc.sum()), circle[:2]) if is_arc else None


def _beyond(outline: Floats, circles: Floats) -> Floats:
    """Return how far each point lies outside each circle."""
    x, y, constant = circles.T[..., None]
    radii = np.sqrt(np.abs(constant + x**2 + y**2))
    return np.hypot(outline[:, 0] - x, outline[:, 1] - y) - radii
