"""A scan as an ordinary napari image, for scripts that use no panel."""

from typing import Any

import numpy as np

from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans import Scan, display_limits


class _Frames:
    """A scan as a (frames, rows, columns) array that reads only the frames asked for."""

    ndim = 3

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self.shape, self.dtype = (scan.frames, *scan.shape), scan.frame(0).dtype
        self.size = int(np.prod(self.shape))

    def __len__(self) -> int:
        return self._scan.frames

    def __getitem__(self, key: Any) -> Picture:
        first, *rest = key if isinstance(key, tuple) else (key,)
        chosen = range(self._scan.frames)[first]
        if isinstance(chosen, int):
            return self._scan.frame(chosen)[tuple(rest)]
        return np.stack([self._scan.frame(index) for index in chosen])[(slice(None), *rest)]


def scan_layer(scan: Scan) -> tuple[Any, dict[str, Any], str]:
    """Return layer data that is upright and, if the scale is known, in millimetres."""
    options: dict[str, Any] = {
        "name": scan.name,
        "contrast_limits": display_limits(scan.frame(0)),
        "rgb": False,
        "multiscale": False,
    }
    still = scan.frames == 1
    if scan.mm_per_pixel:
        options["scale"] = (1, scan.mm_per_pixel, scan.mm_per_pixel)[still:]
        options["units"] = ("pixel", "mm", "mm")[still:]
    return scan.frame(0) if still else _Frames(scan), options, "image"
