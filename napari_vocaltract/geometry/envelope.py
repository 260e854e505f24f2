"""The roof of the mouth, as far as a moving tongue shows it."""

from collections.abc import Sequence

import numpy as np
import scipy

from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.progress import Progress, reporting, unreported

_RAY_DEGREES = 2.0
_ANGLES = np.radians(np.arange(-40, 61, _RAY_DEGREES))
"""From upright towards the lips. Further back the tongue faces the pharynx."""
_POINTS_A_TONGUE = 200
_TONGUES_A_BATCH = 256
_STRAY_SHARE = 0.02
_LEAST_SIGHTINGS = 3
_LEAST_RISE_MM = 3.0
_TROUGH_MM = 2.0
_LEAST_RUN = 0.6
_SHORTEST_STRETCH = 3


def upper_envelope(
    tongues: Sequence[Floats],
    seen: Sequence[Mask],
    origin: Floats,
    pressed: bool,
    progress: Progress = unreported,
) -> Floats:
    """Return how high the tongues rise, on rays from `origin`, from front to back.

    All is in anatomical millimetres. A ray gives NaN if the tongue is hardly seen on it or hardly
    moves along it. Unless the tongue was `pressed` to the whole palate, as in a swallow, so does
    a trough between higher places: the palate is a vault, so the tongue fell short of it there.
    """
    starts = reporting(range(0, len(tongues), _TONGUES_A_BATCH), progress)
    batches = (slice(start, start + _TONGUES_A_BATCH) for start in starts)
    reaches = np.concatenate([_reaches(tongues[rows], seen[rows], origin) for rows in batches])
    ranked, rays = -np.sort(-reaches, axis=0), np.arange(len(_ANGLES))
    counts = np.isfinite(reaches).sum(axis=0)
    # The very highest frames are the mistracked ones.
    strays = np.ceil(_STRAY_SHARE * (counts - 1)).astype(int)
    top, bottom = (np.nan_to_num(ranked[at, rays], neginf=0) for at in (strays, counts - 1))
    kept = (counts >= _LEAST_SIGHTINGS) & (top - bottom > _LEAST_RISE_MM)
    directions = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])
    places = top[:, None] * directions
    # Steep ends are the root and the underside of the tip, which face no roof.
    along = np.gradient(places, axis=0)
    level = scipy.ndimage.binary_opening(
        along[:, 0] > _LEAST_RUN * np.abs(along[:, 1]), np.ones(_SHORTEST_STRETCH)
    )
    kept &= np.logical_or.accumulate(level) & np.logical_or.accumulate(level[::-1])[::-1]
    if not pressed and kept.sum() > 2:
        sides = scipy.spatial.ConvexHull([(0, 0), *places[kept]]).equations
        roof = sides[sides[:, 2] < -1e-6]
        kept &= (places @ roof[:, :2].T + roof[:, 2]).max(axis=1) > -_TROUGH_MM
    kept = scipy.ndimage.binary_opening(kept, np.ones(_SHORTEST_STRETCH))
    if not kept.any():
        return np.zeros((0, 2))
    sums, weights = (
        scipy.ndimage.gaussian_filter1d(kept * v, 1, mode="constant") for v in (top, 1.0)
    )
    radii = np.where(kept, sums / np.maximum(weights, 1e-9), np.nan)
    first, last = np.flatnonzero(kept)[[0, -1]]
    return (origin + radii[:, None] * directions)[first : last + 1][::-1]


def _reaches(tongues: Sequence[Floats], seen: Sequence[Mask], origin: Floats) -> Floats:
    """Return how far the seen part of each tongue lies along each ray, or minus infinity."""
    x, y = np.moveaxis(Splines(tongues).polylines(_POINTS_A_TONGUE) - origin, -1, 0)
    rays = np.rint((np.arctan2(x, y) - _ANGLES[0]) / np.radians(_RAY_DEGREES)).astype(int)
    shown = (rays >= 0) & (rays < len(_ANGLES))
    for row, (tongue, marks) in enumerate(zip(tongues, seen, strict=True)):
        if not marks.all():
            knots = arc_lengths(tongue)
            shown[row] &= np.interp(np.linspace(0, knots[-1], x.shape[1]), knots, marks) > 0.5
    reaches = np.full((len(tongues), len(_ANGLES)), -np.inf)
    np.maximum.at(reaches, (np.nonzero(shown)[0], rays[shown]), np.hypot(x[shown], y[shown]))
    return reaches
