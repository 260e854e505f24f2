"""A tract that moves: what the filter found, and what is drawn of it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.contact import kept_apart, touching
from napari_vocaltract.animation.model_parts import unobserved
from napari_vocaltract.animation.pose import Pose
from napari_vocaltract.animation.recording import Phone, Recording
from napari_vocaltract.geometry.types import Floats, Mask, Shape
from napari_vocaltract.models.pca import ShapeModel

TRAIL_SECONDS = 0.2
_MOST_TRAIL_POINTS = 20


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

    def with_phones(self, phones: Sequence[Phone]) -> Animation:
        return replace(self, recording=replace(self.recording, phones=phones))

    def notes(self) -> list[str]:
        """Return what the user should know of how it was driven."""
        return list(self.remarks)

    @property
    def inferred(self) -> frozenset[str]:
        """The structures that nothing observes, and that move only as the model expects."""
        return unobserved(self.model, self.observed)

    def points(self, samples: slice) -> Floats:
        """Return (samples, points, 2), with no structure passing through another."""
        return kept_apart(self.model, self.model.points(self.weights[samples]))

    def shape(self, sample: int) -> Shape:
        return self.model.by_structure(self.points(slice(sample, sample + 1 or None))[0])

    def pose(self, sample: int) -> Pose:
        """Return all that is drawn of one sample."""
        sample = range(len(self.times))[sample]
        shape, time = self.shape(sample), float(self.times[sample])
        coils = {
            name: xy for name, xy in self.recording.at(sample).items() if name in self.observed
        }
        return Pose(
            shape,
            self.model.by_structure(self.bands[self.kinds[sample]]),
            touching(shape),
            self.inferred,
            coils,
            {name: self._trail(name, sample) for name in coils},
            self._phone_at(time),
            time,
            bool(self.lost[sample]),
        )

    def _trail(self, coil: str, sample: int) -> Floats:
        first = int(np.searchsorted(self.times, self.times[sample] - TRAIL_SECONDS))
        step = (sample - first) // _MOST_TRAIL_POINTS + 1
        places = self.recording.coils[coil][first : sample + 1][::-step][::-1]
        return places[np.isfinite(places).all(axis=1)]

    def _phone_at(self, time: float) -> str:
        phones = self.recording.phones
        begun = bisect_right(phones, time, key=lambda phone: phone.start)
        return phones[begun - 1].label if begun and time < phones[begun - 1].stop else ""
