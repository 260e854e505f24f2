"""Even samples of what is too long to use whole."""

from collections.abc import Sequence

import numpy as np


def spread(items: Sequence, most: int) -> list:
    """Return at most this many items, evenly chosen and with both ends."""
    chosen = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[index] for index in chosen]
