"""Adding head correction and a bite plane to a session's setup."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.head_motion import rigid_group, spans, typical_pose
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.recordings.names import is_on_bite_plate, meaning_of
from napari_vocaltract.io.recordings.sensors import Sensors
from napari_vocaltract.io.recordings.setup import BitePlane, Pose, Setup
from napari_vocaltract.wording import listed

_MOST_REFERENCES = 32
_RIGID = "Taken as references because they keep their distances: "


def with_head_correction(
    setup: Setup, sensors: Sensors, references: Sequence[str] | None = None
) -> Setup:
    """Hold these sensors still, where they typically are in this file or in the bite plate's.

    None takes the sensors named as references, or else those that are rigid with each other.
    An empty sequence turns correction off.
    """
    doubts = tuple(doubt for doubt in setup.doubts if not doubt.startswith(_RIGID))
    if references is not None and not references:
        return replace(setup, references=(), pose={}, doubts=doubts)
    tracks, needed = sensors.glimpse(), sensors.dimensions
    with blaming(sensors.path):
        if references is None:
            roles = {name: meaning_of(setup.coils.get(name) or name).role for name in tracks}
            references = [name for name, role in roles.items() if role == "reference"]
            if len(references) < needed:
                free = [name for name, role in roles.items() if role in ("reference", "unknown")]
                references = _rigid(tracks, free, setup.mm_per_unit)
                doubts += (f"{_RIGID}{listed(references)}.",)
        chosen = tuple(dict.fromkeys(references))
        if not needed <= len(chosen) <= _MOST_REFERENCES:
            raise VocalTractError(
                f"head correction needs {needed} to {_MOST_REFERENCES} sensors fixed to the head"
            )
        corrected = replace(setup, references=chosen, pose=_pose(tracks, chosen), doubts=doubts)
        if not spans(corrected.held(chosen), needed - 1):
            raise VocalTractError(f"{listed(chosen)} lie too nearly in a line to fix the head")
        return corrected


def with_bite_plane(
    setup: Setup, bite: Sensors | None, plate: Sequence[str] | None = None
) -> Setup:
    """Put the origin at a bite plate's front sensor and x along the plate. None undoes that.

    Without `plate`, its sensors are those so named, or those that the session leaves out.
    """
    if bite is None:
        return replace(setup, bite_plane=None)
    tracks = bite.glimpse()
    with blaming(bite.path):
        if plate is None:
            plate = [name for name in tracks if is_on_bite_plate(setup.coils.get(name) or name)]
            plate = plate or [n for n in tracks if not setup.coils.get(n) and n not in setup.pose]
            if len(plate) not in (2, 3):
                raise VocalTractError(
                    "does not show which sensors are on the plate; name them plate1, plate2 and "
                    "plate3, or give --plate"
                )
        chosen = tuple(dict.fromkeys(plate))
        if len(chosen) < 2:
            raise VocalTractError("a bite plate needs at least two sensors")
        # Every steady sensor is kept, so that references can be chosen afterwards too.
        steady = [name for name, track in tracks.items() if np.isnan(track).mean() < 0.05]
        pose = _pose(tracks, list(dict.fromkeys([*chosen, *setup.references, *steady])))
        turned = replace(setup, bite_plane=BitePlane(chosen, pose))
        turned.frame()
        return turned


def _rigid(tracks: Mapping[str, Floats], names: list[str], mm_per_unit: float) -> list[str]:
    if not 3 <= len(names) <= _MOST_REFERENCES:
        return []
    group = rigid_group(np.stack([tracks[name] for name in names], axis=1) * mm_per_unit)
    return [names[place] for place in group]


def _pose(tracks: Mapping[str, Floats], names: Sequence[str]) -> Pose:
    if absent := [name for name in names if name not in tracks]:
        raise VocalTractError(f"has no positions for {listed(absent)}")
    pose = typical_pose(np.stack([tracks[name] for name in names], axis=1))
    if pose is None:
        raise VocalTractError(f"never has {listed(names)} all at once")
    return dict(zip(names, pose.tolist(), strict=True))
