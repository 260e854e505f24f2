"""A stretch of sound as a waveform and a spectrogram, at the size at which they are drawn."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.audio import Audio

LONGEST_SECONDS = 20.0
"""A longer stretch has no spectrogram, and its waveform comes from an overview."""
TOP_HZ = 8000.0
# Praat's broadband settings: its Gaussian window is twice as long as the stated 5 ms.
_WINDOW_SECONDS, _RANGE_DB, _EMPHASIS_DB_AN_OCTAVE = 0.010, 60.0, 6.0
_OVERVIEW_STEP_SECONDS, _OVERVIEW_READ_SECONDS = 0.01, 60


@dataclass(frozen=True)
class SoundView:
    start: float
    stop: float
    low: Floats
    """The lowest level in each column, as a share of the stretch's peak."""
    high: Floats
    darkness: Floats | None
    """(frequencies from the top down, columns), from 0 to 1."""


def view_sound(audio: Audio, start: float, stop: float, columns: int) -> SoundView:
    """Draw this stretch into columns, each of which is centred on its own time."""
    edges = np.linspace(start, stop, columns + 1)
    if stop - start > LONGEST_SECONDS:
        low, high, rate = _overview(audio)
        places = np.rint(edges * rate).astype(int).clip(0, len(low) - 1)
        darkness = None
    else:
        first = round((start - _WINDOW_SECONDS) * audio.rate)
        low = high = audio.read(first / audio.rate, stop + _WINDOW_SECONDS)
        places = np.rint(edges * audio.rate).astype(int) - first
        darkness = _darkness(low, (places[:-1] + places[1:]) // 2, audio.rate)
    low, high = np.minimum.reduceat(low, places)[:-1], np.maximum.reduceat(high, places)[:-1]
    peak = max(-float(low.min()), float(high.max()), 1e-6)
    return SoundView(start, stop, low / peak, high / peak, darkness)


def _darkness(sound: Floats, centres: np.ndarray, rate: float) -> Floats:
    reach = max(round(_WINDOW_SECONDS * rate / 2), 1)
    offsets = np.arange(-reach, reach + 1)
    pieces = sound.take(centres[:, None] + offsets, mode="clip") * np.exp(
        -12 * (offsets / reach) ** 2
    )
    size = 2 ** int(np.ceil(np.log2(len(offsets))))
    hertz = np.fft.rfftfreq(size, 1 / rate)
    shown = (hertz > 0) & (hertz <= TOP_HZ)
    power = np.abs(np.fft.rfft(pieces, size)[:, shown]) ** 2
    levels = 10 * np.log10(power + 1e-12) + _EMPHASIS_DB_AN_OCTAVE * np.log2(hertz[shown] / 1000)
    # The floor keeps silence from being stretched to black.
    return (1 + (levels.T[::-1] - max(levels.max(), -20)) / _RANGE_DB).clip(0, 1)


@lru_cache(maxsize=2)
def _overview(audio: Audio) -> tuple[Floats, Floats, float]:
    """Return the extremes of short steps, with silence at both ends, and steps a second."""
    step = max(round(_OVERVIEW_STEP_SECONDS * audio.rate), 1)
    block = step * round(_OVERVIEW_READ_SECONDS / _OVERVIEW_STEP_SECONDS)
    lows, highs = [], []
    for first in range(0, round(audio.start * audio.rate) + audio.samples + step, block):
        steps = audio.read(first / audio.rate, (first + block) / audio.rate).reshape(-1, step)
        lows.append(steps.min(axis=1))
        highs.append(steps.max(axis=1))
    low, high = np.concatenate(lows), np.concatenate(highs)
    low[0] = high[0] = 0
    return low, high, audio.rate / step
