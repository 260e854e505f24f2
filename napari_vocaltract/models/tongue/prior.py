"""What tongues look like before any landmark is seen."""

from dataclasses import dataclass

from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class Prior:
    """A Gaussian over contours that run from tip to root, in millimetres."""

    mean: Floats
    """(points, axes)"""
    covariance: Floats
    """Of one speaker's flattened contours."""
    between_speakers: Floats
    """Of speakers' flattened mean contours. Zero for a model of one speaker."""
