"""Coil positions over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class Recording:
    """Each coil's (samples, 2) anatomical millimetres, with NaN where it is missing."""

    times: Floats
    coils: Mapping[str, Floats]

    def __post_init__(self) -> None:
        if not (np.diff(self.times) >= 0).all():
            raise VocalTractError("its times run backwards")
        if any(positions.shape != (len(self.times), 2) for positions in self.coils.values()):
            raise VocalTractError("every coil needs an x and a y for every time")

    @classmethod
    def pooled(cls, recordings: Sequence["Recording"]) -> "Recording":
        """Return the samples of several recordings one after another, numbered, not timed."""
        names = dict.fromkeys(name for recording in recordings for name in recording.coils)
        absent = [np.full((len(recording.times), 2), np.nan) for recording in recordings]
        coils = {
            name: np.vstack(
                [r.coils.get(name, gap) for r, gap in zip(recordings, absent, strict=True)]
            )
            for name in names
        }
        return cls(np.arange(float(sum(map(len, absent)))), coils)

    @property
    def rate(self) -> float | None:
        """Samples a second, from the usual steps: dropped samples and pauses do not count."""
        steps = np.diff(self.times)
        steps = steps[steps > 0]
        if not len(steps):
            return None
        usual = np.quantile(steps, 0.5, method="lower")
        return float(1 / steps[np.abs(steps - usual) <= usual / 2].mean())

    def moved(self, movement: Rigid) -> "Recording":
        return replace(self, coils=movement.move(self.coils))

    def thinned(self, most: int) -> "Recording":
        """Return at most this many samples, evenly spread."""
        every = slice(None, None, -(-len(self.times) // most))
        return Recording(self.times[every], {name: xy[every] for name, xy in self.coils.items()})

    def at(self, sample: int) -> dict[str, Floats]:
        """Return one sample's coils that are not missing, as labelled points."""
        points = {name: positions[sample : sample + 1] for name, positions in self.coils.items()}
        return {name: point for name, point in points.items() if not np.isnan(point).any()}

    def sample_at(self, time: float) -> int:
        """Return the sample nearest to a time."""
        after = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        before = max(after - 1, 0)
        return before if time - self.times[before] < self.times[after] - time else after
