"""An articulograph's record of an utterance."""

import numpy as np

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from sample_scans.generator.articulation import COILS, Tract
from sample_scans.generator.utterances import RATE

EMA_TO_HEAD = Rigid(-10.0, 1.5, 2.0)
_NOISE_MM = 0.15
_DROPOUT_S = (1.2, 1.35)


def record(tracts: list[Tract], lost_coil: str | None, rng: np.random.Generator) -> Floats:
    """Return noisy coil positions as (samples, coils, 2), with NaN where a coil drops out."""
    in_head = np.array([[tract.shape[coil][0] for coil in COILS] for tract in tracts])
    coils = EMA_TO_HEAD.inverse().apply(in_head) + rng.normal(0, _NOISE_MM, in_head.shape)
    if lost_coil:
        start, end = (round(seconds * RATE) for seconds in _DROPOUT_S)
        coils[start:end, COILS.index(lost_coil)] = np.nan
    return coils
