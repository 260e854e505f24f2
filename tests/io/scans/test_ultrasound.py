import cv2
import numpy as np
import pytest

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.fan import Fan, FanPainter
from napari_vocaltract.io.scans import find_probe_origin, find_scans, is_scan, open_scan
from tests.io.scans import writers as w

LINES = w.film(3)


@pytest.mark.parametrize("samples", [200, 841, 1500])
def test_an_echo_lands_at_its_angle_and_depth(tmp_path, samples):
    lines = np.zeros((1, 64, samples), np.uint8)
    lines[0, 49:52, 146:155] = 255
    scan = open_scan(w.write_scan_lines(tmp_path / "aa.ult", lines, PixelsPerMm="3,2"))
    picture = scan.frame(0)
    centre = (np.indices(scan.shape) * picture).sum(axis=(1, 2))[::-1] / picture.sum()
    angle, radius = (50 - 31.5) * 0.03, (150 + 20) / 3.2
    expected = radius * np.array([np.sin(angle), -np.cos(angle)])
    assert (centre - scan.probe_origin) * scan.mm_per_pixel == pytest.approx(expected, abs=0.1)
    assert (scan.modality, scan.facing) == ("ultrasound", None)


def test_a_folder_of_recordings_gives_each_once_with_its_prompt_and_offset(tmp_path):
    first = w.write_scan_lines(tmp_path / "a1.ult", LINES, "US.txt", TimeInSecsOfFirstFrame=0.5)
    second = w.write_scan_lines(tmp_path / "a2.ULT", LINES, ".Param", PixelsPerMm="10.000")
    (tmp_path / "a1.txt").write_bytes(f"café  noir\r\n1/1/2000\r\n{w.PATIENT}".encode())
    assert is_scan(tmp_path / "a1US.txt")
    assert find_scans([tmp_path, tmp_path / "a1US.txt"]) == [first, second]
    scan = open_scan(tmp_path / "a1US.txt")
    assert (scan.path, scan.prompt, scan.times[1]) == (first, "café noir", 0.55)
    assert "placeholder" in open_scan(second).notes[0]


@pytest.mark.parametrize(
    "change",
    [
        {"NumVectors": 10**9},
        {"Angle": 0},
        {"Angle": 2},
        {"FramesPerSec": "nan"},
        {"BitsPerPixel": 16},
    ],
)
def test_an_impossible_parameter_is_named(tmp_path, change):
    with pytest.raises(FileError, match=rf"aa\.param: .*{next(iter(change))}"):
        open_scan(w.write_scan_lines(tmp_path / "aa.ult", LINES, **change))


@pytest.mark.parametrize(("kept", "lost"), [("aa.ult", "aa.param"), ("aa.param", "aa.ult")])
def test_half_a_recording_names_the_other_half(tmp_path, kept, lost):
    w.write_scan_lines(tmp_path / "aa.ult", LINES)
    (tmp_path / lost).unlink()
    with pytest.raises(FileError, match=lost):
        open_scan(tmp_path / kept)


def test_each_dicom_file_of_a_series_is_its_own_scan(tmp_path):
    files = [w.write_cine(tmp_path / f"IM{count}", LINES[:count]) for count in (1, 2, 3)]
    assert find_scans([tmp_path]) == files
    assert [open_scan(file).frames for file in files] == [1, 2, 3]
    assert open_scan(files[0]).times is None


@pytest.mark.parametrize(
    ("region", "doubt"),
    [({"RegionLocationMaxX1": 99}, "resized"), ({"PhysicalDeltaY": 0.3}, "square")],
)
def test_a_doubtful_dicom_scale_is_not_used(tmp_path, region, doubt):
    scan = open_scan(w.write_cine(tmp_path / "aa", LINES, **region))
    assert scan.mm_per_pixel is None
    assert doubt in scan.notes[0]


def test_uneven_dicom_frame_times_are_kept(tmp_path):
    uneven = {"FrameTimeVector": [0, 20, 35]}
    file = w.write_cine(tmp_path / "aa", LINES, alter=lambda data: data.update(uneven))
    assert open_scan(file).times == pytest.approx([0, 0.02, 0.055])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("look", ["plain", "lettered", "white", "hanging", "shadow", "no sides"])
def test_the_probe_is_found_from_the_outline(tmp_path, look, seed):
    random = np.random.default_rng(seed)
    painter = FanPainter(Fan(64, 260, random.uniform(0.022, 0.04), random.uniform(20, 70)))
    lines = random.integers(20, 200, (64, 260), np.uint8)
    if look == "shadow":
        lines[44:, 50:] = 0
    picture, (x, y) = np.pad(painter.paint(lines), 20), np.add(painter.apex, 20)
    if look == "lettered":
        picture[:20], picture[:, -6:] = 255, 255
        cv2.putText(picture, "42 Hz 9.1 cm", (5, 200), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    elif look == "white":
        picture[picture == 0] = 255
    elif look == "hanging":
        picture, y = picture[::-1], len(picture) - 1 - y
    elif look == "no sides":
        picture, x = picture[:130, int(x) - 130 : int(x) + 130], 130
    found = find_probe_origin(open_scan(w.write_pictures(tmp_path, [picture])))
    assert found == pytest.approx((x, y), abs=6 if look == "no sides" else 2.5)


@pytest.mark.parametrize("look", ["blank", "noise", "disc", "box"])
def test_what_is_no_fan_has_no_probe(tmp_path, look):
    picture = np.zeros((240, 320), np.uint8)
    if look == "noise":
        picture = np.random.default_rng(0).integers(0, 256, picture.shape, np.uint8)
    elif look == "disc":
        cv2.circle(picture, (160, 120), 100, 150, cv2.FILLED)
    elif look == "box":
        picture[30:200, 60:250] = 150
    assert find_probe_origin(open_scan(w.write_pictures(tmp_path, [picture]))) is None
