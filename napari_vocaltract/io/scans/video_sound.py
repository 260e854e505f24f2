"""A video's first sound track, as samples numbered from its start."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.io.scans.formats import Format
from napari_vocaltract.io.scans.guards import CUT_SHORT, decoding
from napari_vocaltract.io.scans.video_containers import is_cut_short
from napari_vocaltract.io.scans.video_decoder import open_container, sound_start

_SETTLING_SECONDS = 0.25
"""A compressed packet decodes rightly only after those before it."""
_STAMP_ROUNDING = 0.002

_Pieces = Iterator[tuple[int, NDArray[np.float32]]]


def measure_track(file: Path, kind: Format) -> tuple[int, int]:
    """Return the rate and the number of samples, by decoding the track's end."""
    with decoding(file, "video"):
        if is_cut_short(file, kind):
            raise FileError(file, CUT_SHORT)
        with open_container(file, kind) as container:
            if not container.streams.audio:
                raise FileError(file, "has no sound")
            rate = container.streams.audio[0].cctx.rate
            seconds = (container.duration or 0) / av.time_base
        ends = (place + len(piece) for place, piece in _pieces_from(file, kind, seconds))
        return rate, max(ends, default=0)


def read_track(file: Path, kind: Format, first: int, stop: int, rate: float) -> NDArray[np.float32]:
    """Return the mean of the channels. Where the track has a gap there is silence."""
    sound = np.zeros(stop - first, np.float32)
    with decoding(file, "video"):
        for place, piece in _pieces_from(file, kind, first / rate):
            if place >= stop:
                break
            wanted = piece[max(0, first - place) : stop - place]
            sound[max(0, place - first) :][: len(wanted)] = wanted
    return sound


def _pieces_from(file: Path, kind: Format, seconds: float) -> _Pieces:
    """Decode to the end from before `seconds`, backing off until a seek lands early enough."""
    margin = 4 * _SETTLING_SECONDS
    while margin < seconds:
        with open_container(file, kind) as container:
            container.seek(round((sound_start(container) + seconds - margin) * av.time_base))
            pieces = _decoded(container)
            first = next(pieces, None)
            if (
                first
                and first[0] / container.streams.audio[0].cctx.rate < seconds - _SETTLING_SECONDS
            ):
                yield from chain([first], pieces)
                return
        margin *= 4
    with open_container(file, kind) as container:
        yield from _decoded(container)


def _decoded(container: InputContainer) -> _Pieces:
    """Yield each piece with the number of its first sample."""
    stream = container.streams.audio[0]
    rate, start = stream.cctx.rate, sound_start(container)
    to_float, place = av.AudioResampler("fltp"), None
    for stored in container.decode(stream):
        if stored.time is None:
            raise VocalTractError("has sound without a time")
        stamped = round((stored.time - start) * rate)
        # Pieces follow one another unless their stamps differ by more than rounding.
        if place is None or abs(stamped - place) > _STAMP_ROUNDING * rate:
            place = stamped
        for frame in to_float.resample(stored):
            levels = np.nan_to_num(frame.to_ndarray(), posinf=0, neginf=0)
            yield place, levels.mean(axis=0, dtype=np.float32)
            place += frame.samples
