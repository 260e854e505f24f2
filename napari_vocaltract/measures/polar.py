"""Curves read off at fixed fan angles, or at even steps along them."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.rows import between, interpolate_rows
from napari_vocaltract.geometry.splines import SAME_POINT, Splines
from napari_vocaltract.geometry.types import Floats, Mask

_PIECES = 60
"""A spline is read as at least this many straight pieces."""


@dataclass(frozen=True)
class Curves:
    """Splines with one number of points each, in millimetres."""

    points: Floats
    """(curves, points, 2)."""
    confidence: Floats
    error_mm: Floats
    unseen: Mask
    """(curves, points - 1): whether the stretch after each point was bridged and not seen."""


@dataclass(frozen=True)
class Samples:
    """Places on curves, with NaN for those that are not known."""

    points: Floats
    """(curves, places, 2)."""
    confidence: Floats
    """Known wherever there is a curve, even if the place is withheld."""
    inferred: Mask
    doubtful: Mask
    """Seen, but with too great an expected error."""


def to_polar(points: Floats) -> tuple[Floats, Floats]:
    """Return degrees and radii about (0, 0). The lips are at 0, straight up is 90, the back 180."""
    x, y = points[..., 0], points[..., 1]
    # The jump in angle lies straight down, where no tongue is.
    return np.degrees(np.arctan2(-x, y)) + 90, np.sqrt(x * x + y * y)


def along_curves(curves: Curves, count: int, max_error_mm: float = np.inf) -> Samples:
    """Return `count` evenly spaced places on each curve, both ends included."""
    lines = _polylines(curves.points)
    reached = _reached(lines)
    shares = reached / reached[:, -1:]
    places = interpolate_rows(np.linspace(0, 1, count), shares, np.arange(lines.shape[1]))
    return _sampled(curves, lines, places, max_error_mm)


def on_fan(curves: Curves, degrees: Floats, max_error_mm: float = np.inf) -> Samples:
    """Return where lines from (0, 0) at rising angles meet each curve: the furthest, of several."""
    lines = _polylines(curves.points)
    angles = to_polar(lines)[0]
    passed = np.searchsorted(degrees, angles)
    counts = np.abs(np.diff(passed)) * (np.abs(np.diff(angles)) < 180)
    curve, piece = np.nonzero(counts)
    counts, first = counts[curve, piece], np.minimum(passed[curve, piece], passed[curve, piece + 1])
    ray = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    curve, piece = np.repeat(curve, counts), np.repeat(piece, counts)

    cos, sin = np.cos(np.radians(degrees))[ray], np.sin(np.radians(degrees))[ray]
    start = curve * lines.shape[1] + piece
    x, y = lines.reshape(-1, 2).T
    x0, y0, dx, dy = x[start], y[start], np.diff(x)[start], np.diff(y)[start]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.clip(np.nan_to_num((x0 * sin - y0 * cos) / (dy * cos - dx * sin)), 0, 1)
    radius, slot = (x0 + share * dx) * cos + (y0 + share * dy) * sin, curve * len(degrees) + ray
    furthest, places = np.full((2, len(lines) * len(degrees)), [[-np.inf], [np.nan]])
    np.maximum.at(furthest, slot, radius)
    outer = radius == furthest[slot]
    places[slot[outer]] = (piece + share)[outer]
    return _sampled(curves, lines, places.reshape(len(lines), -1), max_error_mm)


def _reached(lines: Floats) -> Floats:
    steps = np.diff(lines, axis=1)
    lengths = np.sqrt(steps[..., 0] ** 2 + steps[..., 1] ** 2) + SAME_POINT
    return np.pad(lengths.cumsum(axis=1), ((0, 0), (1, 0)))


def _polylines(points: Floats) -> Floats:
    """Cut every span into the same number of pieces, so that a piece's span is known."""
    spans = points.shape[1] - 1
    if spans >= _PIECES:
        return points
    steps, knots = -(-_PIECES // spans), _reached(points)
    inner = knots[:, :-1, None] + np.diff(knots)[..., None] * np.arange(steps) / steps
    return Splines(list(points)).at(np.hstack([inner.reshape(len(points), -1), knots[:, -1:]]))


def _sampled(curves: Curves, lines: Floats, places: Floats, max_error_mm: float) -> Samples:
    missed, places = np.isnan(places), np.nan_to_num(places)
    spans = curves.unseen.shape[1]
    on_spans = places * (spans / (lines.shape[1] - 1))
    span = np.minimum(on_spans.astype(int), spans - 1)
    inferred = np.take_along_axis(curves.unseen, span, axis=1) & ~missed
    errors = between(np.nan_to_num(curves.error_mm, posinf=1e9), on_spans)
    doubtful = (errors > max_error_mm) & ~inferred & ~missed
    points = np.dstack([between(lines[..., 0], places), between(lines[..., 1], places)])
    points[missed | inferred | doubtful] = np.nan
    confidence = np.where(missed, np.nan, between(curves.confidence, on_spans))
    return Samples(points, confidence, inferred, doubtful)
