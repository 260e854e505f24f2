"""Videos, read on demand."""

import math
import weakref
from collections.abc import Iterator
from pathlib import Path

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.formats import Format, name_of
from napari_vocaltract.io.scans.guards import CUT_SHORT, decoding
from napari_vocaltract.io.scans.scan import Scan, mean_rate
from napari_vocaltract.io.scans.video_cache import FrameCache
from napari_vocaltract.io.scans.video_containers import is_cut_short
from napari_vocaltract.io.scans.video_decoder import VideoDecoder, open_container

_STAMP_ROUNDING = 0.001


class Video(Scan):
    """Frames as stored, in grey."""

    def __init__(self, file: Path, kind: Format) -> None:
        self.path, self.files, self.name = file, (file,), name_of(file)
        with decoding(file, "video"):
            if is_cut_short(file, kind):
                raise FileError(file, CUT_SHORT)
            container = open_container(file, kind)
            weakref.finalize(self, container.close)
            decoder = VideoDecoder(file, kind, container)
        times, nominal = decoder.times, decoder.nominal_rate
        self.shape, self.times, self.frames = decoder.shape, times, len(times)
        self.fps = mean_rate(times)
        # Matroska rounds times to milliseconds, so a nominal rate that fits them is more exact.
        if self.fps and nominal:
            drift = (self.frames - 1) * (1 / self.fps - 1 / nominal)
            self.fps = nominal if abs(drift) <= _STAMP_ROUNDING else self.fps
        self.has_audio = decoder.has_audio
        self._frames = FrameCache(file, decoder)
        with decoding(file, "video"):
            rotation = next(decoder.frames_through(0))[1].rotation
        self.notes = tuple(_notes(rotation, decoder.pixel_aspect, decoder.unshown))
        self._read(0)

    def _read(self, index: int) -> Picture:
        return self._frames.picture(index)


def _notes(rotation: int, pixel_aspect: float, unshown: int) -> Iterator[str]:
    if unshown:
        yield f"This video was trimmed or is damaged: it hides {unshown} of its stored frames."
    # Tracings are in the stored pixels, as other programs' are, so neither flag is applied.
    if rotation % 360:
        yield f"Players turn this video by {abs(rotation)}°, but it is shown and traced as stored."
    if not math.isclose(pixel_aspect, 1, rel_tol=0.005):
        yield (
            f"This video's pixels are {pixel_aspect:.3g} times as wide as they are high, so "
            "shapes and millimetres are distorted until it is exported with square pixels."
        )
