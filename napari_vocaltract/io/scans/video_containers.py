"""How long a video file says it is. FFmpeg plays a cut file to its end without complaint."""

from pathlib import Path
from typing import BinaryIO

from napari_vocaltract.io.scans.formats import Format

_MATROSKA_PARTS = (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")


def is_cut_short(file: Path, kind: Format) -> bool:
    """Return whether one of the container's outermost parts runs past the end of the file."""
    length_of = {Format.AVI: _riff, Format.MP4: _box, Format.MATROSKA: _element}[kind]
    size, position = file.stat().st_size, 0
    with file.open("rb") as stream:
        while position < size and (length := length_of(stream)):
            position = stream.seek(position + min(length, size + 1))
    return position > size


# Each returns the length of the part that starts here, or 0 if it has none or is no part.


def _riff(stream: BinaryIO) -> int:
    head = stream.read(8)
    return 8 + int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else 0


def _box(stream: BinaryIO) -> int:
    head = stream.read(16)
    if not head[4:8].isalnum():
        return 0
    length = int.from_bytes(head[:4])
    return int.from_bytes(head[8:]) if length == 1 else length


def _element(stream: BinaryIO) -> int:
    head = stream.read(12)
    if not head[:-1].startswith(_MATROSKA_PARTS):
        return 0
    width = 9 - head[4].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[4 : 4 + width]) & unknown
    return 0 if length == unknown else 4 + width + length
