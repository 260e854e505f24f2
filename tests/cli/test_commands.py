import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import napari_vocaltract as vt
from tests.io.recordings import writers as ema


def test_the_chain_runs_from_tables(run, samples, truth):
    printed = run("normalise", samples / "truth/contours.csv", "--reference", 4, "-o", "level.csv")
    assert "pharynx_wall" in printed.out
    level = vt.read_contours("level.csv")
    assert level.shapes[4]["tongue"] == pytest.approx(truth.shapes[4]["tongue"])
    assert level.shapes[9]["sella"] == pytest.approx(truth.shapes[4]["sella"], abs=0.05)
    run("fit", "pca", "level.csv", "-o", "tract")
    assert json.loads(run("info", "tract", "--json").out)["shapes"] == 28
    run("animate", "tract", samples / "ema/ask_tom.csv", "-o", "moving.csv")
    true_shape = vt.read_contours(samples / "truth/ask_tom.csv").shapes[200]
    shape = vt.read_contours("moving.csv").shapes[200]
    assert vt.mean_sum_of_distances(shape["tongue"], true_shape["tongue"]) < 1.5


def test_snap_improves_a_stroke_and_needs_a_scale(run, samples):
    video = samples / "ultrasound/ask_tom.mp4"
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels[40]["tongue"]
    stroke = vt.resample(truth, 7) + np.array([0, 1, 1, -1, -1, 1, 0])[:, None] * [0, 6]
    vt.write_contours("rough.csv", vt.Contours({40: {"tongue": stroke}}))
    words = ("snap", video, "rough.csv", "-o", "out.csv", "--modality", "ultrasound")
    assert "--mm-per-pixel" in run(*words, status=2).err
    run(*words, "--mm-per-pixel", 0.45, "--facing", "right")
    snapped = vt.read_contours("out.csv")
    assert vt.mean_sum_of_distances(snapped.pixels[40]["tongue"], truth) < 2
    assert snapped.millimetres[40]["tongue"] == pytest.approx(
        snapped.pixels[40]["tongue"] * [0.45, -0.45], abs=1e-5
    )


def test_the_chain_runs_on_a_project(run, samples, study):
    run("study", "add", "p", *(samples / f"mri/{name}.nii.gz" for name in ("ax", "ah", "eh")))
    for name, tracing in study.tracings(study.scans.named("ax").site()).items():
        clicks = tracing.points[[5, 0]] if "incisor" in name else tracing.points
        run("study", "trace", "p", "ax", name, *clicks.ravel())
    run("study", "set", "p", "ah", "--label", "ʌ")
    for name in ("ah", "eh"):
        run("study", "start-from", "p", "ax", name)
    assert "hard_palate" in run("study", "align", "p", "--reference", "ax").out
    assert "3 shapes" in run("study", "fit", "p").out
    run("study", "add", "p", samples / "ema/ask_tom.csv")
    run("study", "place", "p", "--shift", 1, -1, "--rotate", 2)
    run("study", "export", "p", "aligned", "-o", "aligned.csv")
    assert "ʌ" in vt.read_contours("aligned.csv").labels.values()
    assert run("study", "undo", "p").out == "Undo: Place coils\n"
    assert (
        json.loads(run("info", "p", "--json").out)["speakers"]["Speaker 1"]["model"] == "up to date"
    )


def test_info_and_convert_on_a_volume(run, samples):
    facts = json.loads(run("info", samples / "dicom/aa", "--json").out)
    assert (facts["frames"], facts["fps"], facts["mm_per_pixel"]) == (1, None, 1.25)
    run("convert", samples / "dicom/aa", "-o", "a.png")
    run("convert", samples / "mri/aa.nii.gz", "-o", "b.png")
    assert np.array_equal(Image.open("a.png"), Image.open("b.png"))


