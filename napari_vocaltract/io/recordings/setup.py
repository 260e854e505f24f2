"""How a session's files become anatomical millimetres."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import get_args

import numpy as np

from napari_vocaltract.animation.recording import Recording, Role
from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.bite_plane import occlusal_frame
from napari_vocaltract.geometry.head_motion import steadied, steadying
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.recordings.names import meaning_of
from napari_vocaltract.io.recordings.sensors import Sensors, basis, in_space
from napari_vocaltract.wording import listed

Pose = Mapping[str, list[float]]
"""Sensors' x, y and z at one moment, in the file's axes and unit."""


@dataclass(frozen=True)
class BitePlane:
    """A bite-plate recording: which sensors were on the plate, and where every sensor was."""

    plate: tuple[str, ...]
    pose: Pose


@dataclass(frozen=True)
class Setup:
    """Names, axes, unit and corrections. They hold for every file of one session."""

    coils: Mapping[str, str]
    """Our name for each of the file's sensors; "" leaves it out."""
    front: Axis
    up: Axis
    mm_per_unit: float
    references: tuple[str, ...] = ()
    """The sensors by which head movement is removed."""
    bite_plane: BitePlane | None = None
    doubts: tuple[str, ...] = ()
    """A sentence for each thing that is only a guess."""
    pose: Pose = field(default_factory=dict)
    """Where the references are held, unless the bite-plate recording says."""
    format: str = ""

    def __post_init__(self) -> None:
        check_choices(self.front, self.up, self.mm_per_unit)
        counts = Counter(name.casefold() for name in self.coils.values() if name)
        if twice := [name for name in self.coils.values() if counts[name.casefold()] > 1]:
            raise VocalTractError(f"two sensors are both named {twice[0]}")
        if absent := [name for name in self.references if name not in self._held]:
            raise VocalTractError(f"the reference pose has no position for {listed(absent)}")

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Setup:
        try:
            fields = json.loads(text)
            if bite := fields.get("bite_plane"):
                fields["bite_plane"] = BitePlane(tuple(bite["plate"]), bite["pose"])
            lists = {key: tuple(fields.get(key, ())) for key in ("references", "doubts")}
            return cls(**fields | lists)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise VocalTractError("the stored coil setup is damaged") from error

    def suits(self, sensors: Sensors) -> bool:
        """Say whether a file has the format and the sensors that this was made for."""
        return self.format in ("", sensors.format) and set(self.coils) == set(sensors.positions)

    @property
    def _held(self) -> Pose:
        return self.bite_plane.pose if self.bite_plane else self.pose

    def held(self, sensors: tuple[str, ...]) -> Floats:
        """Return these sensors' (sensors, 3) millimetres in the session's fixed pose."""
        return np.reshape([self._held[name] for name in sensors], (-1, 3)) * self.mm_per_unit

    def frame(self) -> tuple[Floats, Floats]:
        """Return the origin and the rows front, up and right, in millimetres on the file's axes."""
        rough = basis(self.front, self.up)
        if self.bite_plane is None:
            return np.zeros(3), rough
        return occlusal_frame(self.held(self.bite_plane.plate), self.held(self.references), rough)


def check_choices(front: str | None, up: str | None, mm_per_unit: float | None) -> None:
    for axis in (front, up):
        if axis is not None and axis not in get_args(Axis):
            raise VocalTractError(f"{axis!r} is not an axis; the axes are {listed(get_args(Axis))}")
    if front and up and front[1] == up[1]:
        raise VocalTractError(f"front and up cannot both lie along {front[1]}")
    if mm_per_unit is not None and not 1e-9 < mm_per_unit < 1e9:
        raise VocalTractError(f"a unit cannot be {mm_per_unit:g} mm")


def arrange(sensors: Sensors, setup: Setup) -> Recording:
    """Return a file's coils named, head-corrected and in anatomical millimetres."""
    kept = {sensor: coil for sensor, coil in setup.coils.items() if coil}
    with blaming(sensors.path):
        _check_fit(sensors, setup, [*kept, *setup.references])
        origin, axes = setup.frame()
        movement = _head_movement(sensors, setup)
        coils, lateral, quality = {}, {}, {}
        for sensor, coil in kept.items():
            written = sensors.positions[sensor]
            track = in_space(written) * setup.mm_per_unit
            # Our own table may lack only a z, which must not cost the sample its x and y.
            no_z = np.isnan(track[:, 2])
            track[no_z, 2] = 0
            if movement:
                track = steadied(track, *movement)
            turned = track @ axes.T - axes @ origin
            coils[coil] = np.ascontiguousarray(turned[:, :2])
            if written.shape[1] == 3:
                lateral[coil] = np.where(no_z, np.nan, turned[:, 2])
            if sensor in sensors.quality:
                quality[coil] = sensors.quality[sensor]
        written_as = {coil: sensor for sensor, coil in kept.items()}
        roles = {coil: _role(sensors, setup, sensor) for sensor, coil in kept.items()}
        return Recording(sensors.times, coils, lateral, quality, roles, setup.doubts, written_as)


def _check_fit(sensors: Sensors, setup: Setup, needed: list[str]) -> None:
    if absent := [name for name in dict.fromkeys(needed) if name not in sensors.positions]:
        raise VocalTractError(f"lacks the session's sensors {listed(absent)}")
    if not any(setup.coils.values()):
        raise VocalTractError("has no coil: every sensor is empty or left out")
    if sensors.dimensions == 2 and "z" in setup.front + setup.up:
        raise VocalTractError("has no z axis")


def _head_movement(sensors: Sensors, setup: Setup) -> tuple[Floats, Floats] | None:
    if not setup.references:
        return None
    tracks = np.stack([in_space(sensors.positions[name]) for name in setup.references], axis=1)
    pose = setup.held(setup.references)
    rotations, shifts = steadying(tracks * setup.mm_per_unit, pose, sensors.dimensions == 2)
    if np.isnan(shifts).all():
        raise VocalTractError("never has enough of its reference sensors to correct the head by")
    return rotations, shifts


def _role(sensors: Sensors, setup: Setup, sensor: str) -> Role:
    coil = setup.coils[sensor]
    if sensor in setup.references:
        return "reference"
    if sensors.roles is not None and coil == sensor:
        return sensors.roles[sensor]
    return meaning_of(coil).role
