import av
import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.project.modelling.live import live_from_files, live_from_study
from napari_vocaltract.project.modelling.ultrasound import (
    animate_scan,
    place_scan,
    scan_placement,
    ultrasound_model,
)

KEYS = [20, 56, 96, 132, 168]
SETTINGS = {"mm_per_pixel": 0.45, "modality": "ultrasound", "facing": "right"}


@pytest.fixture(scope="module")
def tongues(samples):
    return vt.read_contours(samples / "truth/ultrasound.csv").pixels


@pytest.fixture(scope="module")
def film(samples):
    return vt.open_scan(samples / "ultrasound/ask_tom.mp4")


@pytest.fixture(scope="module")
def keys(tongues):
    return vt.Contours({frame: tongues[frame] for frame in KEYS})


def add_film(study, film, keys):
    if "ask_tom" not in [scan.name for scan in study.scans.all()]:
        study.scans.calibrate(*study.scans.add([film.path]), **SETTINGS)
    scan = study.scans.named("ask_tom")
    for frame, shape in keys.pixels.items():
        vt.trace(study, scan.site(frame), "tongue", shape["tongue"], snap=False)
    return scan


def true_gap(samples, shape_at):
    """Return the mean distance of the true whole tongue from the animated one."""
    truth = vt.read_contours(samples / "truth/ask_tom.csv").millimetres
    return np.mean(
        [
            distances_to_curve(shape_at(sample * 3 // 10)["tongue"], shape["tongue"]).mean()
            for sample, shape in truth.items()
            if sample % 40 == 0
        ]
    )


def test_a_study_with_mri_drives_its_own_model_and_keeps_a_placement(study, film, keys):
    scan = add_film(study, film, keys)
    model = ultrasound_model(study, scan)
    found = scan_placement(study, scan, model)
    assert not model.generic
    assert found.degrees == pytest.approx(10, abs=3)

    place_scan(study, scan, model, chosen := found.then(vt.Rigid(0, 0, -3)))
    lowered = animate_scan(study, scan)
    assert np.flatnonzero(~lowered.lost).tolist() == KEYS
    assert len(lowered.times) == scan.frames
    assert scan_placement(study, scan, model) == chosen
    place_scan(study, scan, model, None)
    assert scan_placement(study, scan, model) == found
    tops = [a.shape(56)["tongue"][:, 1].max() for a in (animate_scan(study, scan), lowered)]
    assert tops[0] - tops[1] == pytest.approx(3, abs=1)


def test_a_study_without_mri_gets_a_generic_tract_live(tmp_path, film, keys):
    with vt.Project.create(tmp_path / "film.vocaltract") as project:
        study = project.study()
        with pytest.raises(vt.VocalTractError, match="trace the tongue"):
            live_from_study(study, add_film(study, film, vt.Contours()))
        live = live_from_study(study, add_film(study, film, keys))
    with live:
        frames = live.frames()
        assert next(frames).animation.lost.tolist() == [False]
    assert live.model.generic
    assert not list(frames)


def test_live_follows_the_true_tongue_and_is_lost_without_one(samples, model, film, keys):
    with live_from_files(film, keys, model=model, **SETTINGS) as live:
        frames = [live.step(time, film.frame(i)) for i, time in enumerate(film.times)]
        assert not any(frame.animation.lost[0] for frame in frames)
        assert true_gap(samples, lambda i: frames[i].animation.shape(0)) < 1

        noise = np.random.default_rng(0).integers(0, 40, film.shape, np.uint8)
        off_the_chin = np.where(np.arange(film.shape[0])[:, None] > 195, film.frame(0), 0)
        for picture in (0 * noise, noise, off_the_chin):
            frame = live.step(4, picture)
            assert frame.animation.lost[0]
            assert not len(frame.tongue)
        assert not live.step(4.1, film.frame(30)).animation.lost[0]


def test_frames_of_another_size_are_named(tmp_path, model, film, keys):
    with av.open(tmp_path / "small.mp4", "w") as container:
        video = container.add_stream("mpeg4", rate=25, width=64, height=48)
        picture = av.VideoFrame.from_ndarray(np.zeros((48, 64), np.uint8), "gray")
        container.mux([*video.encode(picture), *video.encode()])
    live = live_from_files(film, keys, tmp_path / "small.mp4", model=model, **SETTINGS)
    with live, pytest.raises(vt.FileError, match=r"small\.mp4: .*64 x 48.*320 x 240"):
        next(live.frames())
