"""A video's decoded frames around the current one, so that stepping either way is quick."""

import math
import threading
from contextlib import suppress
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.guards import decoding
from napari_vocaltract.io.scans.video_decoder import Numbered, VideoDecoder

_CACHE_PIXELS = 2**27
_CACHE_FRAMES = 600
_LONGEST_STEP = 10


class FrameCache:
    """Keeps the frames passed on the way to one, and fetches earlier ones while stepping back.

    Frames decode only forwards from a key frame, so a second thread does that in good time.
    """

    def __init__(self, file: Path, decoder: VideoDecoder) -> None:
        self._file, self._decoder = file, decoder
        self._room = min(_CACHE_FRAMES, _CACHE_PIXELS // math.prod(decoder.shape))
        self._pictures: dict[int, Picture] = {}
        self._current = 0
        self._playing: Numbered | None = None
        self._played = 0
        self._to_grey = VideoReformatter()
        self._fetcher: threading.Thread | None = None
        self._fetching = range(0)
        self._reading, self._storing = threading.Lock(), threading.Lock()

    def picture(self, index: int) -> Picture:
        with self._reading:
            with self._storing:
                step, self._current = index - self._current, index
            if self._fetcher and index in self._fetching and index not in self._pictures:
                self._fetcher.join()
            if index not in self._pictures:
                with decoding(self._file, "video"):
                    self._decode_to(index)
            if -_LONGEST_STEP <= step < 0:
                self._look_back(index, self._room // 2)
            elif abs(step) > _LONGEST_STEP:  # A jump may land just after a key frame.
                self._look_back(index, min(_LONGEST_STEP, self._room // 2))
            return self._pictures[index]

    def _decode_to(self, index: int) -> None:
        # If decoding fails, no position is left behind and the next read seeks afresh.
        frames, self._playing = self._playing, None
        if frames is None or not self._is_on_the_way(index):
            frames = self._decoder.frames_through(index)
        self._keep(frames, range(index - 2 * self._room // 3, index + 1), self._to_grey)
        self._playing, self._played = frames, index

    def _is_on_the_way(self, index: int) -> bool:
        key_before = self._decoder.key_before
        return index > self._played and key_before(index) == key_before(self._played + 1)

    def _look_back(self, index: int, reach: int) -> None:
        if self._decoder.has_only_key_frames or (self._fetcher and self._fetcher.is_alive()):
            return
        earlier = range(index - 1, max(-1, index - reach), -1)
        missing = next((number for number in earlier if number not in self._pictures), None)
        if missing is not None:
            self._fetching = range(max(0, missing - self._room // 3), missing + 1)
            self._fetcher = threading.Thread(target=self._fetch, args=[self._fetching])
            self._fetcher.start()

    def _fetch(self, wanted: range) -> None:
        # Damage is reported if and when its frame is asked for.
        with suppress(FileError), decoding(self._file, "video"), self._decoder.twin() as decoder:
            self._keep(decoder.frames_through(wanted[0]), wanted, VideoReformatter())

    def _keep(self, frames: Numbered, wanted: range, to_grey: VideoReformatter) -> None:
        for number, frame in frames:
            if frame.is_corrupt or number > wanted[-1]:
                break
            if number in wanted:
                self._store(number, self._grey(number, frame, to_grey))
            if number == wanted[-1]:
                return
        raise FileError(self._file, f"is damaged or cut short at frame {wanted[-1]}")

    def _grey(self, number: int, frame: av.VideoFrame, to_grey: VideoReformatter) -> Picture:
        if (frame.height, frame.width) != self._decoder.shape:
            raise FileError(self._file, f"changes its picture size at frame {number}")
        grey = "gray16le" if frame.format.components[0].bits > 8 else "gray"
        picture = to_grey.reformat(frame, format=grey).to_ndarray().copy()
        picture.flags.writeable = False
        return picture

    def _store(self, number: int, picture: Picture) -> None:
        with self._storing:
            self._pictures[number] = picture
            if len(self._pictures) > self._room:
                # Earlier frames are the dearer ones. The current one is never the farthest.
                centre = self._current - self._room // 3
                ends = min(self._pictures), max(self._pictures)
                del self._pictures[max(ends, key=lambda end: abs(end - centre))]
