"""The Wisconsin X-ray microbeam database's .txy files."""

import numpy as np

from napari_vocaltract.io.files import read_text
from napari_vocaltract.io.head import Head, number_rows
from napari_vocaltract.io.recordings.sensors import Convention, Sensors, with_gaps

MISSING = 1_000_000
_PELLETS = ("UL", "LL", "T1", "T2", "T3", "T4", "MNI", "MNM")
_CONVENTION = Convention(0.001, (("+x", "+y"),), fixed=True)


def recognises(head: Head) -> bool:
    rows = head.numbers
    return (
        rows.shape[1] == 1 + 2 * len(_PELLETS)
        and bool((rows % 1 == 0).all())
        and bool((np.diff(rows[:, 0]) > 100).all())
    )


def read(head: Head, rate: float | None) -> Sensors:
    rows = number_rows(read_text(head.path))
    tracks = np.split(rows[:, 1:], len(_PELLETS), axis=1)
    positions = {
        name: with_gaps(track, (np.abs(track) >= MISSING).any(axis=1))
        for name, track in zip(_PELLETS, tracks, strict=True)
    }
    return Sensors(head.path, "XRMB", rows[:, 0] / 1e6, positions, _CONVENTION)
