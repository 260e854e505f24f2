"""Sound, read on demand. Time 0 is the start of the first sample, as in Praat."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import PathLike, checked_file, head_of
from napari_vocaltract.io.output import atomic_output, check_output
from napari_vocaltract.io.scans.formats import VIDEOS, format_of
from napari_vocaltract.io.scans.guards import CUT_SHORT, decoding

MAX_RATE = 1_000_000
MAX_SECONDS = 12 * 3600

_SOUND_FILE = re.compile(rb"(RIF[FX]|RF64).{4}WAVE|fLaC|NIST_1A|FORM.{4}AIF[FC]", re.DOTALL)
_UNSTATED_LENGTH = 0x7FFF_0000
"""Recorders that write to a pipe put a number from here up where the length belongs."""
_SAMPLES_A_BLOCK = 2**22
_MOST_WAV_SAMPLES = 2**31 - 64


@dataclass(frozen=True)
class Audio:
    """A sound file, or the first sound track of a video."""

    path: Path
    rate: float
    """Samples a second."""
    samples: int
    start: float = 0.0
    """The time of the first sample. `open_audio` gives 0, since scans count from there."""

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def read(self, start_s: float, stop_s: float) -> NDArray[np.float32]:
        """Return the mean of the channels, at full scale 1, and silence beyond either end."""
        first, stop = (round((time - self.start) * self.rate) for time in (start_s, stop_s))
        sound = np.zeros(max(0, stop - first), np.float32)
        low, high = max(first, 0), min(stop, self.samples)
        if low < high:
            sound[low - first : high - first] = self._samples(low, high)
        return sound

    def _samples(self, first: int, stop: int) -> NDArray[np.float32]:
        if (kind := format_of(self.path)) and kind in VIDEOS:
            from napari_vocaltract.io.scans.video_sound import read_track

            return read_track(self.path, kind, first, stop, self.rate)
        return _read_file(self.path, first, stop)


@dataclass(frozen=True)
class HeldAudio(Audio):
    """Sound that came out of a recording's own file, and is in memory."""

    levels: NDArray[np.float32] = field(kw_only=True, compare=False, repr=False)

    def _samples(self, first: int, stop: int) -> NDArray[np.float32]:
        return self.levels[first:stop]


def is_audio(path: PathLike) -> bool:
    """Return whether a file starts like a sound file. A video is a scan instead. Never raises."""
    with suppress(FileError, OSError, ValueError):
        return Path(path).is_file() and bool(_SOUND_FILE.match(head_of(Path(path))))
    return False


def open_audio(path: PathLike) -> Audio:
    """Open a WAV, FLAC, AIFF or NIST SPHERE file, or a video's sound."""
    path = checked_file(path)
    if (kind := format_of(path)) and kind in VIDEOS:
        from napari_vocaltract.io.scans.video_sound import measure_track

        rate, samples = measure_track(path, kind)
    elif _SOUND_FILE.match(head_of(path)):
        rate, samples = _measure_file(path)
    else:
        raise FileError(path, "is not a WAV, FLAC, AIFF or NIST SPHERE file, or a video")
    if samples < 1:
        raise FileError(path, "holds no sound")
    if rate > MAX_RATE or samples > MAX_SECONDS * rate:
        limits = f"{MAX_RATE:,} samples a second or {MAX_SECONDS // 3600} hours"
        raise FileError(path, f"is over the limit of {limits}")
    return Audio(path, float(rate), samples)


def write_audio(path: PathLike, audio: Audio) -> None:
    """Write a mono 16-bit WAV file from time 0, so that labels made on it fit the scan."""
    import soundfile

    check_output(path, [audio.path])
    total = round(audio.start * audio.rate) + audio.samples
    if total > _MOST_WAV_SAMPLES:
        raise FileError(path, "would be over the 4 GB that a WAV file can hold")
    try:
        with (
            atomic_output(path) as scratch,
            soundfile.SoundFile(scratch, "w", round(audio.rate), 1, "PCM_16", format="WAV") as file,
        ):
            for first in range(0, total, _SAMPLES_A_BLOCK):
                stop = min(first + _SAMPLES_A_BLOCK, total)
                levels = audio.read(first / audio.rate, stop / audio.rate) * 2**15
                file.write(levels.round().clip(-(2**15), 2**15 - 1).astype(np.int16))
    except soundfile.SoundFileError:
        raise FileError(path, "could not be written: the disk is full or read-only") from None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    # By descriptor, because soundfile reads meaning into some suffixes.
    with (
        decoding(path, "sound"),
        path.open("rb") as stream,
        soundfile.SoundFile(stream.fileno(), closefd=False) as file,
    ):
        yield file


def _measure_file(path: Path) -> tuple[int, int]:
    head = head_of(path)
    if re.search(rb"\nsample_coding .*embedded-", head):
        raise FileError(path, "is a compressed SPHERE file: convert it with sph2pipe")
    if head.startswith(b"RF64") and int.from_bytes(head[20:28], "little") > path.stat().st_size:
        raise FileError(path, CUT_SHORT)
    with _opened(path) as file:
        # libsndfile shortens a cut file to what is there, and says so only in its log.
        logged = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
        stated = re.search(rb"\nsample_count -i (\d+)", head)
        if (logged and int(logged[2]) < int(logged[1]) < _UNSTATED_LENGTH) or (
            stated and file.frames < int(stated[1])
        ):
            raise FileError(path, CUT_SHORT)
        rate, samples = file.samplerate, file.frames
    if samples:  # A compressed file shows its cut only there.
        _read_file(path, samples - 1, samples)
    return rate, samples


def _read_file(path: Path, first: int, stop: int) -> NDArray[np.float32]:
    with _opened(path) as file:
        file.seek(first)
        channels = file.read(stop - first, "float32", always_2d=True)
    if len(channels) < stop - first:
        raise FileError(path, CUT_SHORT)
    return np.nan_to_num(channels, copy=False, posinf=0, neginf=0).mean(axis=1)
