"""How long a video file says it is. FFmpeg plays a cut file to its end without complaint."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO

from napari_vocaltract.io.scans.formats import Format

_MATROSKA_PARTS = (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")
_SEGMENT, _CLUSTER, _BLOCK_GROUP = 0x18538067, 0x1F43B675, 0xA0
_BLOCKS = {0xA1, 0xA3}
_SHORT_NAMES = {
    *b"\xe7\xa7\xab\xaf\xec\xbf\xa2\x9b\xfa\xfb\xfd\xa4\x8e\xc8",
    0x5854,
    0x75A1,
    0x75A2,
}
_LONG_NAMES = {
    0x1A45DFA3,
    0x114D9B74,
    0x1549A966,
    0x1654AE6B,
    0x1C53BB6B,
    0x1941A469,
    0x1043A770,
    0x1254C367,
}
"""With `_SHORT_NAMES`, whatever else Matroska allows beside segments, clusters and blocks."""


def is_cut_short(file: Path, kind: Format) -> bool:
    """Return whether one of the container's outermost parts runs past the end of the file."""
    length_of = {Format.AVI: _riff, Format.MP4: _box, Format.MATROSKA: _element}[kind]
    size, position = file.stat().st_size, 0
    with file.open("rb") as stream:
        while position < size and (length := length_of(stream)):
            position = stream.seek(position + min(length, size + 1))
    return position > size


def blocks_by_track(file: Path) -> list[int]:
    """Return how many blocks each track of a Matroska file has, or none if their chain breaks."""
    blocks: Counter[bytes] = Counter()
    position, end = 0, file.stat().st_size
    with file.open("rb") as stream:
        while position < end:
            stream.seek(position)
            head = stream.read(20).ljust(20, b"\0")
            name, start, length = _parse_element(head)
            if name in (_SEGMENT, _CLUSTER, _BLOCK_GROUP):
                if name == _SEGMENT and length is not None:
                    end = position + start + length
                length = 0  # Step inside.
            elif name in _BLOCKS:
                blocks[head[start : start + 1]] += 1
            elif name not in _SHORT_NAMES and name not in _LONG_NAMES:
                return []
            if length is None:
                return []
            position += start + length
    return list(blocks.values()) if position == end else []


def _parse_element(head: bytes) -> tuple[int, int, int | None]:
    """Return a Matroska element's name, where its content starts, and its length if stated."""
    named = 9 - head[0].bit_length()
    width = 9 - head[named].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[named : named + width]) & unknown
    return int.from_bytes(head[:named]), named + width, None if length == unknown else length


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
    _, start, length = _parse_element(head)
    return 0 if length is None else start + length
