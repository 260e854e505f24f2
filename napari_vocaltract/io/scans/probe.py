"""Where an ultrasound scan's probe is."""

import numpy as np

from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.scan import Scan

_FRAMES = 6


def find_probe_origin(scan: Scan) -> tuple[float, float] | None:
    """Return the x and y in pixels of the fan's apex: the file's, else its outline's, else None."""
    if scan.probe_origin is not None or scan.modality == "mri":
        return scan.probe_origin
    from napari_vocaltract.geometry.fan_outline import find_apex

    picture = _brightest(scan, 0)
    return find_apex(picture if np.ptp(picture) else _brightest(scan, scan.frames // 2))


def _brightest(scan: Scan, first: int) -> Picture:
    """Several frames fill each other's shadows, and neighbouring ones spare a video its seeks."""
    return np.max([scan.frame(index) for index in range(scan.frames)[first:][:_FRAMES]], axis=0)
