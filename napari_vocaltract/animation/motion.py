"""A tract that moves: what the filter found, and what is drawn of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.geometry.types import Floats, Mask, Shape
from napari_vocaltract.models.pca import ShapeModel


@dataclass(frozen=True)
class Animation:
    """A model's component weights for each sample of a recording."""

    model: ShapeModel
    recording: Recording
    """In the model's coordinates. It has no coils when ultrasound drives the model."""
    weights: Floats
    observed: tuple[str, ...]
    """The coils or curves that drive it."""
    bands: Floats
    """(kinds, points): the half-width in mm of the 90% band, for each kind of sample."""
    kinds: NDArray[np.intp]
    """(samples,): each sample's row in `bands`."""
    lost: Mask
    """(samples,): nothing was seen."""
    remarks: tuple[str, ...] = ()

    @property
    def times(self) -> Floats:
        return self.recording.times

    def notes(self) -> list[str]:
        """Return what the user should know of how it was driven."""
        return list(self.remarks)

    def points(self, samples: slice) -> Floats:
        """Return (samples, points, 2)."""
        return self.model.points(self.weights[samples])

    def shape(self, sample: int) -> Shape:
        return self.model.shape(self.weights[sample])
