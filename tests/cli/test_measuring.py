import numpy as np
import polars as pl
import pytest
from praatio import textgrid

import napari_vocaltract as vt
from napari_vocaltract.io.contour_table import write_contour_table
from napari_vocaltract.io.labels import Token, read_labels, write_labels
from napari_vocaltract.project.reporting.measure_exports import export_contacts
from napari_vocaltract.project.reporting.measured_frames import animated_frames
from napari_vocaltract.project.reporting.measuring import measure_frames, measure_study
from napari_vocaltract.project.tracing import Tracing

ANGLES = np.linspace(0.6, 2.6, 21)
ARC = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
PALATE = np.linspace((40.0, 35), (-40, 35), 5)
RADII = 30 - 5 * np.cos(2 * np.pi * np.arange(50) / 24)
TOKENS = [Token("phones", 0.15, 0.25, "k"), Token("phones", 0.3, 0.5, '=a "b"')]


@pytest.fixture
def files(tmp_path):
    shapes = {frame: {"tongue": radius * ARC} for frame, radius in enumerate(RADII)}
    times = {frame: frame / 60 for frame in shapes}
    write_contour_table(tmp_path / "mm.csv", vt.Contours(millimetres=shapes, times=times))
    write_contour_table(tmp_path / "px.csv", vt.Contours(pixels=shapes))
    write_contour_table(tmp_path / "roof.csv", vt.Contours({}, {0: {"hard_palate": PALATE}}))
    write_labels(tmp_path / "words.TextGrid", TOKENS)


def test_a_textgrid_is_read_back_by_us_and_by_praatio(tmp_path):
    tokens = [*TOKENS, Token("bursts", 0.00001, 0.00001, "ɑ")]
    write_labels(path := tmp_path / "a.TextGrid", tokens, until=2)
    assert read_labels(path) == tokens
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
    assert [tuple(each) for each in grid.getTier("phones").entries] == [
        (token.start, token.stop, token.label) for token in TOKENS
    ]
    assert (grid.getTier("bursts").entries[0].time, grid.maxTimestamp) == (0.00001, 2)
    with pytest.raises(vt.VocalTractError, match="overlap"):
        write_labels(path, [*TOKENS, Token("phones", 0.2, 0.3, "x")])


def test_from_contours_to_gestures(run, files):
    extras = "--contacts", "c.TextGrid", "--distance-function", "d.csv", "--velocities"
    labels = "--labels", "words.TextGrid"
    run("measure", "mm.csv", "-o", "m.csv", "--palate", "roof.csv", *labels, *extras)
    table = pl.read_csv("m.csv")
    assert table["constriction_mm"].to_numpy() == pytest.approx(35 - RADII, abs=0.01)
    assert table["label"].gather([0, 12, 20]).to_list() == [None, "k", '\'=a "b"']
    assert table["constriction_velocity"][6] == pytest.approx(-78, rel=0.02)
    assert [(t.start + t.stop) / 2 for t in read_labels("c.TextGrid")] == pytest.approx(
        [0.2, 0.6], abs=1e-5
    )
    assert pl.read_csv("d.csv")["frame"].n_unique() == len(RADII)
    run("gestures", "m.csv", "--trace", "constriction_mm", *labels, "--label", "k", "-o", "g.csv")
    assert pl.read_csv("g.csv")["extremum"].to_list() == [0.2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("measure px.csv", "px.csv: is in pixels"),
        ("measure roof.csv", "roof.csv: has nothing to measure"),
        ("measure mm.csv --palate px.csv", "px.csv: has no hard_palate"),
        ("measure mm.csv --contacts c.TextGrid", "no contacts"),
        ("measure mm.csv --label k", "--labels"),
        ("measure px.csv --mm-per-pixel 1 --facing left --velocities", "no frame times"),
    ],
)
def test_bad_input_is_explained(run, files, words, cause):
    assert cause in run(*words.split(), "-o", "m.csv", status=2).err


def test_coils_are_measured_as_their_reconstruction_is(run, samples):
    coils = samples / "ema/ask_tom.csv"
    run("measure", coils, "-o", "direct.csv")
    run("reconstruct", coils, "-o", "tongues.csv")
    run("measure", "tongues.csv", "-o", "later.csv")
    direct, later = pl.read_csv("direct.csv"), pl.read_csv("later.csv")
    assert (direct["source"][0], later["source"][0]) == ("reconstructed", "model")
    for column in ("highest_y_mm", "highest_band_mm"):
        assert np.allclose(direct[column], later[column], atol=0.01, equal_nan=True)
    run("gestures", coils, "--trace", "T1_y", "--label", "t", "-o", "g.csv")
    assert (pl.read_csv("g.csv")["velocity_in"] > 0).all()


def test_an_animation_gives_no_place_beyond_its_coils(model, samples):
    recording = vt.read_recording(samples / "ema/ask_tom.csv")
    frames = animated_frames(vt.animate(model, recording, vt.register(model, recording)))
    found, whole = (measure_frames(frames, include).columns for include in (False, True))
    hidden = np.isnan(found["body_constriction_place_mm"])
    assert 0 < hidden.mean() < 1
    assert whole["body_constriction_place_mm"][hidden].min() > np.nanmedian(
        found["body_constriction_place_mm"]
    )
    assert (found["velum_opening_band_mm"] > 0).all()


def test_a_study_in_one_table(run, samples, tmp_path):
    with vt.Project.create(tmp_path / "p") as project:
        study = project.study()
        (film,) = study.scans.add([samples / "ultrasound/ask_tom.mp4"])
        study.scans.calibrate(film, mm_per_pixel=0.5, facing="right")
        (film,) = study.scans.all()
        study.recordings.add([samples / "ema/green_tea.csv"])
        study.tokens.set(film.id, TOKENS)
        for frame, radius in enumerate(RADII[:30]):
            shape = {"tongue": radius * ARC} | ({} if frame else {"hard_palate": PALATE})
            pixels = {
                k: film.calibration().to_pixels(xy + np.array([60, -60])) for k, xy in shape.items()
            }
            study.set_tracings(film.site(frame), {k: Tracing.through(p) for k, p in pixels.items()})
        found = measure_study(study, film, selection=vt.Selection(("k",), midpoints=True))
        assert found.frames.tolist() == [12]
        assert found.columns["body_contact"].tolist() == [1]
        export_contacts(study, "c.TextGrid", entry=film)
        assert len(read_labels("c.TextGrid")) == 1
    extras = "--contacts", "c.csv", "--distance-function", "d.csv", "--gestures", "T1_y", "g.csv"
    assert "Left out" in run("study", "measure", "p", "-o", "m.csv", "--velocities", *extras).err
    table = pl.read_csv("m.csv", infer_schema_length=None)
    assert set(table["source"]) == {"traced", "reconstructed"}
    assert table["constriction_mm"][:30].to_numpy() == pytest.approx(35 - RADII[:30], abs=0.01)
    assert table["T1_y_velocity"][30:].null_count() < len(table) / 10
    run("measure", "p", "-o", "m.csv", "--label", "k", "--midpoints")
    table = pl.read_csv("m.csv")
    assert (table["frame"][0], table["label"].to_list()) == (12, ["k", "k"])


def test_scans_keep_their_names(run, samples, truth):
    run("measure", samples / "truth/contours.csv", "-o", "m.csv")
    assert dict(pl.read_csv("m.csv").select("frame", "scan").rows()) == truth.scans
