import av
import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image

import napari_vocaltract as vt
from napari_vocaltract.project.modelling import results


@pytest.fixture
def spoken(samples, model, tmp_path):
    """A recording with its labels and sound, and a model for it."""
    for suffix in (".csv", ".TextGrid"):
        (tmp_path / f"ask{suffix}").write_bytes((samples / f"ema/ask_tom{suffix}").read_bytes())
    soundfile.write(tmp_path / "ask.wav", np.sin(np.arange(52_000) / 4) / 2, 16_000)
    vt.save_model(tmp_path / "tract", model)
    return "ask.csv"


def test_a_film_has_sound_and_keeps_to_its_span_and_speed(run, spoken):
    run("animate", "tract", spoken, "--start", 1, "--stop", 1.5, "--speed", 0.5, "-o", "out.mp4")
    with av.open("out.mp4") as film:
        assert film.streams.audio
        assert film.duration / av.time_base == pytest.approx(1, abs=0.1)


def test_a_still_shows_the_phone_and_the_residuals_are_printed(run, spoken, tmp_path):
    printed = run("animate", "tract", spoken, "--start", 0.8, "--target", 2, "-o", "a.svg").err
    run("animate", "tract", spoken, "--start", 2, "-o", "b.svg")
    assert "forward and up" in printed
    assert (tmp_path / "a.svg").read_bytes() != (tmp_path / "b.svg").read_bytes()


def test_a_recordings_labels_and_sound_are_inputs(run, spoken):
    for companion in ("ask.TextGrid", "ask.wav"):
        assert "input" in run("animate", "tract", spoken, "-o", companion, status=2).err


def test_a_tongue_model_goes_through_the_unscented_filter(run, spoken):
    run("animate", "bundled", spoken, "-o", "out.csv")
    assert pl.read_csv("out.csv")["structure"].unique().to_list() == ["tongue"]


def test_ultrasound_drives_a_generic_tract(run, samples):
    truth = vt.read_contours(samples / "truth/ultrasound.csv")
    vt.write_contours("tongue.csv", truth.calibrated(vt.Calibration(0.45, "right")))
    words = ("animate", "generic", "tongue.csv", "--rate", 60)
    assert "generic" in run(*words, "-o", "out.csv").err
    assert "velum" in vt.read_contours("out.csv").shapes[0]
    run(*words, "--scan", samples / "ultrasound/ask_tom.mp4", "--stop", 0.3, "-o", "out.mp4")
    with av.open("out.mp4") as film:
        assert film.streams.video[0].cctx.width > 1.5 * film.streams.video[0].cctx.height


def test_the_ultrasounds_pictures_labels_and_sound_are_inputs(run, spoken, tmp_path):
    truth = vt.read_contours(vt.sample_folder() / "truth/ultrasound.csv")
    first = truth.renumbered({frame: row for row, frame in enumerate(sorted(truth.pixels)[:3])})
    vt.write_contours("tongue.csv", first.calibrated(vt.Calibration(0.45, "right")))
    (tmp_path / "ask").mkdir()
    for frame in range(3):
        Image.new("L", (32, 24)).save(f"ask/{frame}.png")
    words = ("animate", "generic", "tongue.csv", "--rate", 60, "--scan", "ask", "-o")
    for output in ("ask/1.png", "ask.TextGrid", "ask.wav"):
        assert "is an input" in run(*words, output, status=2).err


def test_the_filter_is_evaluated(run, spoken, project, tmp_path):
    assert "T2" in run("evaluate", "tract", "tract", spoken, "-o", "a.png").out
    run("study", "export", project.path, "filter-report", "-o", "b.pdf")
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")


def test_coil_points_are_added_to_a_table(run, samples, truth):
    level = vt.align(truth.shapes, reference=4).apply(truth.shapes)
    curves = {f: {n: xy for n, xy in shape.items() if len(xy) > 1} for f, shape in level.items()}
    vt.write_contours("curves.csv", vt.Contours(millimetres=curves, scans=truth.scans))
    run("coil-points", "curves.csv", *sorted(samples.glob("ema/*.csv")), "-o", "out.csv")
    found = vt.read_contours("out.csv").shapes
    assert np.mean([np.linalg.norm(found[f]["T2"] - level[f]["T2"]) for f in level]) < 1.5


def test_proposing_keeps_what_people_placed(run, project):
    study = project.study()
    site = study.scans.named("iy").site()
    study.set_tracings(site, {"T2": None})
    dragged = study.tracings(site)["T1"].with_pins(True)
    study.set_tracings(site, {"T1": dragged})
    assert "Proposed 1 point," in run("study", "coil-points", project.path).err
    run("study", "coil-points", project.path, "--replace")
    after = study.tracings(site)
    assert (after["T1"], after["T3"].origin) == (dragged, "tracked")


def test_what_would_be_ignored_or_is_elsewhere_is_refused(run, spoken, samples):
    for words, cause in (
        (("tract", spoken, "--no-register", "-o", "a.csv"), "not in the model's coordinates"),
        (("tract", spoken, "--scan", samples / "ultrasound/ask_tom.mp4", "-o", "a.mp4"), "--scan"),
        (("bundled", spoken, "--rotate", 5, "-o", "a.csv"), "a turn"),
        (("tract", spoken, "--start", 99, "-o", "a.svg"), "after the end"),
    ):
        assert cause in run("animate", *words, status=2).err


def test_setting_the_filter_keeps_the_placement(run, project):
    study = project.study()
    entry = study.recordings.named(None)
    run("study", "place", project.path, "--shift", 0, 3)
    moved = vt.animate_study(study, entry).recording.coils["T1"]
    run("study", "place", project.path, "--components", 4)
    animation = vt.animate_study(study, entry)
    assert animation.weights.shape[1] == 4
    assert animation.recording.coils["T1"] == pytest.approx(moved)


def test_ultrasound_leaves_the_model_of_the_mri_up_to_date(study, samples):
    (film,) = study.scans.add([samples / "ultrasound/ask_tom.mp4"])
    study.scans.calibrate(film, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    vt.import_contours(study, vt.read_contours(samples / "truth/ultrasound.csv"), film)
    assert results.stored_model(study).up_to_date
    assert not vt.animate_scan(study, study.scans.named(film.name)).model.generic
