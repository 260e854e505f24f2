import io
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pytest

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans import open_scan, stream
from napari_vocaltract.io.scans.stream import open_stream

LEVELS = range(20, 220, 5)


def film(kind="mpegts"):
    """Return a film that grows brighter."""
    packed = io.BytesIO()
    with av.open(packed, "w", format=kind) as container:
        video = container.add_stream("mpeg2video", rate=50, width=64, height=48)
        for level in LEVELS:
            picture = av.VideoFrame.from_ndarray(np.full((48, 64), level, np.uint8), "gray")
            container.mux(video.encode(picture))
        container.mux(video.encode())
    return packed.getvalue()


@contextmanager
def serving(content, hang_up=True):
    done = threading.Event()

    def serve():
        with server.accept()[0] as client:
            client.sendall(content)
            if not hang_up:
                done.wait()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        finally:
            done.set()


def test_a_stream_gives_grey_frames_in_order_and_ends_with_the_newest():
    with serving(film()) as address, open_stream(address) as opened:
        frames = list(opened.frames())
    levels = [frame.picture.mean() for frame in frames]
    assert frames[0].picture.shape == (48, 64)
    assert levels == sorted(levels)
    assert levels[-1] == pytest.approx(LEVELS[-1], abs=3)


def test_closing_from_another_thread_ends_a_stream_that_has_stalled():
    with serving(film(), hang_up=False) as address, open_stream(address) as opened:
        frames = opened.frames()
        next(frames)
        threading.Timer(0.1, opened.close).start()
        assert len(list(frames)) < len(LEVELS)


@pytest.mark.parametrize("content", [b"", film()], ids=["at once", "later"])
def test_a_silent_stream_is_given_up(monkeypatch, content):
    monkeypatch.setattr(stream, "TIMEOUT_SECONDS", 0.4)
    with serving(content, hang_up=False) as address, pytest.raises(FileError, match="no picture"):
        list(open_stream(address).frames())


def test_a_message_leaves_out_the_password():
    with serving(b"no video" * 99) as address, pytest.raises(FileError, match="read") as caught:
        open_stream(address.replace("//", f"//ann:{'secret' * 50}@"))
    assert str(caught.value).startswith(f"{address}: ")


@pytest.fixture
def asked(monkeypatch):
    """What FFmpeg was asked to open. It opens nothing."""
    calls = []

    def refuse(target, format, **_):
        calls.append((format, target))
        raise FileNotFoundError(2, "No such device")

    monkeypatch.setattr(av, "open", refuse)
    return calls


@pytest.mark.parametrize(
    ("system", "source", "opened"),
    [
        ("linux", "97", ("v4l2", "/dev/video97")),
        ("linux", "/dev/video97", ("v4l2", "/dev/video97")),
        ("darwin", "1", ("avfoundation", "1:none")),
        ("win32", "USB Video", ("dshow", "video=USB Video")),
        ("win32", "USB3.0 Capture", ("dshow", "video=USB3.0 Capture")),
    ],
)
def test_devices_are_named_in_each_systems_way(monkeypatch, asked, system, source, opened):
    monkeypatch.setattr(stream.sys, "platform", system)
    with pytest.raises(FileError, match=r"capture device .* No such device"):
        open_stream(source)
    assert asked == [opened]


@pytest.mark.parametrize(
    "source", [Path("tcp://127.0.0.1:1"), Path("0"), "gone.mp4", "file:///a.mp4", "concat:a.mp4"]
)
def test_a_path_is_never_an_address(asked, source):
    with pytest.raises(FileError):
        open_stream(source)
    assert not asked


def test_a_file_named_like_a_device_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("0").write_bytes(film("matroska"))
    with open_stream("0") as opened:
        assert next(opened.frames()).picture.shape == (48, 64)


def test_a_file_plays_by_the_clock_and_drops_late_frames(samples, monkeypatch):
    path, now = samples / "ultrasound/ask_tom.mp4", [0.0]
    monkeypatch.setattr(stream.time, "monotonic", lambda: now[0])
    with open_stream(path) as opened:
        frames = opened.frames()
        assert next(frames).time == 0
        now[0] = 1.01
        late = next(frames)
        assert late.time == pytest.approx(1)
        assert (late.picture == open_scan(path).frame(60)).all()
    assert not list(frames)
