"""Carstens AG500 and AG501 position files, and their text export."""

import re

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import read_text
from napari_vocaltract.io.head import Head, number_rows
from napari_vocaltract.io.recordings.layouts import binary_rows, header_number
from napari_vocaltract.io.recordings.sensors import (
    Convention,
    Sensors,
    check_sensor_count,
    even_times,
    given_rate,
    quality_of,
    with_gaps,
)

_MAGIC = b"AG50xDATA_V"
_VALUES = 7
_AG500_CHANNELS, _AG500_RATE = 12, 200
_TRANSMITTERS = (6, 9)
_TEXT_HEADER = re.compile(r'"?ch_?0?1_x"?[\s,;]', re.IGNORECASE)
_CONVENTION = Convention(1, (("+x", "+z"), ("-y", "+z"), ("-x", "+z")))
_AMPLITUDES = "holds raw amplitudes (.amp), not positions; open the .pos file that CalcPos makes"


def recognises(head: Head) -> bool:
    widths = (_VALUES, *_TRANSMITTERS)
    return (
        head.data.startswith(_MAGIC)
        or _is_text(head)
        or any(_repeats(head, _AG500_CHANNELS * width) for width in widths)
    )


def read(head: Head, rate: float | None) -> Sensors:
    if head.data.startswith(_MAGIC):
        system, (rows, rate) = "AG501", _ag501_rows(head)
    elif _is_text(head):
        text = read_text(head.path).lstrip()
        system, rows = "text", number_rows(text.partition("\n")[2] if _is_headed(head) else text)
        if rows.shape[1] % _VALUES:
            raise VocalTractError(f"does not have {_VALUES} columns for each channel")
    elif _repeats(head, _AG500_CHANNELS * _VALUES):
        row = np.dtype(("<f4", (_AG500_CHANNELS * _VALUES,)))
        system, rows, rate = "AG500", binary_rows(head.path, 0, row), rate or _AG500_RATE
    else:
        raise VocalTractError(_AMPLITUDES)
    times = even_times(len(rows), given_rate(head.path, rate))
    check_sensor_count(rows.shape[1] // _VALUES)
    positions, quality = {}, {}
    for number, channel in enumerate(rows.reshape(len(rows), -1, _VALUES).swapaxes(0, 1), 1):
        name, track = f"Ch{number}", with_gaps(channel[:, :3])
        track[(track[:, 0] == 0) & (track[:, 1] == 0) & (track[:, 2] == 0)] = np.nan
        positions[name] = track
        if not (gaps := np.isnan(track[:, 0])).all():
            quality[name] = np.where(gaps, np.nan, quality_of(channel[:, _rms_column(channel)]))
    return Sensors(head.path, f"Carstens {system}", times, positions, _CONVENTION, quality)


def _ag501_rows(head: Head) -> tuple[Floats, float]:
    lines = head.data.partition(b"\0")[0].decode("latin-1").splitlines()
    offset = int(header_number({"length": "".join(lines[1:2])}, "length"))
    lines = head.data[: max(offset, 0)].partition(b"\0")[0].decode("latin-1").splitlines()
    header = {key.strip(): value for key, _, value in (line.partition("=") for line in lines)}
    if any(key.startswith("Calf_Channel_") for key in header):
        raise VocalTractError(_AMPLITUDES)
    channels = int(header_number(header, "NumberOfChannels"))
    check_sensor_count(channels)
    rate = header_number(header, "SamplingFrequencyHz")
    return binary_rows(head.path, offset, np.dtype(("<f4", (channels * _VALUES,)))), rate


def _rms_column(channel: Floats) -> int:
    """Some labs' tools store a unit vector in place of two angles, which moves the RMS along."""
    lengths = np.linalg.norm(channel[:: -(-len(channel) // 200), 3:6], axis=1)
    lengths = lengths[lengths > 0]
    return 6 if len(lengths) and np.median(np.abs(lengths - 1)) < 0.01 else 5


def _repeats(head: Head, width: int) -> bool:
    """Say whether a file starts with floats of a sensor's size that recur after `width`."""
    count = min(len(head.data) // (4 * width), 24)
    rows = np.frombuffer(head.data, "<f4", count * width).reshape(count, width)
    sizes = np.abs(rows)
    plausible = (rows == 0) | np.isnan(rows) | ((sizes > 1e-9) & (sizes < 1e5))
    if count < 2 or plausible.mean() < 0.99 or not (rows < 0).any():
        return False
    rows = np.nan_to_num(rows[:, (sizes > 0).any(axis=0)], posinf=0, neginf=0).astype(float)
    return bool(np.median(np.abs(np.diff(rows, axis=0))) < 0.2 * np.median(np.abs(np.diff(rows))))


def _is_headed(head: Head) -> bool:
    first = "".join(head.lines[:1]).strip()
    return bool(_TEXT_HEADER.match(first)) and "phi" in first.casefold()


def _is_text(head: Head) -> bool:
    if _is_headed(head):
        return True
    rows = np.nan_to_num(head.numbers)
    if rows.shape[1] < 2 * _VALUES or rows.shape[1] % _VALUES:
        return False
    # Contour files can be as wide, but their columns resemble those two along, not seven.
    two, seven = (np.abs(rows[:, lag:] - rows[:, :-lag]).mean() for lag in (2, _VALUES))
    angles = rows.reshape(len(rows), -1, _VALUES)[..., 3:5]
    signed = ((rows < 0) & (rows != -1)).any()  # EdgeTrak marks an untraced frame with -1.
    return bool(two > seven / 2 and (np.abs(angles) <= 360).all() and signed)
