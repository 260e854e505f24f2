"""EMU's Simple Signal File Format, one file a coil."""

import glob
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.coil_table import group_channels
from napari_vocaltract.io.files import starts_with
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings.layouts import (
    binary_rows,
    coil_axes,
    coil_tracks,
    header_number,
)
from napari_vocaltract.io.recordings.names import meaning_of
from napari_vocaltract.io.recordings.sensors import (
    Convention,
    Sensors,
    even_times,
)

MAGIC = b"SSFF -- (c) SHLRC"
_ORDERS = {"IBM-PC": "<", "SPARC": ">"}
_TYPES = {"CHAR": "i1", "BYTE": "u1", "SHORT": "i2", "LONG": "i4", "FLOAT": "f4", "DOUBLE": "f8"}
_CONVENTION = Convention(axes=(("-y", "+z"), ("+x", "+z"), ("-x", "+y"), ("+x", "+y")))


@dataclass(frozen=True)
class Track:
    """One file's header."""

    path: Path
    keys: dict[str, str]
    row: np.dtype
    offset: int
    channels: dict[str, tuple[str, int]]
    """Each channel's field in a row, and its place in that field."""

    @classmethod
    def of(cls, head: Head) -> Track:
        lines, offset = head.header(b"-" * 17)
        entries = [words for words in map(str.split, lines) if len(words) > 1]
        keys = {words[0]: words[1] for words in entries}
        if keys.get("Machine") not in _ORDERS:
            raise VocalTractError("its header has no valid Machine")
        fields, channels = [], {}
        for number, words in enumerate(words for words in entries if words[0] == "Column"):
            if len(words) != 4 or words[2] not in _TYPES or not _is_count(words[3]):
                raise VocalTractError("its header has a Column that is not name, type and count")
            name, count = words[1], int(words[3])
            fields.append((f"f{number}", _ORDERS[keys["Machine"]] + _TYPES[words[2]], (count,)))
            if count == 1:
                channels[name] = (f"f{number}", 0)
            elif count <= 3 and (meaning_of(name).role != "unknown" or _is_palate(name)):
                channels |= {f"{name}_{'xyz'[i]}": (f"f{number}", i) for i in range(count)}
        return cls(head.path, keys, np.dtype(fields), offset, channels)

    @property
    def coils(self) -> dict[str, dict[str, int]]:
        groups = group_channels(self.channels).items()
        return {name or self.path.suffix[1:]: parts for name, parts in groups if coil_axes(parts)}

    @property
    def is_palate(self) -> bool:
        return bool(self.coils) and all(map(_is_palate, self.coils))

    @property
    def has_coils(self) -> bool:
        return bool(self.coils) and not self.is_palate

    def read(self) -> tuple[Floats, dict[str, Floats], dict[str, Floats]]:
        """Return times, positions and quality."""
        rows = binary_rows(self.path, self.offset, self.row)
        columns = [rows[field][:, place] for field, place in self.channels.values()]
        positions, quality = coil_tracks(columns, self.coils)
        times = even_times(len(rows), header_number(self.keys, "Record_Freq"))
        return times + header_number(self.keys, "Start_Time"), positions, quality


def _is_count(word: str) -> bool:
    return word.isdecimal() and len(word) < 5 and int(word) > 0


def _is_palate(name: str) -> bool:
    return name.casefold().startswith("pal")


def recognises(head: Head) -> bool:
    try:
        return head.data.startswith(MAGIC) and Track.of(head).has_coils
    except VocalTractError:
        return True


def read(head: Head, rate: float | None) -> Sensors:
    """Read a coil's file and those of the same stem beside it, in the order of their names."""
    times = Track.of(head).read()[0]
    beside = head.path.parent.glob(glob.escape(head.path.stem) + ".*")
    files: list[Path] = []
    positions: dict[str, Floats] = {}
    quality: dict[str, Floats] = {}
    for path in sorted({head.path, *beside}):
        if path.stem != head.path.stem or not starts_with(path, MAGIC):
            continue
        with blaming(path):
            track = Track.of(Head.of(path))
            if not track.has_coils:
                continue
            its_times, its_positions, its_quality = track.read()
        if len(its_times) != len(times):
            short, whole = (path, head.path) if len(its_times) < len(times) else (head.path, path)
            raise FileError(short, f"is cut off: it has fewer samples than {whole.name}")
        if not np.allclose(its_times, times, rtol=0, atol=1e-4):
            raise FileError(path, f"is sampled at other times than {head.path.name}")
        files.append(path)
        for name, values in its_positions.items():
            unique = name if name not in positions else f"{name}_{path.suffix[1:]}"
            positions[unique] = values
            if name in its_quality:
                quality[unique] = its_quality[name]
    siblings = tuple(path for path in files if path != head.path)
    return Sensors(head.path, "EMU SSFF", times, positions, _CONVENTION, quality, siblings)
