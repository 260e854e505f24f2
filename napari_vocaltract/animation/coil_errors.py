"""How far a recording strays from anything that the model can do."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats

LEAST_NOISE_MM = 1.0
_CANDIDATES_MM = np.geomspace(LEAST_NOISE_MM, 100, 100)


@dataclass(frozen=True)
class CoilErrors:
    offsets: Floats
    """Each channel's steady error: a coil glued elsewhere than its point was labelled."""
    variance: float
    """Of what varies and is not explained."""


def estimate_coil_errors(observation: Floats, channels: Floats) -> CoilErrors:
    """Find the likeliest errors of (samples, channels), given as offsets from the model's mean.

    Without them, a coil that the model cannot reach would tear the whole tract out of shape.
    """
    spreads, axes = np.linalg.eigh(observation @ observation.T)
    mean = np.nanmean(channels, axis=0)
    along = mean @ axes
    offset_variance = _likeliest_variance(spreads, along**2) - LEAST_NOISE_MM**2
    offsets = axes @ (along * offset_variance / (spreads + offset_variance + LEAST_NOISE_MM**2))
    squares = np.square(np.nan_to_num(channels - offsets) @ axes).mean(axis=0)
    return CoilErrors(offsets, _likeliest_variance(spreads, squares))


def _likeliest_variance(spreads: Floats, squares: Floats) -> float:
    """Return what must be added to the model's variances to make these mean squares likeliest."""
    totals = spreads + _CANDIDATES_MM[:, None] ** 2
    return float(_CANDIDATES_MM[(np.log(totals) + squares / totals).sum(axis=1).argmin()] ** 2)
