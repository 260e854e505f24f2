"""The sound of a scan or a recording, wherever it is kept."""

from contextlib import suppress
from pathlib import Path

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.audio import Audio, HeldAudio, open_audio, write_audio
from napari_vocaltract.io.companions import audio_beside
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.reading import kind_of
from napari_vocaltract.io.recordings import read_sensors
from napari_vocaltract.io.scans import open_scan

_SHORTFALL_SECONDS, _SHORTFALL_SHARE = 0.5, 0.2


def length_doubts(path: PathLike, times: Floats | None) -> list[str]:
    """Say so if a file ends well before the sound beside it, the only sign of some cut files."""
    with suppress(FileError):
        if times is not None and (sound := audio_beside(path)):
            seconds = open_audio(sound).seconds
            if seconds - times[-1] > max(_SHORTFALL_SECONDS, _SHORTFALL_SHARE * seconds):
                ends = f"ends at {times[-1]:.1f} s and its sound at {seconds:.1f} s"
                return [f"{Path(path).name} {ends}, so it may be cut off."]
    return []


def sound_of(source: PathLike) -> Audio | None:
    """Return a file's own sound, or else the sound beside it, on the file's time base."""
    kind = kind_of(source)
    if kind == "recording" and (own := read_sensors(source, rate=1).audio):
        levels, rate = own
        return HeldAudio(Path(source), rate, len(levels), levels=levels.astype("f4", copy=False))
    has_own = kind == "audio" or (kind == "scan" and open_scan(source).has_audio)
    found = source if has_own else audio_beside(source)
    return open_audio(found) if found else None


def write_sound_of(source: PathLike, path: PathLike) -> None:
    """Write that sound as a WAV."""
    if (sound := sound_of(source)) is None:
        raise FileError(source, "has no sound, and there is none beside it")
    write_audio(path, sound)
