"""Coil positions over time."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.times import nearest_index
from napari_vocaltract.geometry.types import Floats

Role = Literal["tongue", "lip", "jaw", "velum", "reference", "off-midline", "unknown"]
_USUAL_ROLES: dict[str, Role] = {"UL": "lip", "LL": "lip", "LI": "jaw", "V": "velum"}


def usual_role(name: str) -> Role:
    """Return the role of UL, LL, LI, V, T1, T2, ..., and "unknown" for any other name."""
    return "tongue" if re.fullmatch(r"T[1-9]\d?", name) else _USUAL_ROLES.get(name, "unknown")


class Phone(NamedTuple):
    start: float
    stop: float
    label: str


@dataclass(frozen=True)
class Recording:
    """Each coil's (samples, 2) anatomical millimetres, with NaN where it is missing."""

    times: Floats
    coils: Mapping[str, Floats]
    lateral: Mapping[str, Floats] = field(default_factory=dict)
    """Millimetres towards the speaker's right, for coils measured in three dimensions."""
    quality: Mapping[str, Floats] = field(default_factory=dict)
    """The system's own figure for each sample, such as Carstens' RMS error."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    """What had to be guessed to read it, a sentence each."""
    sensors: Mapping[str, str] = field(default_factory=dict)
    """What the file calls each coil."""
    phones: Sequence[Phone] = ()
    """In order of time."""
    palate: Floats | None = None
    """(points, 2), in the coils' coordinates."""

    def __post_init__(self) -> None:
        if not (np.diff(self.times) >= 0).all():
            raise VocalTractError("its times run backwards")
        if any(positions.shape != (len(self.times), 2) for positions in self.coils.values()):
            raise VocalTractError("every coil needs an x and a y for every time")
        extras = [*self.lateral.values(), *self.quality.values()]
        if any(values.shape != self.times.shape for values in extras):
            raise VocalTractError("a coil's z and quality need one value for every time")

    @classmethod
    def pooled(cls, recordings: Sequence[Recording]) -> Recording:
        """Return the samples of several recordings one after another, numbered, not timed.

        Phones are numbered likewise. A session has one palate, so the first is kept.
        """
        lengths = [len(recording.times) for recording in recordings]
        firsts = np.cumsum([0, *lengths[:-1]]).tolist()
        phones = map(_numbered_phones, recordings, firsts, strict=True)
        return cls(
            np.arange(float(sum(lengths))),
            _joined([recording.coils for recording in recordings], lengths, 2),
            _joined([recording.lateral for recording in recordings], lengths),
            _joined([recording.quality for recording in recordings], lengths),
            {name: role for recording in recordings for name, role in recording.roles.items()},
            tuple(dict.fromkeys(doubt for recording in recordings for doubt in recording.doubts)),
            phones=tuple(chain.from_iterable(phones)),
            palate=next((each.palate for each in recordings if each.palate is not None), None),
        )

    def named_for(self, points: Collection[str]) -> Recording:
        """Give a coil its file's name back where that, and not ours, is among these points."""
        names = {coil: standard_name(self.sensors.get(coil, coil)) for coil in self.coils}
        names = {c: n if n in points and c not in points else c for c, n in names.items()}
        roles = {coil: self.role(coil) for coil, name in names.items() if name != coil}

        def renamed[T](by_coil: Mapping[str, T]) -> dict[str, T]:
            return {names.get(coil, coil): value for coil, value in by_coil.items()}

        return replace(
            self,
            coils=renamed(self.coils),
            lateral=renamed(self.lateral),
            quality=renamed(self.quality),
            roles=renamed({**self.roles, **roles}),
            sensors=renamed(self.sensors),
        )

    def role(self, coil: str) -> Role:
        return self.roles.get(coil) or usual_role(coil)

    @property
    def rate(self) -> float | None:
        """Samples a second, from the usual steps: dropped samples and pauses do not count."""
        steps = np.diff(self.times)
        steps = steps[steps > 0]
        if not len(steps):
            return None
        usual = np.quantile(steps, 0.5, method="lower")
        return float(1 / steps[np.abs(steps - usual) <= usual / 2].mean())

    def moved(self, movement: Rigid) -> Recording:
        palate = None if self.palate is None else movement.apply(self.palate)
        return replace(self, coils=movement.move(self.coils), palate=palate)

    def thinned(self, most: int) -> Recording:
        """Return at most this many samples, evenly spread, with the same phones and palate."""
        every = slice(None, None, max(-(-len(self.times) // most), 1))
        coils, lateral, quality = (
            {name: values[every] for name, values in series.items()}
            for series in (self.coils, self.lateral, self.quality)
        )
        return replace(self, times=self.times[every], coils=coils, lateral=lateral, quality=quality)

    def at(self, sample: int) -> dict[str, Floats]:
        """Return one sample's coils that are not missing, as labelled points."""
        points = {name: positions[sample : sample + 1] for name, positions in self.coils.items()}
        return {name: point for name, point in points.items() if not np.isnan(point).any()}

    def sample_at(self, time: float) -> int:
        """Return the sample nearest to a time."""
        return nearest_index(self.times, time)


def _numbered_phones(recording: Recording, first: int) -> list[Phone]:
    """Return the phones that hold a sample, from the first such sample's number to the last's."""
    starts = np.searchsorted(recording.times, [phone.start for phone in recording.phones])
    stops = np.searchsorted(recording.times, [phone.stop for phone in recording.phones], "right")
    return [
        Phone(float(first + start), float(first + stop - 1), phone.label)
        for phone, start, stop in zip(recording.phones, starts, stops, strict=True)
        if stop > start
    ]


def _joined(
    parts: Sequence[Mapping[str, Floats]], lengths: Sequence[int], *width: int
) -> dict[str, Floats]:
    gaps = [np.full((length, *width), np.nan) for length in lengths]
    return {
        name: np.concatenate([part.get(name, gap) for part, gap in zip(parts, gaps, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
