"""Telling whether a scan is still the one that was traced."""

import hashlib

from napari_vocaltract.errors import blaming
from napari_vocaltract.io.scans.scan import Scan

_SAMPLED_FILES = 32
_PIECES_A_FILE = 16
_PIECE_BYTES = 4096


def fingerprint(scan: Scan) -> str:
    """Return a digest of every file's size and at most 2 MB of their bytes, evenly spread."""
    with blaming(scan.path):
        sizes = [file.stat().st_size for file in scan.files]
        digest = hashlib.blake2b(repr(sizes).encode(), digest_size=16)
        for number in _spread(len(sizes) - 1, _SAMPLED_FILES):
            with scan.files[number].open("rb") as stream:
                for start in _spread(max(0, sizes[number] - _PIECE_BYTES), _PIECES_A_FILE):
                    stream.seek(start)
                    digest.update(stream.read(_PIECE_BYTES))
    return digest.hexdigest()


def _spread(last: int, count: int) -> list[int]:
    return sorted({last * step // (count - 1) for step in range(count)})
