"""A user's choice of slice through a volume."""

from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.volumes.plane import Plane

MAX_TILT_DEGREES = 45.0
MAX_SLAB_MM = 30.0


@dataclass(frozen=True)
class Slice:
    """How a slice differs from the midsagittal plane."""

    offset_mm: float = 0.0
    """Towards the speaker's right."""
    turn_degrees: float = 0.0
    """About the picture's vertical axis; the back of the head goes to the speaker's right."""
    tilt_degrees: float = 0.0
    """About the picture's horizontal axis; the neck goes to the speaker's right."""
    slab_mm: float = 0.0
    """The thickness to average over."""

    def __post_init__(self) -> None:
        if not all(abs(d) <= MAX_TILT_DEGREES for d in (self.turn_degrees, self.tilt_degrees)):
            raise VocalTractError(f"a slice turns or tilts by at most {MAX_TILT_DEGREES:g} degrees")
        if not 0 <= self.slab_mm <= MAX_SLAB_MM:
            raise VocalTractError(f"a slab is from 0 to {MAX_SLAB_MM:g} mm thick")

    def of(self, midsagittal: Plane) -> Plane:
        """Return the chosen plane. It turns about the centre of the picture."""
        turn, tilt = np.radians([self.turn_degrees, self.tilt_degrees])
        axes = np.array([midsagittal.across, midsagittal.down])
        across = np.cos(turn) * axes[0] + np.sin(turn) * midsagittal.normal
        down = np.cos(tilt) * axes[1] + np.sin(tilt) * np.cross(across, axes[1])
        to_centre = (np.array(midsagittal.shape[::-1]) - 1) / 2 * midsagittal.mm_per_pixel
        origin = midsagittal.shifted(self.offset_mm).origin + to_centre @ (axes - [across, down])
        return replace(
            midsagittal,
            origin=tuple(origin.tolist()),
            across=tuple(across.tolist()),
            down=tuple(down.tolist()),
            slab_mm=self.slab_mm,
        )
