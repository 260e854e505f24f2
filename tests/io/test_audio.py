from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.audio import is_audio, open_audio, write_audio
from napari_vocaltract.io.scans import open_scan
from tests.io.scans import writers as w

RATE = 16_000
TIMES = np.arange(4 * RATE) / RATE
SWEEP = (0.5 * np.sin(2 * np.pi * (60 + 10 * TIMES) * TIMES)).astype(np.float32)


def write_sound(path, kind):
    soundfile.write(path, np.column_stack([1.5 * SWEEP, 0.5 * SWEEP]), RATE, format=kind)
    return path


def write_film(path, codec, delay=0):
    """Write SWEEP from `delay` seconds on, with frame 50 at 2 s of the container's clock."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 25, width=64, height=48)
        audio = container.add_stream(codec, RATE, layout="mono")
        for number, picture in enumerate(w.film(100)):
            frame = av.VideoFrame.from_ndarray(picture, "gray")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            sound = av.AudioFrame.from_ndarray(SWEEP.reshape(100, 1, -1)[number], "flt", "mono")
            sound.sample_rate, sound.pts = RATE, number * 640 + delay * RATE
            container.mux([*video.encode(frame), *audio.encode(sound)])
        container.mux([*video.encode(), *audio.encode()])
    return path


@pytest.fixture(params=["WAV", "RF64", "FLAC", "NIST", "AIFF"])
def file(request, tmp_path):
    return write_sound(tmp_path / "aa.raw", request.param)


def test_a_stretch_is_read_at_its_time_with_silence_beyond_the_ends(file):
    audio = open_audio(file)
    assert is_audio(file)
    assert (audio.rate, audio.seconds, audio.start) == (RATE, 4, 0)
    np.testing.assert_allclose(audio.read(1.5, 2), SWEEP[24_000:32_000], atol=1e-4)
    np.testing.assert_allclose(audio.read(-1, 5), np.pad(SWEEP, RATE), atol=1e-4)


@pytest.mark.parametrize("share", [0, 0.0001, 0.5, 0.99])
def test_a_cut_file_is_refused(file, share):
    with pytest.raises(FileError):
        open_audio(w.cut(file, share))


@pytest.mark.parametrize(
    ("suffix", "codec", "delay"),
    [
        ("mp4", "aac", 0),
        ("mp4", "aac", 1),
        ("mkv", "aac", 0),
        ("mkv", "flac", 1),
        ("mov", "pcm_s16le", 1),
        ("avi", "pcm_s16le", 0),
    ],
)
def test_a_videos_sound_and_frames_share_one_clock(tmp_path, suffix, codec, delay):
    film = write_film(tmp_path / f"aa.{suffix}", codec, delay)
    scan, audio = open_scan(film), open_audio(film)
    assert scan.has_audio
    assert audio.seconds == pytest.approx(4, abs=0.13)
    for frame in (30, 90):
        heard = audio.read(scan.times[frame], scan.times[frame] + 0.25)
        first = frame * 640 - delay * RATE
        match = np.correlate(SWEEP[first - 400 : first + 4400], heard)
        assert abs(match.argmax() - 400) <= RATE / 1000


def test_a_silent_video_says_so(tmp_path):
    with pytest.raises(FileError, match="has no sound"):
        open_audio(w.write_video(tmp_path / "aa.mp4", w.film(3)))


def test_written_sound_keeps_its_times_and_spares_its_source(tmp_path):
    audio = open_audio(write_sound(tmp_path / "aa.flac", "FLAC"))
    write_audio(tmp_path / "out.wav", replace(audio, start=0.5))
    written, rate = soundfile.read(tmp_path / "out.wav")
    assert rate == RATE
    np.testing.assert_allclose(written, np.pad(SWEEP, (RATE // 2, 0)), atol=1e-4)
    with pytest.raises(FileError, match="is an input"):
        write_audio(audio.path, audio)


def test_damage_gives_sound_or_a_file_error(file, capfd, recwarn):
    whole, random = np.fromfile(file, np.uint8), np.random.default_rng(0)
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(100, size=2)] = random.integers(256, size=2)
        damaged.tofile(file)
        with suppress(FileError):
            assert np.isfinite(open_audio(file).read(0, 1)).all()
    assert not capfd.readouterr().err
    assert not recwarn.list
