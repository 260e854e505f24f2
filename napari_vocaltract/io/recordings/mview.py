"""MVIEW's MATLAB files, as Haskins and USC-TIMIT publish them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io import matlab
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings.sensors import (
    Convention,
    Sensors,
    Token,
    even_times,
    with_gaps,
)
from napari_vocaltract.wording import unused_name

_FIELDS = ("NAME", "SRATE", "SIGNAL")
_TIERS = ("WORDS", "PHONES")
_CONVENTION = Convention(1, (("+x", "+z"), ("+x", "+y")))


def recognises(head: Head) -> bool:
    return matlab.has_struct(head, _FIELDS)


def read(head: Head, rate: float | None) -> Sensors:
    entries = _records(matlab.read_struct(head, _FIELDS))
    tracks: dict[str, tuple[Floats, float]] = {}
    audio = None
    for entry in entries:
        name, signal = _text(entry.get("NAME")), _numbers(entry.get("SIGNAL"))
        its_rate = _numbers(entry.get("SRATE")).ravel()
        if not signal.size or signal.ndim != 2:
            continue
        if its_rate.size != 1 or not 0 < its_rate[0] < 1e7:
            raise VocalTractError("has a signal with no valid SRATE")
        if name.casefold().startswith("audio"):
            sound = signal[0] if len(signal) == 1 else signal[:, 0]
            audio = audio or (_full_scale(sound), float(its_rate[0]))
        elif signal.shape[1] > 1:
            tracks[unused_name(name or "S", tracks)] = with_gaps(signal[:, :3]), float(its_rate[0])
    if not tracks:
        raise VocalTractError("holds no sensor positions")
    usual = Counter(its_rate for _, its_rate in tracks.values()).most_common(1)[0][0]
    times = even_times(max(len(track) for track, each in tracks.values() if each == usual), usual)
    positions = {name: _at(times, track, its_rate) for name, (track, its_rate) in tracks.items()}
    tokens = tuple(token for entry in entries for token in _tokens(entry))
    return Sensors(head.path, "MVIEW", times, positions, _CONVENTION, audio=audio, tokens=tokens)


def _at(times: Floats, track: Floats, rate: float) -> Floats:
    own = even_times(len(track), rate)
    if np.array_equal(own, times):
        return track
    return np.column_stack([np.interp(times, own, axis, right=np.nan) for axis in track.T])


def _full_scale(sound: np.ndarray) -> Floats:
    """Scale to within 1. MATLAB may store whole numbers in any type, so that tells nothing."""
    samples = np.nan_to_num(sound.astype(np.float32), posinf=0, neginf=0)
    return samples / max(1, float(np.abs(samples).max()))


def _tokens(entry: Mapping[str, Any]) -> Iterator[Token]:
    for tier in _TIERS:
        for token in _records(entry.get(tier)):
            span = _numbers(token.get("OFFS")).ravel()
            if len(span) == 2 and np.isfinite(span).all() and span[0] <= span[1]:
                yield tier.lower(), float(span[0]), float(span[1]), _text(token.get("LABEL"))


def _records(value: Any) -> list[dict[str, Any]]:
    fields = value.dtype.names if isinstance(value, np.ndarray) else None
    return [{field: each[field] for field in fields} for each in value.ravel()] if fields else []


def _numbers(value: Any) -> np.ndarray:
    return value if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" else np.empty(0)


def _text(value: Any) -> str:
    is_text = isinstance(value, np.ndarray) and value.dtype.kind == "U"
    return " ".join("".join(value.ravel()).split()) if is_text else ""
