import numpy as np
import pytest
import tifffile
from PIL import Image

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans import as_grey_levels, display_limits, open_scan
from tests.io.scans import writers as w

PICTURE = w.film(6)[5]


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_any_kind_of_colour_becomes_grey(tmp_path, mode, suffix):
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / f"aa.{suffix}", dpi=(72, 72))
    scan = open_scan(tmp_path / f"aa.{suffix}")
    assert (scan.frames, scan.mm_per_pixel, scan.facing) == (1, None, None)
    np.testing.assert_array_equal(as_grey_levels(scan.frame(0)), 255 * (PICTURE > 100))


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    deep = PICTURE * np.uint16(200)
    Image.fromarray(deep).save(tmp_path / f"aa.{suffix}")
    np.testing.assert_array_equal(open_scan(tmp_path / f"aa.{suffix}").frame(0), deep)


def test_a_tiff_whose_zero_is_white_is_not_a_negative(tmp_path):
    tifffile.imwrite(tmp_path / "aa.tif", ~PICTURE, photometric="miniswhite")
    np.testing.assert_array_equal(open_scan(tmp_path / "aa.tif").frame(0), PICTURE)


def test_pictures_of_different_sizes_are_not_one_scan(tmp_path):
    w.write_pictures(tmp_path, [PICTURE, PICTURE.T, PICTURE])
    with pytest.raises(FileError, match=r"frame1\.png: is 48 x 64"):
        open_scan(tmp_path)


@pytest.mark.parametrize("side", [9_000, 90_000])
def test_a_header_past_the_limit_is_refused(tmp_path, side):
    (tmp_path / "aa.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(FileError, match="over the limit"):
        open_scan(tmp_path / "aa.pgm")


def test_the_window_ignores_hot_and_missing_pixels():
    picture = np.random.default_rng(0).uniform(100, 200, (80, 80))
    picture[0, :3] = 1e6, np.nan, -np.inf
    assert display_limits(picture) == pytest.approx((100, 200), abs=2)
    assert np.isnan(picture[0, 1])


def test_grey_levels_span_the_limits():
    assert as_grey_levels(np.array([[0, 10, 14, 30, 99]]), (10, 30)).tolist() == [
        [0, 0, 51, 255, 255]
    ]
    assert not as_grey_levels(np.full((4, 4), 7, np.uint8)).any()
