"""How complex a tongue's shape is. Both indices take 100 evenly spaced points, as published."""

import numpy as np
import scipy

from napari_vocaltract.geometry.splines import SAME_POINT
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.measures.tract import Line

_FILTER_ORDER = 5
_CUTOFF_OF_NYQUIST = 0.25
_WIDEST_BEND_OF_LENGTH = 0.3


def shape_indices(line: Line) -> tuple[Floats, Floats]:
    """Return the modified curvature index and the inflection count of each frame."""
    tangents = np.gradient(line, axis=1)
    steps = np.abs(tangents) + SAME_POINT
    curvature = (tangents.conj() * np.gradient(tangents, axis=1)).imag / (steps * steps * steps)
    steps[:, [0, -1]] /= 2  # The trapezium rule.
    index = (np.abs(_low_passed(curvature)) * steps).sum(axis=1)
    return index, _bends(curvature * steps.sum(axis=1, keepdims=True))


def _low_passed(values: Floats) -> Floats:
    """A Butterworth filter run both ways over mirrored ends only scales the cosine transform."""
    frequencies = np.arange(values.shape[1]) / values.shape[1]
    ratios = np.tan(np.pi / 2 * frequencies) / np.tan(np.pi / 2 * _CUTOFF_OF_NYQUIST)
    return scipy.fft.idct(
        scipy.fft.dct(values) / (1 + ratios ** (2 * _FILTER_ORDER)).astype(values.dtype)
    )


def _bends(curvature_by_length: Floats) -> Floats:
    """Count one more than the changes of direction between bends that are tight enough."""
    frames, points = np.nonzero(np.abs(curvature_by_length) * _WIDEST_BEND_OF_LENGTH >= 1)
    changes = np.diff(curvature_by_length[frames, points] > 0) & (np.diff(frames) == 0)
    return 1.0 + np.bincount(frames[1:][changes], minlength=len(curvature_by_length))
