"""Turn the signs of trouble at each point into an expected error in millimetres."""

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.style import Doubting

LOST_MM = 15.0
"""The error given where nothing of the speaker is seen."""

_MOST_SEEN_MM = 5.0
_FLOOR_MM = 0.2
_END_HANDLES = 1.5
_STEADY_MM, _ONE_TRACING_MM, _SCATTER_SHARE = 0.05, 1.1, 0.95


def expected_error(style: Doubting, spread: Floats, dissent: Floats, keys: int) -> Floats:
    """Return the error of one structure's points. Each sign is (pictures, points) in millimetres.

    `spread` is how loosely the picture fixes a point, and `dissent` how far from it the keys' flow
    lands. Dissent is averaged along the curve, because a frame is usually hard as a whole.
    """
    steps = np.arange(spread.shape[1])
    endness = np.exp(-np.minimum(steps, steps[::-1]) / _END_HANDLES)
    error = (
        style.scale
        * (spread + _FLOOR_MM) ** style.spread
        * (dissent.mean(axis=1, keepdims=True) + _FLOOR_MM) ** style.dissent
        * np.exp(style.ends * endness + style.few_keys / keys)
    )
    return np.asarray(_MOST_SEEN_MM * np.tanh(error / _MOST_SEEN_MM))


def steady_error(scatter: Floats, keys: int) -> Floats:
    """Return the error of a structure held in the head, from how far its tracings scatter."""
    return _STEADY_MM + _ONE_TRACING_MM / keys + _SCATTER_SHARE * scatter
