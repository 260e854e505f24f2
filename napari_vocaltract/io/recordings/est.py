"""Edinburgh Speech Tools tracks: MOCHA, with or without its header, and mngu0."""

import re

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.coil_table import group_channels
from napari_vocaltract.io.files import read_text
from napari_vocaltract.io.head import Head, number_rows
from napari_vocaltract.io.recordings.layouts import (
    binary_rows,
    check_row_count,
    coil_axes,
    coil_tracks,
    header_number,
)
from napari_vocaltract.io.recordings.sensors import Convention, Sensors

_END = "EST_Header_End"
_MAX_CHANNELS = 2048
_MOCHA_CHANNELS = [
    f"{coil}_{axis}" if coil else ""
    for coils in (("ui", "li", "ul", "ll", "tt"), ("tb", "td", "v", "", "bn"))
    for axis in "xy"
    for coil in coils
]
_MOCHA = Convention(0.01, (("-x", "+y"),), fixed=True)
_MNGU0 = Convention(10, (("-y", "+z"),), fixed=True)
_OTHER = Convention(axes=(("+x", "+y"), ("-x", "+y"), ("-y", "+z")))


def recognises(head: Head) -> bool:
    if _has_header(head):
        return True
    rows = head.numbers
    if rows.shape[1] != 2 + len(_MOCHA_CHANNELS):
        return False
    return bool(np.isin(rows[:, 1], (0, 1)).all() and (np.diff(rows[:, 0]) > 0).all())


def _has_header(head: Head) -> bool:
    return bool(head.lines) and head.lines[0].split()[:2] == ["EST_File", "Track"]


def read(head: Head, rate: float | None) -> Sensors:
    if _has_header(head):
        rows, names = _headed_rows(head)
    else:
        rows, names = number_rows(read_text(head.path)), _MOCHA_CHANNELS
    values = rows[:, -len(names) :]
    missing = rows[:, 1] == 0 if rows.shape[1] == len(names) + 2 else False
    if len(names) == len(_MOCHA_CHANNELS) and not group_channels(names):
        names = _MOCHA_CHANNELS
    _refuse_normalised(values, names)
    coils = {name: parts for name, parts in group_channels(names).items() if coil_axes(parts)}
    if any(name.endswith("_pz") for name in names):
        system, convention = "mngu0", _MNGU0
    elif set(names) >= set(_MOCHA_CHANNELS) - {""}:
        system, convention = "MOCHA", _MOCHA
    else:
        system, convention = "EST track", _OTHER
    positions, quality = coil_tracks(list(values.T), coils, missing)
    # Single precision would show 0.002 s as 0.0020000001.
    times = rows[:, 0].astype(float).round(6)
    return Sensors(head.path, system, times, positions, convention, quality)


def _headed_rows(head: Head) -> tuple[Floats, list[str]]:
    lines, offset = head.header(_END.encode())
    header = {words[0]: "".join(words[1:2]) for words in map(str.split, lines) if words}
    frames, channels = header_number(header, "NumFrames"), int(header_number(header, "NumChannels"))
    if not 0 < channels <= _MAX_CHANNELS:
        raise VocalTractError(f"claims {channels:,} channels; the limit is {_MAX_CHANNELS:,}")
    width = 1 + ("BreaksPresent" in header) + channels
    if header.get("DataType") == "binary":
        order = {"01": "<", "10": ">"}.get(header.get("ByteOrder", ""))
        if order is None:
            raise VocalTractError("its header has no valid ByteOrder")
        rows = binary_rows(head.path, offset, np.dtype((f"{order}f4", (width,))), frames)
    else:
        rows = number_rows(read_text(head.path).partition(_END)[2])
        check_row_count(len(rows), frames)
        if rows.shape[1] != width:
            raise VocalTractError(f"has {rows.shape[1]} columns where its header claims {width}")
    return rows, [header.get(f"Channel_{number}", "") for number in range(channels)]


def _refuse_normalised(values: Floats, names: list[str]) -> None:
    """That package has six coils' py and pz, perhaps with their deltas, all centred on 0."""
    sagittal = any(re.search("_p[yz]$", name) for name in names)
    unnamed = len(names) in (12, 36) and not group_channels(names)
    if (sagittal or unnamed) and (np.abs(np.median(np.nan_to_num(values[:2000]), 0)) < 2).all():
        raise VocalTractError(
            "is from mngu0's normalised package, which has no millimetres; use the basic package"
        )