def test_convert_takes_coil_names_and_axes(run, tmp_path):
    ema.ag501(tmp_path / "raw", ema.speech())
    assert "layout" in run("convert", "raw", "-o", "guessed.csv").err
    run(
        "convert", "raw", "-o", "told.csv", "--coils", "Ch1=lip,Ch2=", "--front", "-x", "--up", "+z"
    )
    guessed, told = vt.read_recording("guessed.csv"), vt.read_recording("told.csv")
    assert "LL" not in told.coils
    assert told.coils["lip"] == pytest.approx(guessed.coils["UL"] * [-1, 1])


def test_convert_between_contour_formats_and_onto_a_scan(run, samples):
    video, table = samples / "ultrasound/ask_tom.mp4", samples / "truth/ultrasound.csv"
    run("convert", table, "-o", "rois.zip")
    run("convert", "rois.zip", "--scan", video, "--correction", 1, 5, 0, "-o", "back.csv")
    before, after = (vt.read_contours(path).pixels[40]["tongue"] for path in (table, "back.csv"))
    assert after - before == pytest.approx(np.tile([5, 0], (len(before), 1)), abs=1e-3)


def test_labels_are_described_and_converted(run, samples):
    facts = json.loads(run("info", samples / "ema/ask_tom.csv", "--json").out)
    run("convert", facts["labels"], "-o", "labels.csv")
    assert json.loads(run("info", "labels.csv", "--json").out)["tiers"] == ["words", "phones"]


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut", b"Dear all,\n", b"\x1f\x8b\x08"])
@pytest.mark.parametrize(
    "call",
    [
        "info bad",
        "convert bad -o out",
        "snap bad bad -o out",
        "normalise bad -o out",
        "fit pca bad -o out",
        "animate bad bad -o out",
        "study add out bad",
        "study fit bad",
    ],
)
def test_a_bad_file_gets_one_line_and_no_output(run, tmp_path, call, content):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    (line,) = run(*call.split(), status=2).err.splitlines()
    assert "bad: " in line
    assert {path.name for path in tmp_path.iterdir()} <= {"bad"}


def test_an_input_is_never_overwritten(run, samples, tmp_path):
    (tmp_path / "in.csv").write_bytes(original := (samples / "truth/contours.csv").read_bytes())
    assert "is an input" in run("normalise", "in.csv", "-o", "./in.csv", status=2).err
    assert (tmp_path / "in.csv").read_bytes() == original


def test_the_demo_needs_neither_qt_nor_napari(tmp_path):
    script = """if True:
        import sys
        from napari_vocaltract.cli import main
        assert main(["demo", "--out", sys.argv[1]]) == 0
        assert not {"napari", "qtpy", "PySide6", "PyQt6"} & set(sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, check=True)
    assert b"animation.mp4" in done.stdout
    assert {path.suffix for path in tmp_path.iterdir()} == {".mp4", ".png", ".csv", ".model"}


def test_a_converted_palate_stays_a_lower_bound(run, samples):
    scale = ("--mm-per-pixel", 0.45, "--facing", "right")
    run("palate", samples / "truth/ultrasound.csv", *scale, "-o", "palate.csv")
    for onto in ((), ("--scan", samples / "ultrasound/ask_tom.mp4")):
        run("convert", "palate.csv", *onto, "-o", "again.csv")
        assert vt.read_contours("again.csv").lower_bound
    assert "lower bound" in run("convert", "palate.csv", "-o", "again.tsv").err


def test_one_frame_has_an_alignment_figure(run, truth, tmp_path):
    vt.write_contours("one.csv", truth.renumbered({0: 0}))
    run("normalise", "one.csv", "--figure", "one.png", "-o", "level.csv")
    assert (tmp_path / "one.png").exists()


def test_the_working_folder_can_be_added(run, samples, tmp_path):
    (tmp_path / "aa.nii.gz").write_bytes((samples / "mri/aa.nii.gz").read_bytes())
    assert run("study", "add", "mine.vocaltract", ".").out == "Added 1 scan.\n"


@pytest.mark.parametrize("call", ["BAD", "info BAD", "measure BAD -o out", "study add BAD ."])
def test_a_path_that_the_system_refuses_gets_one_line(run, call):
    name = "a" * 300
    (line,) = run(*call.replace("BAD", name).split(), status=2).err.splitlines()
    assert f"{name}: " in line
