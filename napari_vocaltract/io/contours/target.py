"""What landing knows of a scan, and what the user may correct."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class Target:
    """What is known of the scan."""

    shape: tuple[int, int]
    """Rows and columns."""
    frames: int
    times: Floats | None = None
    frame_names: tuple[str, ...] | None = None
    mm_per_pixel: float | None = None
    facing: Facing | None = None
    probe_origin: tuple[float, float] | None = None
    """The fan's apex as x, y in pixels."""

    @property
    def size(self) -> Floats:
        """Width and height."""
        return np.array(self.shape[::-1], float)

    def share_inside(self, pixels: Floats) -> float:
        return float(((pixels >= -0.5) & (pixels <= self.size - 0.5)).all(axis=-1).mean())


@dataclass(frozen=True)
class Correction:
    """A change to the first guess, in pixels and in this order.

    Mirror about the picture's middle, scale about its top left corner, and shift.
    """

    scale: float = 1
    x: float = 0
    y: float = 0
    mirror: bool = False
    first_frame: int = 0
    """Added to every frame."""

    def __post_init__(self) -> None:
        if not (self.scale > 0 and np.isfinite([self.scale, self.x, self.y]).all()):
            raise VocalTractError("the scale must be above 0, and the shift a number of pixels")

    def apply(self, pixels: Floats, target: Target) -> Floats:
        if self.mirror:
            pixels = pixels * [-1, 1] + [target.shape[1] - 1, 0]
        # The corner is half a pixel before the first pixel's centre.
        return pixels * self.scale + (np.array([self.x, self.y]) + (self.scale - 1) / 2)
