"""From ultrasound scan lines to the picture of their fan."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Picture

_LONGEST_RADIUS = 600
"""Pixels. Scanners sample their lines far more finely than they resolve."""


@dataclass(frozen=True)
class Fan:
    """Lines that spread evenly from an apex, about the vertical and from left to right."""

    lines: int
    samples: int
    radians_a_line: float
    offset: float
    """How many samples' lengths lie between the apex and the first sample."""


class FanPainter:
    """Draws scan lines with the probe at the bottom, on square pixels that just hold the fan."""

    def __init__(self, fan: Fan) -> None:
        reach, half_angle = fan.offset + fan.samples - 1, fan.radians_a_line * (fan.lines - 1) / 2
        self.samples_a_pixel = step = math.ceil(reach / _LONGEST_RADIUS)
        side = math.ceil(reach * math.sin(min(half_angle, math.pi / 2)) / step)
        top = math.ceil(reach / step)
        lowest = min(radius * math.cos(half_angle) for radius in (fan.offset, reach)) / step
        self.apex = (float(side), float(top))
        """The x and y in pixels, which is below the picture for most probes."""
        self.shape = (top - math.floor(lowest) + 1, 2 * side + 1)

        rows, columns = np.indices(self.shape, np.float32)
        x, y = columns - side, top - rows
        line = np.arctan2(x, y) / fan.radians_a_line + (fan.lines - 1) / 2
        sample = np.hypot(x, y) * step - fan.offset
        self._inside = (
            (line >= 0) & (line <= fan.lines - 1) & (sample >= 0) & (sample <= fan.samples - 1)
        )
        # Samples finer than a pixel are averaged first, or their speckle would alias.
        self._averaged = (math.ceil(fan.samples / step), fan.lines)
        self._maps = ((sample + 0.5) * (self._averaged[0] / fan.samples) - 0.5, line)

    def paint(self, lines: Picture) -> Picture:
        """Return the picture of (lines, samples), black outside the fan."""
        averaged = cv2.resize(lines, self._averaged, interpolation=cv2.INTER_AREA)
        picture = cv2.remap(
            averaged, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return picture * self._inside
