"""Telling a recording's format from its content."""

from types import ModuleType

import numpy as np

from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings import carstens, est, mview, ndi, ssff, table, xrmb
from napari_vocaltract.io.recordings.outlines import is_outline
from napari_vocaltract.io.recordings.sensors import Sensors, even_times

# Each has recognises(head) and read(head, rate). Those with a signature come first.
_READERS = (ssff, mview, est, ndi, xrmb, carstens, table)


def is_recording(path: PathLike) -> bool:
    """Say whether a file starts like a recording, be it whole or damaged."""
    try:
        with blaming(path), np.errstate(all="ignore"):
            return _reader(Head.of(path)) is not None
    except VocalTractError:
        return False


def read_sensors(path: PathLike, rate: float | None = None) -> Sensors:
    """Read a recording as written. `rate`, in samples a second, stands in for missing times."""
    with blaming(path), np.errstate(all="ignore"):
        if rate is not None:
            even_times(0, rate)
        head = Head.of(path)
        reader = _reader(head)
        if reader is None and is_outline(path):
            raise VocalTractError("is a palate or pharynx outline, not a recording")
        return (reader or table).read(head, rate)


def _reader(head: Head) -> ModuleType | None:
    return next((reader for reader in _READERS if reader.recognises(head)), None)
