"""The one scale on which snapped and tracked points say how sure they are."""

import numpy as np

from napari_vocaltract.geometry.types import Floats


def confidence_of(error_mm: Floats | float) -> Floats:
    """Return the confidence, from 0 to 1, of an expected error. One millimetre gives a half."""
    return 1 / (1 + np.asarray(error_mm, float))


def error_of(confidence: Floats | float) -> Floats:
    """Return the expected error in millimetres, which is infinite at no confidence."""
    with np.errstate(divide="ignore"):
        return 1 / np.asarray(confidence, float) - 1
