"""Videos, read on demand."""

import math
import threading
import weakref
from collections import OrderedDict
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.formats import Format, name_of
from napari_vocaltract.io.scans.guards import CUT_SHORT, decoding
from napari_vocaltract.io.scans.scan import Scan, mean_rate
from napari_vocaltract.io.scans.video_containers import is_cut_short
from napari_vocaltract.io.scans.video_decoder import Numbered, VideoDecoder, open_container

_CACHE_PIXELS = 2**27
_CACHE_FRAMES = 600
_STAMP_ROUNDING = 0.001


class Video(Scan):
    """Frames as stored, in grey. Those passed on the way to one are kept for stepping back."""

    def __init__(self, file: Path, kind: Format) -> None:
        self.path, self.files, self.name = file, (file,), name_of(file)
        with decoding(file, "video"):
            if is_cut_short(file, kind):
                raise FileError(file, CUT_SHORT)
            container = open_container(file, kind)
            weakref.finalize(self, container.close)
            self._decoder = VideoDecoder(file, kind, container)
        times, nominal = self._decoder.times, self._decoder.nominal_rate
        self.shape, self.times, self.frames = self._decoder.shape, times, len(times)
        self.fps = mean_rate(times)
        # Matroska rounds times to milliseconds, so a nominal rate that fits them is more exact.
        if self.fps and nominal:
            drift = (self.frames - 1) * (1 / self.fps - 1 / nominal)
            self.fps = nominal if abs(drift) <= _STAMP_ROUNDING else self.fps
        self._room = min(_CACHE_FRAMES, _CACHE_PIXELS // math.prod(self.shape))
        self._cache: OrderedDict[int, Picture] = OrderedDict()
        self._playing: Numbered | None = None
        self._last = 0
        self._to_grey = VideoReformatter()
        self._lock = threading.Lock()
        self._read(0)

    def _read(self, index: int) -> Picture:
        with self._lock:
            if index not in self._cache:
                with decoding(self.path, "video"):
                    self._decode_to(index)
            self._cache.move_to_end(index)
            return self._cache[index]

    def _decode_to(self, index: int) -> None:
        # If decoding fails, no position is left behind and the next read seeks afresh.
        frames, self._playing = self._playing, None
        if frames is None or not self._is_on_the_way(index):
            frames = self._decoder.frames_through(index)
        for number, frame in frames:
            if frame.is_corrupt or number > index:
                break
            if number > index - self._room:
                self._keep(number, frame)
            if number == index:
                self._playing, self._last = frames, index
                return
        raise FileError(self.path, f"is damaged or cut short at frame {index}")

    def _is_on_the_way(self, index: int) -> bool:
        key_before = self._decoder.key_before
        return index > self._last and key_before(index) == key_before(self._last + 1)

    def _keep(self, number: int, frame: av.VideoFrame) -> None:
        if (frame.height, frame.width) != self.shape:
            raise FileError(self.path, f"changes its picture size at frame {number}")
        grey = "gray16le" if frame.format.components[0].bits > 8 else "gray"
        picture = self._to_grey.reformat(frame, format=grey).to_ndarray().copy()
        picture.flags.writeable = False
        self._cache[number] = picture
        self._cache.move_to_end(number)
        if len(self._cache) > self._room:
            self._cache.popitem(last=False)
