from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import resample
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import read_contours
from napari_vocaltract.io.contours.landing import Correction, Target, land, suggest_correction
from napari_vocaltract.io.scans import open_scan
from tests.io.contours import contour_files as files
from tests.io.contours.contour_files import FAN, TONGUE

FILM = Target((200, 400), 300, times=0.5 + np.arange(300) / 100)


def rows_at(times):
    pixels = {row: {"tongue": TONGUE} for row in range(len(times))}
    labels = {row: str(row) for row in pixels}
    return Contours(pixels, times=dict(enumerate(times)), labels=labels, numbered=False)


def test_drifting_rows_stay_on_consecutive_frames():
    for step in (0.01005, 0.00995):
        landing = land(rows_at(0.5 + np.arange(200) * step), FILM)
        assert landing.contours.labels == {frame: str(frame) for frame in range(200)}
        assert not landing.notes


@pytest.mark.parametrize("seed", range(10))
def test_every_row_lands_near_its_time_or_is_counted_in_the_notes(seed):
    times = np.random.default_rng(seed).uniform(0.3, 3.8, 150)
    landing = land(rows_at(times), FILM)
    for frame, row in landing.contours.labels.items():
        assert abs(FILM.times[frame] - times[int(row)]) < 0.011
    left = sum(int(note.split()[2]) for note in landing.notes if note.startswith("Left out"))
    assert left + len(landing.contours.pixels) == 150


def test_a_picture_name_comes_before_a_frame_number(tmp_path):
    contours = read_contours(files.dlc_labels(tmp_path / "labels.csv"))
    assert list(land(contours, FILM).contours.pixels) == [25, 58]
    landing = land(contours, Target((200, 400), 2, frame_names=("img001.jpg", "img058.jpg")))
    assert list(landing.contours.pixels) == [1]
    assert "(25): the scan has no picture" in landing.notes[0]


def test_several_recordings_are_refused_and_so_is_nothing_to_land(tmp_path):
    with pytest.raises(VocalTractError, match="several recordings"):
        land(read_contours(files.aaa_bare(tmp_path / "a")), FILM)
    with pytest.raises(VocalTractError, match="outside the scan's 300 frames"):
        land(Contours({300: {"tongue": TONGUE}}), FILM)


def test_polar_contours_land_about_the_apex(tmp_path):
    contours = read_contours(files.aaa_polar(tmp_path / "a"))
    landing = land(contours, replace(FILM, mm_per_pixel=0.5, probe_origin=(200, 210)))
    assert not landing.notes
    assert_allclose(landing.contours.pixels[10]["tongue"], FAN * [2, -2] + [200, 210], atol=1e-3)
    guess = land(contours, FILM)
    assert "no scale" in guess.notes[0]


def test_fractions_become_pixels_and_the_tip_follows_the_facing(tmp_path):
    contours = read_contours(files.ultratrace(tmp_path / "a"))
    assert_allclose(land(contours, FILM).contours.pixels[6]["tongue"], TONGUE - 0.5)
    left = land(contours, replace(FILM, facing="left"))
    assert_allclose(left.contours.pixels[6]["tongue"], TONGUE[::-1] - 0.5)


def test_a_correction_mirrors_then_scales_then_shifts():
    contours = Contours({0: {"hyoid": np.array([[399.0, 0]])}, 1: {"hyoid": TONGUE[:1]}})
    landing = land(contours, FILM, Correction(2, 10, 20, mirror=True, first_frame=7))
    assert_allclose(landing.contours.pixels[7]["hyoid"], [[10.5, 20.5]])


def band(frame):
    y, x = np.mgrid[:200, :400]
    surface = np.interp(x, *TONGUE[::-1].T, left=np.inf, right=np.inf)
    speckle = np.random.default_rng(frame).rayleigh(size=x.shape)
    return speckle * (20 + 150 * np.exp(-(((y - surface + 3) / 3) ** 2)))


@pytest.mark.parametrize("scale", [1, 2, 0.5])
def test_the_size_of_the_traced_pictures_is_found(scale):
    contours = Contours({frame: {"tongue": (TONGUE + 0.5) / scale - 0.5} for frame in range(9)})
    assert suggest_correction(contours, FILM, band) == Correction(scale)


def test_an_unknown_origin_is_found():
    target = replace(FILM, mm_per_pixel=0.5, facing="right")
    contours = Contours(millimetres={f: {"tongue": TONGUE * [0.5, -0.5] + 300} for f in range(9)})
    landing = land(contours, target, suggest_correction(contours, target, band))
    assert np.abs(landing.contours.pixels[0]["tongue"] - TONGUE).max() < 8
    assert "does not say where" in landing.notes[0]


def test_a_curve_of_few_points_is_sought_as_its_spline(samples):
    scan = open_scan(samples / "ultrasound/ask_tom.mp4")
    target = Target(scan.shape, scan.frames, mm_per_pixel=0.45, facing="right")
    truth = read_contours(samples / "truth/ultrasound.csv").pixels
    few = {frame: resample(shape["tongue"], 3) for frame, shape in truth.items()}
    contours = Contours(
        millimetres={f: {"tongue": xy * [0.45, -0.45] + 300} for f, xy in few.items()}
    )
    landed = land(contours, target, suggest_correction(contours, target, scan.frame)).contours
    assert np.abs(landed.pixels[min(few)]["tongue"] - few[min(few)]).max() < 8
