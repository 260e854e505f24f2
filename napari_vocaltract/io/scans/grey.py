"""Grey levels: from what files store, and to what screens show."""

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.types import Picture

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_WINDOW_PERCENTILES = (0.5, 99.8)
_WINDOW_SAMPLES = 50_000


def without_colour(samples: Picture) -> Picture:
    """Return the brightness of a picture that may have colour and opacity along a third axis."""
    if samples.ndim == 2:
        return samples
    if samples.shape[2] < 3:
        return samples[..., 0]
    luma = samples[..., :3] @ _LUMA
    return luma if samples.dtype.kind == "f" else luma.round().astype(samples.dtype)


def as_real(values: Picture) -> Picture:
    """Return finite real numbers: the magnitude of complex ones, and 0 for missing ones."""
    if values.dtype.kind in "iu":
        return values
    real = np.abs(values) if values.dtype.kind == "c" else values
    with np.errstate(all="ignore"):
        return np.nan_to_num(real.astype(np.float32), copy=False, posinf=0, neginf=0)


def rescaled(values: Picture, slope: float, intercept: float) -> Picture:
    """Return finite real levels by the straight line that a header gives."""
    if (slope, intercept) == (1, 0):
        return as_real(values)
    with np.errstate(all="ignore"):
        return as_real(values * np.float32(slope) + np.float32(intercept))


def display_limits(picture: Picture) -> tuple[float, float]:
    """Return the levels to show as black and as white, unmoved by a few extreme pixels."""
    stride = max(1, int(np.sqrt(picture.size / _WINDOW_SAMPLES)))
    low, high = np.percentile(as_real(picture[::stride, ::stride]), _WINDOW_PERCENTILES).tolist()
    if high == low:
        high = float(as_real(picture).max())
    return low, high if high > low else low + max(1.0, abs(low))


def as_grey_levels(
    picture: Picture, limits: tuple[float, float] | None = None
) -> NDArray[np.uint8]:
    """Return the picture from 0 to 255 between `limits`, by default its `display_limits`."""
    low, high = display_limits(picture) if limits is None else limits
    shares = (as_real(picture).astype(np.float32) - low) / (high - low or 1)
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)
