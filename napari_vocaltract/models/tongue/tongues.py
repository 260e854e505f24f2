"""Predicted tongues, and how far to trust them."""

from dataclasses import dataclass

from napari_vocaltract.geometry.types import Floats, Mask


@dataclass(frozen=True)
class Tongues:
    """One whole contour a sample, from tip to root, in the coils' millimetres."""

    points: Floats
    """(samples, points, axes)"""
    band_mm: Floats
    """(samples, points): nine in ten true contours pass within this of the point."""
    unusual: Mask
    """(samples,): the coils lie outside the range that the model was trained on."""
    held: Mask
    """(samples, points): the palate held the point back."""
    beyond_coils: Mask
    """(points,): the point lies in front of the first coil or behind the last."""
