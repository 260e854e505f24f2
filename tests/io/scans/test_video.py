import av
import numpy as np
import pytest

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans import is_scan, open_scan, video_cache
from tests.io.scans import writers as w

PICTURES = w.film(60)
CODECS = {
    "h264": ("libx264", {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}),
    "open groups": ("libx264", {"x264-params": "keyint=10:b-adapt=0:scenecut=0:open-gop=1"}),
    "in order": ("libx264", {"g": "12", "bf": "0"}),
    "mpeg4": ("mpeg4", {"g": "12", "bf": "2", "sc_threshold": "1000000000"}),
}


def assert_seeks_are_exact(scan, numbers):
    count = len(numbers)
    assert scan.frames == count
    for index in [*range(count), *range(count)[::-1], *np.random.default_rng(0).permutation(count)]:
        assert w.number_in(scan.frame(index)) == numbers[index]


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setattr(video_cache, "_CACHE_FRAMES", 2)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
@pytest.mark.parametrize("codec", CODECS)
def test_a_seek_gives_the_frame_that_playing_does(tmp_path, suffix, codec):
    scan = open_scan(w.write_video(tmp_path / f"aa.{suffix}", PICTURES, *CODECS[codec]))
    assert scan.fps == pytest.approx(25)
    assert_seeks_are_exact(scan, range(60))


@pytest.mark.parametrize(
    ("suffix", "codec", "muxer"),
    [
        ("mp4", "h264", None),
        ("mp4", "h264", {"movflags": "frag_keyframe+empty_moov"}),
        ("mp4", "in order", None),
        ("mkv", "h264", None),
        ("avi", "in order", None),
    ],
)
def test_a_variable_rate_keeps_each_frame_and_its_time(tmp_path, suffix, codec, muxer):
    ticks = np.cumsum([0, *np.random.default_rng(1).integers(1, 6, 59)])
    file = w.write_video(tmp_path / f"aa.{suffix}", PICTURES, *CODECS[codec], ticks, muxer=muxer)
    scan = open_scan(file)
    np.testing.assert_allclose(scan.times, ticks / 25, atol=1e-6)
    assert_seeks_are_exact(scan, range(60))


@pytest.mark.parametrize("codec", ["h264", "in order"])
def test_frames_trimmed_off_by_an_edit_list_are_not_counted(tmp_path, codec):
    file = w.write_video(tmp_path / "aa.mp4", PICTURES, *CODECS[codec], np.arange(60) - 5)
    assert_seeks_are_exact(open_scan(file), range(5, 60))
    assert "hides 5 of" in open_scan(file).notes[0]


@pytest.mark.parametrize("suffix", ["mov", "mkv"])
@pytest.mark.parametrize("audio_at", [0, 1])
def test_times_count_from_the_start_of_the_sound(tmp_path, suffix, audio_at):
    ticks = np.arange(60) + 10
    file = w.write_video(tmp_path / f"aa.{suffix}", PICTURES, ticks=ticks, audio_at=audio_at)
    np.testing.assert_allclose(open_scan(file).times, ticks / 25 - audio_at, atol=1e-3)


def test_a_video_cut_while_open_fails_at_the_lost_frames_only(tmp_path):
    file = w.write_video(tmp_path / "aa.avi", PICTURES, "rawvideo")
    scan = open_scan(file)
    w.cut(file, 0.5)
    with pytest.raises(FileError, match="cut"):
        scan.frame(50)
    assert w.number_in(scan.frame(9)) == 9


@pytest.mark.parametrize("suffix", ["avi", "mkv", "mp4"])
def test_an_unfinished_copy_padded_with_zeros_is_not_whole(tmp_path, suffix):
    file = w.write_video(tmp_path / f"aa.{suffix}", PICTURES, "mjpeg")
    size = file.stat().st_size
    file.write_bytes(w.cut(file, 0.5).read_bytes().ljust(size, b"\0"))
    with pytest.raises(FileError, match="cut"):
        open_scan(file)


def test_a_playlist_is_not_followed(tmp_path):
    w.write_video(tmp_path / "aa.mp4", PICTURES)
    playlist = tmp_path / "list.mp4"
    playlist.write_text("ffconcat version 1.0\nfile aa.mp4\n")
    assert not is_scan(playlist)
    with pytest.raises(FileError, match="is not a"):
        open_scan(playlist)


def test_sound_alone_is_no_video(tmp_path):
    with av.open(str(tmp_path / "aa.mkv"), "w") as container:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        sound.sample_rate = 8000
        container.mux(container.add_stream("pcm_s16le", 8000, layout="mono").encode(sound))
    with pytest.raises(FileError, match="holds no video"):
        open_scan(tmp_path / "aa.mkv")


def test_stepping_back_finds_its_frames_fetched_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(video_cache, "_CACHE_FRAMES", 18)
    scan = open_scan(w.write_video(tmp_path / "aa.mp4", PICTURES, *CODECS["h264"]))
    scan.frame(59)
    with monkeypatch.context() as patch:
        patch.delattr(video_cache.FrameCache, "_decode_to")
        for index in range(58, -1, -1):
            assert w.number_in(scan.frame(index)) == index
            if scan._frames._fetcher:
                scan._frames._fetcher.join()
    assert_seeks_are_exact(scan, range(60))


def test_a_matroska_file_with_a_damaged_cluster_is_refused(tmp_path):
    file = w.write_video(tmp_path / "aa.mkv", PICTURES, muxer={"cluster_time_limit": "400"})
    parts = file.read_bytes().split(cluster := b"\x1f\x43\xb6\x75")
    file.write_bytes(cluster.join(parts[:3]) + bytes(4) + cluster.join(parts[3:]))
    with pytest.raises(FileError, match="some of its frames"):
        open_scan(file)


@pytest.mark.parametrize(("table", "offset"), [(b"stsz", 15), (b"stsc", 19)])
def test_an_mp4_whose_index_lost_frames_is_refused(tmp_path, table, offset):
    file = w.write_video(tmp_path / "aa.mp4", PICTURES)
    data = bytearray(file.read_bytes())
    data[data.rindex(table) + offset] -= 9
    file.write_bytes(data)
    with pytest.raises(FileError, match="damaged"):
        open_scan(file)


def test_rotation_and_oblong_pixels_are_noted_and_not_applied(tmp_path):
    file = w.write_video(tmp_path / "aa.mp4", PICTURES, options={"x264-params": "sar=4/3"})
    data = bytearray(file.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 2**16, 0, -(2**16), 0], ">i4").tobytes()
    file.write_bytes(data)
    scan = open_scan(file)
    assert "90°" in scan.notes[0]
    assert "1.33 times" in scan.notes[1]
    assert w.number_in(scan.frame(7)) == 7


def test_a_title_in_another_encoding_does_not_keep_a_film_shut(tmp_path):
    with av.open(str(path := tmp_path / "a.avi"), "w") as container:
        container.metadata["title"] = "Zunge von Mueller"
        stream = container.add_stream("mpeg4", 25, width=64, height=48)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(PICTURES[0], "gray")))
        container.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"Mueller", "Müller ".encode("cp1252")))
    assert open_scan(path).frames == 1
