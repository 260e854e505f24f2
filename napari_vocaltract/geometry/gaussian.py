"""Constants and covariances of Gaussian errors."""

import numpy as np

from napari_vocaltract.geometry.types import Floats

NINE_IN_TEN = 1.645
"""Standard deviations of a Gaussian that hold 90% of it."""
MEDIAN_SQUARE = 0.455
"""The median of a Gaussian's square, as a share of its variance."""


def whitening(covariance: Floats) -> Floats:
    """Return the matrix that makes a column with this covariance (..., n, n) a standard one."""
    return np.linalg.inv(np.linalg.cholesky(covariance))


def rough_kernel(along: Floats, reach: float) -> Floats:
    """Return the Matérn 3/2 correlation between places on a curve."""
    apart = np.abs(along[:, None] - along) * 3**0.5 / reach
    return (1 + apart) * np.exp(-apart)


def smooth_kernel(along: Floats, reach: float) -> Floats:
    """Return the Matérn 5/2 correlation between places on a curve."""
    apart = np.sqrt(5) * np.abs(along[:, None] - along) / reach
    return (1 + apart + apart**2 / 3) * np.exp(-apart)
