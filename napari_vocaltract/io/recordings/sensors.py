"""A recording as its file has it, before anything is named, turned or scaled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from napari_vocaltract.animation.recording import Role
from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import UnknownRateError, VocalTractError
from napari_vocaltract.geometry.types import Floats, Mask

Token = tuple[str, float, float, str]

MAX_SENSORS = 256
MAX_RATE = 100_000
# Systems mark a lost sensor with values such as -3.7e28.
_LARGEST = 1e9


@dataclass(frozen=True)
class Convention:
    """What a format says of its coordinates."""

    mm_per_unit: float | None = None
    axes: tuple[tuple[Axis, Axis], ...] = ()
    """The pairs of front and up that labs use, the commonest first."""
    fixed: bool = False
    """Whether the format allows no other axes than the first pair."""


@dataclass(frozen=True)
class Sensors:
    """Each sensor's (samples, 2 or 3) positions in the file's axes and unit, NaN for gaps."""

    path: Path
    format: str
    times: Floats
    """Seconds on the audio's time base."""
    positions: Mapping[str, Floats]
    convention: Convention = Convention()
    quality: Mapping[str, Floats] = field(default_factory=dict)
    siblings: tuple[Path, ...] = ()
    """The files other than `path` that it came from."""
    roles: Mapping[str, Role] | None = None
    """Set for a coil table whose names and coordinates are final."""
    audio: tuple[Floats, float] | None = None
    """Sound kept in the file itself, as one channel at full scale 1, and its rate."""
    tokens: tuple[Token, ...] = ()
    """Labels kept in the file itself, as (tier, start, stop, label)."""

    def __post_init__(self) -> None:
        if not len(self.times):
            raise VocalTractError("holds no samples")
        check_sensor_count(len(self.positions))
        if not (np.abs(self.times) < _LARGEST**2).all():
            raise VocalTractError("has a time that is missing or out of range")
        if (backwards := np.diff(self.times) < 0).any():
            raise VocalTractError(f"its times run backwards at sample {backwards.argmax() + 1}")

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path, *self.siblings)

    @property
    def dimensions(self) -> int:
        return max(track.shape[1] for track in self.positions.values())

    def glimpse(self, most: int = 2000) -> dict[str, Floats]:
        """Return evenly spread (samples, 3) positions of the sensors that have any."""
        every = slice(None, None, -(-len(self.times) // most))
        tracks = {name: in_space(track[every]) for name, track in self.positions.items()}
        return {name: track for name, track in tracks.items() if not np.isnan(track).all()}


def in_space(track: Floats) -> Floats:
    """Return (samples, 3) doubles. A flat recording lies at z = 0."""
    if track.shape[1] == 3:
        return np.asarray(track, float)
    return np.column_stack([track, track[:, 0] * 0]).astype(float, copy=False)


def direction(axis: Axis) -> Floats:
    return np.eye(3)["xyz".index(axis[1])] * (1 if axis[0] == "+" else -1)


def basis(front: Axis, up: Axis) -> Floats:
    """Return the directions of front, up and right as rows."""
    return np.array([direction(front), direction(up), np.cross(direction(front), direction(up))])


def with_gaps(track: Floats, missing: Mask | np.bool_ | bool = False) -> Floats:
    """Return a copy with NaN throughout each sample that is marked, incomplete or absurd."""
    track = np.array(track, np.result_type(track.dtype.newbyteorder("="), np.float32), order="C")
    track[missing | ~(np.abs(track) @ np.ones(track.shape[1], track.dtype) < _LARGEST)] = np.nan
    return track


def quality_of(values: Floats) -> Floats:
    return with_gaps(values[:, None])[:, 0].astype(float)


def check_sensor_count(count: int) -> None:
    if count < 1:
        raise VocalTractError("holds no sensor positions")
    if count > MAX_SENSORS:
        raise VocalTractError(f"claims {count:,} sensors, over the limit of {MAX_SENSORS}")


def given_rate(path: Path, rate: float | None) -> float:
    """Return the rate for a file that has no times of its own."""
    if rate is None:
        raise UnknownRateError(path)
    return rate


def even_times(count: int, rate: float) -> Floats:
    if not 1 / MAX_RATE <= rate <= MAX_RATE:
        raise VocalTractError(f"cannot have {rate:g} samples a second")
    return np.arange(count) / rate
