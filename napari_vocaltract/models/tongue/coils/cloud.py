"""What clouds of coil positions say, once mistracked samples are left out."""

import numpy as np
import scipy

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats

_STRAY_RADII = 4.0
"""In median distances from a coil's median position."""
_NEVER_STRAY_MM = 20.0
_STRIP_MM = 2.0
_LEAST_STRIPS = 5
_SPEECH_TOP, _SWEEP_TOP = 0.99, 0.85
_STEEPEST_BACK, _STEEPEST_FRONT = 0.35, 1.3


def without_strays(coils: Floats) -> Floats:
    """Return (samples, coils, axes) with NaN where a coil is far outside its own cloud."""
    radii = np.linalg.norm(coils - np.nanmedian(coils, axis=0), axis=2)
    limit = np.maximum(_STRAY_RADII * np.nanmedian(radii, axis=0), _NEVER_STRAY_MM)
    return np.where((radii <= limit)[..., None], coils, np.nan)


def moments(coils: Floats) -> tuple[Floats, Floats]:
    """Return the mean (coils, axes) and the flattened coils' covariance, despite gaps."""
    mean = np.nanmean(coils, axis=0)
    offsets = (coils - mean).reshape(len(coils), -1)
    seen, offsets = np.isfinite(offsets).astype(float), np.nan_to_num(offsets)
    variances, modes = np.linalg.eigh(offsets.T @ offsets / np.maximum(seen.T @ seen, 1))
    # Pairs that are averaged over different samples can imply a negative variance.
    return mean, modes * np.maximum(variances, 0) @ modes.T


def speech_envelope(coils: Floats) -> Floats:
    """Return the vault over tongue coils (samples, coils, 2), from front to back."""
    coils = without_strays(coils)
    tops = _tops(coils.reshape(-1, 2), _SPEECH_TOP)
    # Between two coils' clouds the tops dip, where the palate does not.
    floor = tops[[0, -1]] - [0, np.ptp(tops[:, 1]) + 1]
    corners = np.sort(scipy.spatial.ConvexHull(np.vstack([tops, floor])).vertices)[:-2]
    heights = np.interp(tops[:, 0], *tops[corners].T)
    # Steep ends are the sides of the outermost clouds, which face no roof.
    slopes = np.gradient(heights, tops[:, 0])
    level = (slopes < _STEEPEST_BACK) & (slopes > -_STEEPEST_FRONT)
    # Behind where the last coil is highest, the tongue rises with no coil to show it.
    x, y = coils[:, -1].T
    level &= tops[:, 0] > np.median(x[y >= np.nanquantile(y, _SPEECH_TOP)]) - _STRIP_MM
    if level.sum() < _LEAST_STRIPS:
        raise VocalTractError("the tongue coils cover too little of the palate to estimate it")
    return np.column_stack([tops[:, 0], heights])[level][::-1]


def sweep_envelope(positions: Floats) -> Floats:
    """Return the line that one coil (samples, 2) was swept along, from front to back."""
    return scipy.ndimage.gaussian_filter1d(
        _tops(positions, _SWEEP_TOP), 0.7, axis=0, mode="nearest"
    )[::-1]


def _tops(points: Floats, quantile: float) -> Floats:
    """Return a high point of each upright strip, from back to front."""
    points = points[np.isfinite(points).all(axis=1)]
    strips = np.floor(points[:, 0] / _STRIP_MM)
    numbers, counts = np.unique(strips, return_counts=True)
    # Strips that are hardly visited hold the mistracked samples.
    numbers = numbers[counts >= counts.mean() / 20]
    if len(numbers) < _LEAST_STRIPS:
        raise VocalTractError("the coils cover too little of the palate to estimate it")
    heights = [np.quantile(points[strips == n, 1], quantile, method="lower") for n in numbers]
    return np.column_stack(
        [(numbers + 0.5) * _STRIP_MM, scipy.ndimage.median_filter(heights, 3, mode="nearest")]
    )
