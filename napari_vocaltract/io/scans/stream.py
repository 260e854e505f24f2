"""Frames as they happen: from a capture device, an address, or a file at its own pace."""

import re
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from os.path import isdir, isfile
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.guards import MAX_SIDE
from napari_vocaltract.io.scans.opening import open_scan
from napari_vocaltract.io.scans.scan import Scan

TIMEOUT_SECONDS = 5.0

_SCHEMES = ("http", "https", "rtmp", "rtp", "rtsp", "srt", "tcp", "udp")
_ADDRESS = re.compile(r"(?P<scheme>[a-z]{2,})://(?:.*@)?(?P<host>[^/?#]*)", re.IGNORECASE)
_DEVICE = re.compile(r"/dev/(video\d+|v4l/.+)|[^/\\]+")
_SUFFIX = re.compile(r"\.[a-z]\w*$", re.IGNORECASE)
# Each system's capture format, and its spelling of a device's number and of its name.
_CAPTURE = {
    "darwin": ("avfoundation", "{}:none", "{}:none"),
    "win32": ("dshow", None, "video={}"),
    "linux": ("v4l2", "/dev/video{}", "{}"),
}


class Frame(NamedTuple):
    time: float
    """In seconds: a file's own time, and otherwise since the stream was opened."""
    picture: Picture


class Stream(ABC):
    """Grey frames. A reader who is late gets the newest, and misses those between."""

    name: str
    """For messages: an address is without its password and path."""

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Yield frames until the source ends or is closed."""

    @abstractmethod
    def close(self) -> None:
        """End `frames` at once. Any thread may call it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_stream(source: str | Path) -> Stream:
    """Open a scan, a capture device by number or name, or an address such as rtsp://host/path.

    A `Path` is always a file, and so is text that names one.
    """
    # Unlike Path's methods, these do not raise on an address too long to be a file's name.
    if isinstance(source, str) and not (isfile(source) or isdir(source)):  # noqa: PTH112, PTH113
        if address := _ADDRESS.match(source):
            return _at_address(source, address["scheme"].lower(), address["host"])
        if _DEVICE.fullmatch(source) and not _SUFFIX.search(source):
            return _from_device(source)
    return Replay(open_scan(source))


class Replay(Stream):
    """A scan, played by the clock from when its first frame is asked for."""

    def __init__(self, scan: Scan) -> None:
        if scan.times is None:
            raise FileError(scan.path, "has no frame times, so it cannot be played")
        self.name, self._scan, self._times = str(scan.path), scan, scan.times
        self._closed = threading.Event()

    def frames(self) -> Iterator[Frame]:
        times, index = self._times, 0
        zero = time.monotonic() - times[0]
        while index < len(times) and not self._closed.wait(zero + times[index] - time.monotonic()):
            index = max(index, int(np.searchsorted(times, time.monotonic() - zero, "right")) - 1)
            yield Frame(float(times[index]), self._scan.frame(index))
            index += 1

    def close(self) -> None:
        self._closed.set()


class _Feed(Stream):
    """A thread decodes all that arrives, so that no queue of old frames builds up."""

    def __init__(self, name: str, container: InputContainer) -> None:
        self.name, self._changed = name, threading.Condition()
        self._newest: tuple[float, av.VideoFrame] | None = None
        self._ended = False
        self._failure: FileError | None = None
        if not container.streams.video:
            container.close()
            raise FileError(name, "sends no video")
        threading.Thread(target=self._receive, args=[container], daemon=True).start()

    def frames(self) -> Iterator[Frame]:
        to_grey = VideoReformatter()
        while newest := self._take():
            yield Frame(newest[0], to_grey.reformat(newest[1], format="gray").to_ndarray())
        if self._failure:
            raise self._failure

    def close(self) -> None:
        with self._changed:
            self._newest, self._ended = None, True
            self._changed.notify_all()

    def _take(self) -> tuple[float, av.VideoFrame] | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._newest or self._ended, TIMEOUT_SECONDS):
                raise FileError(self.name, _cause(TimeoutError()))
            newest, self._newest = self._newest, None
            return newest

    def _receive(self, container: InputContainer) -> None:
        start, failure = time.monotonic(), None
        try:
            with container:
                for frame in _decoded(container):
                    with self._changed:
                        if self._ended:
                            return
                        self._newest = time.monotonic() - start, frame
                        self._changed.notify_all()
        except (av.FFmpegError, OSError) as error:
            failure = FileError(self.name, _cause(error))
        with self._changed:
            self._failure, self._ended = None if self._ended else failure, True
            self._changed.notify_all()


def _decoded(container: InputContainer) -> Iterator[av.VideoFrame]:
    for packet in container.demux(container.streams.video[0]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue  # Packets get lost on the way, and the next key frame mends the picture.


def _at_address(address: str, scheme: str, host: str) -> Stream:
    name = f"{scheme}://{host}"
    if scheme not in _SCHEMES:
        raise FileError(name, f"is not a stream's address, which starts with {', '.join(_SCHEMES)}")
    # The list keeps a playlist from naming files on this computer.
    protocols = ",".join([*_SCHEMES, "tls"])
    address = scheme + address[len(scheme) :]
    return _feed(name, address, None, protocol_whitelist=protocols, analyzeduration="200000")


def _from_device(device: str) -> Stream:
    kind, numbered, named = _CAPTURE.get(sys.platform, _CAPTURE["linux"])
    if not (spelling := numbered if device.isdecimal() else named):
        raise FileError(device, "is a number, but this system knows capture devices by name")
    if kind == "v4l2" and not spelling.format(device).startswith("/dev/"):
        raise FileError(device, "is neither a file nor a capture device, such as 0 or /dev/video0")
    return _feed(f"capture device {device}", spelling.format(device), kind)


def _feed(name: str, target: str, kind: str | None, **options: str) -> Stream:
    options["max_pixels"] = str(MAX_SIDE**2)
    try:
        container = av.open(target, format=kind, options=options, timeout=TIMEOUT_SECONDS)
    except (av.FFmpegError, OSError) as error:
        raise FileError(name, _cause(error)) from None
    return _Feed(name, container)


def _cause(error: av.FFmpegError | OSError) -> str:
    """The error's own text is not used, because it holds the address with any password."""
    if isinstance(error, av.ExitError | TimeoutError):
        return f"sent no picture for {TIMEOUT_SECONDS:g} s"
    return f"cannot be read: {error.strerror}"
