"""Where an ultrasound scan's probe is."""

import numpy as np

from napari_vocaltract.io.scans.scan import Scan

_FRAMES = 6


def find_probe_origin(scan: Scan) -> tuple[float, float] | None:
    """Return the x and y in pixels of the fan's apex: the file's, else its outline's, else None."""
    if scan.probe_origin is not None or scan.modality == "mri":
        return scan.probe_origin
    from napari_vocaltract.geometry.fan_outline import find_apex

    # Neighbouring frames spare a video its seeks. The middle serves one that starts blank.
    for first in sorted({0, scan.frames // 2}):
        frames = [scan.frame(index) for index in range(scan.frames)[first : first + _FRAMES]]
        if apex := find_apex(np.max(frames, axis=0)):
            return apex
    return None
