import re
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

import napari_vocaltract as vt

SCRIPT = Path(__file__).parents[2] / "docs/polar_gamm.R"


@pytest.fixture(scope="module")
def tracked(samples, tmp_path_factory):
    """The sample film with its labels, tracked from a few true tongues."""
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    with vt.Project.create(tmp_path_factory.mktemp("statistics") / "study") as project:
        study = project.study()
        (film,) = study.scans.add([samples / "ultrasound/ask_tom.mp4"])
        study.scans.calibrate(film, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        study.tokens.set(film.id, vt.read_labels(samples / "ema/ask_tom.TextGrid"))
        for frame in list(truth)[::8]:
            tongue = vt.Tracing.through(truth[frame]["tongue"])
            study.set_tracings(film.site(frame), {"tongue": tongue})
        vt.track_study(study, study.scans.all(), workers=1)
        return project.path


@pytest.mark.skipif(
    not shutil.which("Rscript") and not Path("/etc/debian_version").exists(), reason="needs R"
)
@pytest.mark.parametrize("choice", [[], ["--label", "t", "--label", "k", "--midpoints"]])
def test_r_fits_the_export_unchanged(run, tracked, choice):
    assert "Missing" in run("study", "table", tracked, "-o", "tidy.csv", *choice).out
    fitted = subprocess.run(
        ["Rscript", SCRIPT, "tidy.csv", "fit.png"], capture_output=True, text=True, check=False
    )
    assert fitted.returncode == 0, fitted.stderr
    assert "s(angle):labelk" in fitted.stdout
    assert float(re.search(r"R-sq.\(adj\) = +([\d.]+)", fitted.stdout)[1]) > 0.9
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")


def test_a_contour_table_and_its_labels_need_no_project(run, samples):
    words = ["table", samples / "truth/ultrasound.csv", "-o", "tidy.csv", "--label", "k"]
    words += ["--labels", samples / "ema/ask_tom.TextGrid"]
    assert "--mm-per-pixel" in run(*words, status=2).err
    words += ["--mm-per-pixel", 0.45, "--facing", "right", "--rate", 60]
    assert "probe's apex, at 72.0, -104.9" in run(*words, "--probe-origin", 160, 233.2).err
    assert set(pl.read_csv("tidy.csv")["word"]) == {"ask", "look"}


@pytest.mark.parametrize("what", ["means", "sheet", "time"])
def test_figures_are_written(run, tracked, what):
    run("study", "figure", tracked, what, "-o", "figure.pdf", "--midpoints")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_coils_are_drawn_where_there_is_no_film(run, project):
    run("study", "figure", project.path, "time", "-o", "coils.svg")
    assert "T2" in Path("coils.svg").read_text("utf-8")


def test_a_retrace_ends_in_a_sentence(run, project):
    first, second = run("study", "retrace", project.path, "--count", 2).out.split()
    trace = ["trace", project.path, first, "nasion", 20, 20, "--set", "Retrace"]
    run("study", *trace)
    result = run("study", "agree", project.path)
    assert "(n = 1) for the nasion" in result.out
    assert f"Still to retrace: {first} and {second}." in result.err


def test_tracked_tongues_agree_with_the_truth(run, tracked, samples):
    run("study", "export", tracked, "tracings", "-o", "tracked.csv")
    row = run("agree", "tracked.csv", samples / "truth/ultrasound.csv").out.splitlines()[1].split()
    assert (row[0], row[3]) == ("tongue", "48")
    assert 0 < float(row[1]) < 1
