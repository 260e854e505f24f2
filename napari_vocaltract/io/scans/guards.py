"""Limits on what is opened, and one clear error for whatever a library finds wrong."""

import logging
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError, blaming

MAX_SIDE = 8192
MAX_VOXELS = 2**29
MAX_FRAMES = 2_000_000
MAX_UNPACKED_BYTES = 2**32
FARTHEST_MM = 1e9

CUT_SHORT = "is cut short: its header promises more than it holds"
IMPOSSIBLE_GRID = "has an impossible voxel size or orientation"

_LIBRARY_LOGS = ("nibabel.global", "pydicom", "tifffile")
_one_at_a_time = threading.RLock()


class BoundedReader(BufferedReader):
    """Python sets aside as many bytes as are asked for, and a damaged length asks for gigabytes."""

    def __init__(self, file: Path) -> None:
        self._size = file.stat().st_size
        super().__init__(FileIO(str(file)))

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, self._size))


def check_size(path: Path, shape: Sequence[int], frames: int = 1) -> None:
    """Refuse frames of this shape, a picture's or a volume's, if empty or past the limits."""
    size = " x ".join(map(str, shape))
    if min(*shape, frames) < 1:
        raise FileError(path, "holds no pictures")
    if max(shape) > MAX_SIDE:
        raise FileError(path, f"is {size} pixels, over the limit of {MAX_SIDE} a side")
    if math.prod(shape) > MAX_VOXELS:
        raise FileError(path, f"has {size} voxels, over the limit of {MAX_VOXELS:,}")
    if frames > MAX_FRAMES:
        raise FileError(path, f"has {frames:,} frames, over the limit of {MAX_FRAMES:,}")


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Turn a library's failure into a FileError.

    Parsers raise errors of every class on damaged input. Their words are left out,
    because they may quote a patient's details from the header.
    """
    with blaming(path):
        try:
            yield
        except VocalTractError, FileNotFoundError, PermissionError:
            raise
        except MemoryError:
            raise FileError(path, "does not fit in the free memory") from None
        except Exception:
            raise FileError(path, f"is a damaged or cut-short {kind} file") from None


@contextmanager
def decoding_quietly(path: Path, kind: str) -> Iterator[None]:
    """As `decoding`, without the library's warnings and logs, which may quote headers too."""
    logs = [logging.getLogger(name) for name in _LIBRARY_LOGS]
    # Warning filters belong to the whole process, so threads must not interleave their changes.
    with _one_at_a_time, warnings.catch_warnings(action="ignore"), decoding(path, kind):
        before = [log.disabled for log in logs]
        for log in logs:
            log.disabled = True
        try:
            yield
        finally:
            for log, disabled in zip(logs, before, strict=True):
                log.disabled = disabled
