"""How far placed coils lie from their points in the model."""

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.placement import (
    ENOUGH_PHONES,
    driving_coils,
    matched_phones,
)
from napari_vocaltract.animation.registration.speech import summarise
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.wording import listed


def residual_vectors(model: ShapeModel, placed: Recording) -> dict[str, Floats]:
    """Return how far forward and up each placed coil lies from its point in the model.

    Phones are compared with their own scans if enough match, and otherwise mean with mean.
    """
    placed = placed.named_for(model.labelled_points)
    speech = summarise([placed], driving_coils(model, placed))
    spoken, held = matched_phones(model, speech)
    if len(spoken) >= ENOUGH_PHONES:
        gaps = (spoken - held).mean(axis=0)
    else:
        gaps = speech.mean - model.observation(speech.names)[0].reshape(-1, 2)
    return dict(zip(speech.names, gaps, strict=True))


def registration_residuals(model: ShapeModel, placed: Recording) -> dict[str, float]:
    """Return the length of each coil's residual vector."""
    return {name: float(np.hypot(*gap)) for name, gap in residual_vectors(model, placed).items()}


def residual_summary(model: ShapeModel, placed: Recording) -> str:
    """Return a sentence with each coil's residual vector."""
    gaps = residual_vectors(model, placed).items()
    each = listed(f"{name} ({forward:+.1f}, {up:+.1f})" for name, (forward, up) in gaps)
    return f"Coils from their points in the model, in mm forward and up: {each}."
