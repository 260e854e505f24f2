import json

import numpy as np
import polars as pl
import pytest

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve


def write_tongues(path, tongues):
    vt.write_contours(
        path, vt.Contours(millimetres={n: {"tongue": t} for n, t in enumerate(tongues)})
    )


def write_coils(path, places):
    coils = {f"T{n + 1}": places[:, n] for n in range(places.shape[1])}
    vt.write_recording(path, vt.Recording(np.arange(len(places), dtype=float), coils))


def tongues_in(path):
    return np.stack([shape["tongue"] for shape in vt.read_contours(path).millimetres.values()])


@pytest.fixture(scope="module")
def tongues(model):
    """Synthetic upper surfaces of the sample speaker's tongue."""
    weights = np.random.default_rng(0).normal(size=(300, 5))
    return np.stack([model.shape(each)["tongue"][8:42:2] for each in weights])


def test_fit_predict_and_adapt(run, tongues):
    write_tongues("train.csv", tongues[:250])
    printed = run("fit", "rbf", "train.csv", "--landmarks", 3, "-o", "m", "--figure", "m.png").out
    assert "real coils" in printed
    facts = json.loads(run("info", "m", "--json").out)
    assert facts["units"] == "mm"
    assert facts["error_exact_mm"] < facts["error_real_coils_mm"]
    write_coils("coils.csv", tongues[250:, facts["landmarks"]])
    run("predict", "m", "coils.csv", "-o", "out.csv")
    assert np.abs(tongues_in("out.csv") - tongues[250:]).mean() < 0.3

    child = vt.Rigid(20, 30, 5).apply(0.8 * tongues)
    write_tongues("few.csv", child[:10])
    run("adapt", "m", "few.csv", "-o", "child")
    write_coils("coils.csv", child[250:, facts["landmarks"]])
    run("predict", "child", "coils.csv", "-o", "out.csv")
    assert np.abs(tongues_in("out.csv") - child[250:]).mean() < 0.4


def test_reconstruct_works_with_nothing_but_a_recording(run, samples):
    run("reconstruct", samples / "ema/ask_tom.csv", "-o", "out.csv", "--figure", "out.png")
    truth = vt.read_contours(samples / "truth/ask_tom.csv").millimetres
    placement = vt.Rigid(*pl.read_csv(samples / "truth/ema_placement.csv").row(0))
    table = pl.read_csv("out.csv")
    seen = table.filter(frame=0)["inferred"].to_numpy() == 0
    found = placement.apply(tongues_in("out.csv"))[:, seen]
    assert (
        np.mean([distances_to_curve(s["tongue"], found[f]).mean() for f, s in truth.items()]) < 1.5
    )
    bands = dict(table.group_by("inferred").agg(pl.col("band_mm").mean()).iter_rows())
    assert bands[1] > bands[0]


def test_a_palate_from_a_file_holds_the_tongue_back(run, samples):
    recording = samples / "ema/green_tea.csv"
    coils = vt.read_recording(recording).coils
    height = max(np.nanmax(coils[name][:, 1]) for name in ("T1", "T2", "T3")) - 1
    roof = np.array([(0, height), (-40, height), (-80, height)])
    vt.write_contours("roof.csv", vt.Contours(millimetres={0: {"hard_palate": roof}}))
    run("reconstruct", recording, "--palate", "roof.csv", "-o", "out.csv")
    table = pl.read_csv("out.csv")
    assert table["y_mm"].max() <= height + 1e-3
    assert 0 < table["held"].mean() < 0.2
    assert "estimated" in run("reconstruct", recording, "--estimate-palate", "-o", "out.csv").err


def test_a_model_adapted_to_coils_predicts_through_them(run, samples):
    recording = samples / "ema/ask_tom.csv"
    run("adapt", "bundled", recording, "--distances", "10,30,50", "-o", "mine")
    assert "CC BY 4.0" in run("info", "mine").out
    run("predict", "mine", recording, "-o", "out.csv")
    coil = vt.read_recording(recording).coils["T2"][[300]]
    assert distances_to_curve(tongues_in("out.csv")[300], coil) < 1


def test_the_papers_figures_are_redrawn(run, tongues, tmp_path):
    write_tongues("train.csv", tongues[:120])
    assert "spline" in run("evaluate", "tongue", "train.csv", "-o", "figure.svg").out
    assert "Adaptation contours" in (tmp_path / "figure.svg").read_text("utf-8")


def test_the_same_work_on_a_project(run, project):
    run("study", "fit-tongue", project.path, "--landmarks", 4)
    run("study", "export", project.path, "tongue-model", "-o", "m")
    assert len(vt.load_model("m").landmarks) == 4
    run("study", "adapt", project.path, "--model", "bundled")
    run("study", "coils", project.path, "--distances", "10 30,5 50", "--estimate-palate")
    study = project.study()
    assert study.recordings.coil_distances(study.recordings.named(None)) == [10, 30.5, 50]
    assert "estimated" in run("study", "export", project.path, "tongues", "-o", "t.csv").err
    assert len(tongues_in("t.csv")) == 636


def test_what_does_not_match_is_named(run, samples, model, tongues):
    recording = samples / "ema/ask_tom.csv"
    vt.save_model("tract", model)
    assert "fit rbf" in run("predict", "tract", recording, "-o", "x", status=2).err
    write_tongues("train.csv", tongues[:50])
    run("fit", "rbf", "train.csv", "--at", "2,9", "-o", "two")
    assert "fit pca" in run("evaluate", "tract", "two", recording, "-o", "x.png", status=2).err
    assert "2 landmarks" in run("predict", "two", recording, "-o", "x", status=2).err
    write_tongues("same.csv", [tongues[0]] * 50)
    assert "same.csv" in run("fit", "rbf", "same.csv", "-o", "x", status=2).err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tongues: tongues[:, ::-1], "wrong way"),
        (lambda tongues: tongues * [-1, 1], "wrong way"),
        (lambda tongues: tongues / 10, "unit"),
    ],
)
def test_what_cannot_be_tongues_is_refused(run, tongues, spoil, cause):
    write_tongues("few.csv", spoil(tongues[:30]))
    assert cause in run("adapt", "bundled", "few.csv", "-o", "m", status=2).err


def test_empty_rows_keep_the_other_points_in_their_places(tongues, tmp_path):
    gappy = tongues[:40].copy()
    gappy[::2, -3:] = gappy[::3, :2] = np.nan
    write_tongues(tmp_path / "gappy.csv", gappy)
    found = vt.tongue_data(vt.read_contours(tmp_path / "gappy.csv")).contours
    np.testing.assert_allclose(found, gappy, atol=1e-5)


def test_adapting_a_study_twice_learns_nothing_twice(study):
    first, second = (vt.adapt_study_tongue(study).model.validation.exact_mm for _ in range(2))
    assert first == second


def test_a_dead_first_coil_does_not_move_the_tip(samples):
    whole = vt.read_recording(samples / "ema/ask_tom.csv")
    dead = vt.Recording(whole.times, {**whole.coils, "T1": whole.coils["T1"] * np.nan})
    both = [vt.reconstruct(vt.reference_model(), each) for each in (whole, dead)]
    assert both[1].fit.distances_mm[0] == pytest.approx(both[0].fit.distances_mm[1], abs=7)
    assert "Never seen, and so not used: T1." in both[1].notes()
