"""Finding a moment among sample times."""

import numpy as np

from napari_vocaltract.geometry.types import Floats


def nearest_index(times: Floats, time: float) -> int:
    after = min(int(np.searchsorted(times, time)), len(times) - 1)
    before = max(after - 1, 0)
    return before if time - times[before] < times[after] - time else after
