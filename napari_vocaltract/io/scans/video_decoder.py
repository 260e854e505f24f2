"""Decoding a video's frames by number, so that a seek gives the frame that playing does."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.scans.formats import Format
from napari_vocaltract.io.scans.guards import CUT_SHORT, MAX_FRAMES, MAX_SIDE, check_size
from napari_vocaltract.io.scans.video_containers import blocks_by_track

_DEMUXERS = {Format.AVI: "avi", Format.MP4: "mov", Format.MATROSKA: "matroska"}
_MOST_REORDERED = 17
_DURATION_SLACK_SECONDS = 0.5

Numbered = Iterator[tuple[int, av.VideoFrame]]


def open_container(file: Path, kind: Format, **options: str) -> InputContainer:
    """A fixed demuxer and protocol keep FFmpeg from following playlists and addresses."""
    return av.open(
        f"file:{file.absolute()}",
        format=_DEMUXERS[kind],
        options={"protocol_whitelist": "file", "max_pixels": str(MAX_SIDE**2), **options},
    )


def sound_start(container: InputContainer) -> float:
    """Return when the first sample sounds by the container's clock, which is our time 0."""
    audio = container.streams.audio[0]
    return float((audio.start_time or 0) * (audio.time_base or 0))


class VideoDecoder:
    """Lists every frame's time stamp without decoding, and decodes from any key frame.

    A stamp is when a frame is shown. AVI does not store that, only the order of decoding,
    so there a stamp is a packet's place in that order, and frames are counted as they come.
    """

    def __init__(self, file: Path, kind: Format, container: InputContainer) -> None:
        self._file, self._kind, self._container = file, kind, container
        self._is_avi = kind is Format.AVI
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise FileError(file, "holds no video")
        if stream.cctx is None:
            raise FileError(file, "is compressed in a way that cannot be read")
        self._stream, self._place = stream, container.streams.video.index(stream)
        self.shape = (stream.cctx.height, stream.cctx.width)
        check_size(file, self.shape, max(1, stream.frames))
        self._reorders = bool(stream.cctx.has_b_frames)
        indexed = len(stream.index_entries)
        stamps, is_key, is_hidden = np.array(self._listing(), np.int64).reshape(-1, 3).T
        self._keys = np.sort(stamps[is_key == 1])
        check_size(file, self.shape, len(self._keys))
        # A video trimmed without re-encoding starts with frames that are only decoded.
        self._stamps = np.sort(stamps[(is_hidden == 0) & (stamps >= self._keys[0])])
        check_size(file, self.shape, len(self._stamps))
        if not np.diff(self._stamps).all():
            raise FileError(file, "has several frames with the same time")
        # An AVI whose index is whole may rightly end in dropped frames.
        if not (self._is_avi and indexed == len(stamps)) and self._ends_early():
            raise FileError(file, CUT_SHORT)
        if self._has_lost_frames(len(stamps), indexed):
            raise FileError(file, "is damaged: some of its frames cannot be found")
        # An AVI's count includes the frames that its recorder dropped.
        self.unshown = max(len(stamps), 0 if self._is_avi else stream.frames) - len(self._stamps)

    def _has_lost_frames(self, listed: int, indexed: int) -> bool:
        """FFmpeg skips what it cannot make sense of, so its count is checked against the file's."""
        if self._kind is Format.MATROSKA:
            blocks = blocks_by_track(self._file)
            return listed not in blocks or len(blocks) > len(self._container.streams)
        if self._kind is Format.AVI or listed == self._stream.frames:
            return False
        # An edit list rightly leaves frames out, but not stretches of the time that it states.
        steps = np.diff(self._stamps)
        shown = steps.sum() + 2 * steps.max(initial=0)
        with open_container(self._file, self._kind, ignore_editlist="1") as unedited:
            stored = len(unedited.streams.video[self._place].index_entries)
        is_short = listed < self._stream.frames and shown < (self._stream.duration or 0)
        return listed < indexed or stored < self._stream.frames or bool(is_short)

    def _ends_early(self) -> bool:
        """Return whether the file has its full length but an unreadable end, such as zeros."""
        if self._kind is Format.MP4:  # Its index lists every frame, so a lost one fails when read.
            return False
        if self._kind is Format.AVI:
            lost = self._stream.frames - 1 - (self._stamps[-1] - self._stamps[0])
            return bool(lost * float(self._stream.time_base) > _DURATION_SLACK_SECONDS)
        self._container.seek(int(self._keys[-1]), stream=self._stream)
        ends = (
            (packet.pts + (packet.duration or 0)) * packet.time_base
            for packet in self._container.demux()
            if packet.pts is not None
        )
        promised = (self._container.duration or 0) / av.time_base
        return max(ends, default=0) < promised - _DURATION_SLACK_SECONDS

    def _listing(self) -> list[tuple[int, bool, bool]]:
        """Return each packet's stamp, and whether it is a key frame and is hidden."""
        index = self._stream.index_entries
        if (self._is_avi or not self._reorders) and 0 < len(index) == self._stream.frames:
            # The container's own index saves reading the whole file.
            listing = [(entry.timestamp, entry.is_keyframe, entry.is_discard) for entry in index]
            if self._stamp(next(self._packets())) == listing[0][0]:
                return listing
            self._container.seek(listing[0][0], stream=self._stream)
        return [
            (self._stamp(packet), packet.is_keyframe, packet.is_discard)
            for packet in islice(self._packets(), MAX_FRAMES + 1)
        ]

    @property
    def times(self) -> Floats:
        """Seconds from the start of the sound or, without sound, from the first frame."""
        seconds = self._stamps * float(self._stream.time_base or 0)
        return seconds - (sound_start(self._container) if self.has_audio else seconds[0])

    @property
    def has_audio(self) -> bool:
        return bool(self._container.streams.audio)

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height."""
        return float(self._stream.sample_aspect_ratio or 1)

    @property
    def has_only_key_frames(self) -> bool:
        return len(self._keys) >= len(self._stamps)

    @contextmanager
    def twin(self) -> Iterator[VideoDecoder]:
        """Yield a decoder for another thread, without listing the frames again."""
        twin = copy(self)
        with open_container(self._file, self._kind) as twin._container:
            twin._stream = twin._container.streams.video[self._place]
            yield twin

    @property
    def nominal_rate(self) -> float:
        return float(self._stream.average_rate or 0)

    def key_before(self, index: int) -> int:
        """Return the place among the key frames of the last one up to this frame."""
        return int(np.searchsorted(self._keys, self._stamps[index], "right")) - 1

    def frames_through(self, index: int) -> Numbered:
        """Decode to the end, with frame numbers, from a key frame no later than `index`."""
        for key in self._keys[self.key_before(index) :: -1].tolist():
            frames = self._frames_from(key)
            first = next(frames, None)
            if first is not None and first[0] <= index:
                return chain([first], frames)
            if first is None:
                break
        raise FileError(self._file, f"is damaged at frame {index}")

    def _frames_from(self, key: int) -> Numbered:
        self._container.seek(key, stream=self._stream)
        frames = self._decoded(dropwhile(lambda each: self._stamp(each) != key, self._packets()))
        if self._is_avi and self._reorders:
            return self._counted(dropwhile(lambda frame: frame.pts != key, frames))
        return ((self._number(frame), frame) for frame in frames if (frame.pts or 0) >= key)

    def _counted(self, frames: Iterator[av.VideoFrame]) -> Numbered:
        """Number frames from a key frame on.

        Frames stored just after it may be shown before it. They are not among `frames`,
        so the first stored frame that is tells how many there were.
        """
        ahead = list(islice(frames, _MOST_REORDERED))
        following = min(map(self._number, ahead[1:]), default=len(self._stamps))
        return enumerate(chain(ahead, frames), following - 1)

    def _decoded(self, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
        codec = self._stream.cctx
        for packet in packets:
            packet.pts = self._stamp(packet)
            yield from codec.decode(packet)
        yield from codec.decode(None)

    def _packets(self) -> Iterator[av.Packet]:
        for packet in self._container.demux(self._stream):
            if packet.is_corrupt:
                raise FileError(self._file, CUT_SHORT)
            if packet.size:
                yield packet

    def _stamp(self, packet: av.Packet) -> int:
        stamp = packet.dts if self._is_avi else packet.pts
        if stamp is None:
            raise FileError(self._file, "has frames without a time")
        return stamp

    def _number(self, frame: av.VideoFrame) -> int:
        return int(np.searchsorted(self._stamps, frame.pts or 0))
