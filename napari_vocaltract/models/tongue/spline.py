"""The baseline that needs no training: a cubic spline through the landmarks."""

import numpy as np

from napari_vocaltract.geometry.rows import by_pattern, visible
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.model import TongueModel


def spline_tongues(model: TongueModel, landmarks: Floats) -> Floats:
    """Return the natural spline through each row of (n, K, axes), continued straight.

    Its points are spaced as on the model's mean tongue. Rows with under two landmarks are NaN.
    """
    return splines_through(landmarks, model.landmarks_mm, model.prior.from_tip_mm)


def splines_through(landmarks: Floats, knots: Floats, wanted: Floats) -> Floats:
    """Evaluate at `wanted` the splines that pass the landmarks at `knots`."""
    from scipy.interpolate import CubicSpline

    found = np.full((len(landmarks), len(wanted), landmarks.shape[2]), np.nan)
    for seen, rows in by_pattern(visible(landmarks)):
        if seen.sum() > 1:
            spline = CubicSpline(knots[seen], np.eye(seen.sum()), bc_type="natural")
            inside = np.clip(wanted, *knots[seen][[0, -1]])
            weights = spline(inside) + (wanted - inside)[:, None] * spline(inside, 1)
            found[rows] = weights @ landmarks[rows][:, seen]
    return found
