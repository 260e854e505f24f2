from dataclasses import replace
from shutil import copyfile

import numpy as np
import polars as pl
import pytest

import napari_vocaltract as vt
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.io.drawing.figures import save_figure
from napari_vocaltract.io.labels import Token
from napari_vocaltract.project.modelling.probe import correct_probe
from napari_vocaltract.project.reporting import study_figures
from napari_vocaltract.project.reporting.tidy import TidyOptions, export_tidy, export_tidy_contours

APEX = (160.0, 230.0)
TOKENS = [
    Token("words", 0.0, 0.2, "tea"),
    Token("phones", 0.0, 0.09, "=t"),
    Token("phones", 0.09, 0.19, "$i^$"),
]


def arc(radius_mm):
    turns = np.radians(np.linspace(50, 130, 17))
    return APEX + radius_mm / 0.5 * np.column_stack([np.cos(turns), -np.sin(turns)])


def add_film(study, path, radius_mm=60):
    (film,) = study.scans.add([copyfile(vt.sample_folder() / "ultrasound/ask_tom.mp4", path)])
    study.scans.calibrate(film, mm_per_pixel=0.5, facing="right", modality="ultrasound")
    study.scans.set_probe_origin(film, APEX)
    study.tokens.set(film.id, TOKENS)
    with study.store.editing("Trace"):
        for frame in range(14):
            study.set_tracings(film.site(frame), {"tongue": vt.Tracing.through(arc(radius_mm))})
    return study.scans.named(film.name)


@pytest.fixture
def filmed(tmp_path):
    with vt.Project.create(tmp_path / "p") as project:
        add_film(project.study(), tmp_path / "a.mp4")
        yield project


@pytest.fixture
def export(tmp_path):
    def export(*studies, selection=None, **options):
        path, selection = tmp_path / "tidy.csv", selection or vt.Selection()
        summary = export_tidy(studies, path, selection=selection, options=TidyOptions(**options))
        return pl.read_csv(path, infer_schema_length=None), summary

    return export


def test_rows_have_their_token_time_and_place_about_the_apex(filmed, export):
    table, summary = export(filmed.study(), fan=5, angles=(45, 125))
    assert len(table) == summary.rows == 14 * 5
    assert "Left out, for lack of a traced tongue: 176 frames." in summary.notes()
    row = table.filter(frame=9, point=2).row(0, named=True)
    turn = np.radians(85)
    assert row == pytest.approx(
        {
            **{"speaker": "Speaker 1", "session": "a", "scan": "a", "token": 2, "label": "$i^$"},
            **{"word": "tea", "frame": 9, "time": 0.15, "time_normalised": 0.6, "point": 2},
            **{"x": 60 * np.cos(turn), "y": 60 * np.sin(turn), "angle": 85, "radius": 60},
            **{"confidence": 1, "by_hand": 1},
        },
        abs=0.01,
    )
    assert table.filter(point=0)["radius"].is_null().all()
    assert table["label"].unique(maintain_order=True).to_list() == ["'=t", "$i^$", None]


def test_the_share_missing_is_reported_by_label_and_cause(filmed, export):
    study, places = filmed.study(), np.arange(17)
    confidence, inferred = np.where(places < 3, 0.1, 0.9), places > 13
    tracked = vt.Tracing.through(
        arc(60), confidence=confidence, inferred=inferred, origin="tracked"
    )
    study.set_tracings(study.scans.named("a").site(3), {"tongue": tracked})
    middles = vt.Selection(("=t", "$i^$", "u"), midpoints=True)
    table, summary = export(study, selection=middles, fan=4, angles=(55, 124))
    assert table.filter(frame=3)["radius"].is_null().to_list() == [True, False, False, True]
    assert table.filter(frame=3)["by_hand"].sum() == 0
    assert summary.table()[1:3] == [
        ["$i^$", "1", "0.0%", "0.0%", "0.0%", "0.0%"],
        ["=t", "1", "50.0%", "0.0%", "25.0%", "25.0%"],
    ]
    assert "No traced frame has the label u." in summary.notes()
    assert export(study, fan=4, angles=(55, 124), max_error_mm=20)[0]["x"].null_count() == 1


def test_speakers_are_scaled_apart_and_share_no_token(filmed, export, tmp_path):
    filmed.add_speaker("Child")
    add_film(filmed.study("Child"), tmp_path / "b.mp4", 40)
    table, _ = export(*map(filmed.study, filmed.speakers()), points=9, scaled=True)
    assert table["radius"].to_numpy() == pytest.approx(1, abs=0.001)
    assert table["token"].drop_nulls().n_unique() == 4


def test_sessions_are_pooled_only_once_the_probe_is_corrected(filmed, export, tmp_path):
    study = filmed.study()
    first, second = study.scans.named("a"), add_film(study, tmp_path / "b.mp4")
    table, summary = export(study)
    assert table["session"].n_unique() == 2
    assert "nothing relates" in summary.notes()[0]

    x = np.linspace(230, 110, 25)
    palate = np.column_stack([x, 70 + 30 * np.exp(-(((x - 230) / 35) ** 2)) + (x - 160) ** 2 / 400])
    for film, slip in ((first, Rigid()), (second, Rigid(4, 9, -12))):
        shape = slip.move({"tongue": arc(60), "hard_palate": palate})
        study.set_tracings(film.site(8), {n: vt.Tracing.through(xy) for n, xy in shape.items()})
    correct_probe(study)
    table, _ = export(study, points=9)
    assert table["session"].unique().to_list() == ["a"]
    assert table.filter(scan="b", frame=8)["radius"].to_numpy() == pytest.approx(60, abs=0.3)


def test_mri_is_given_with_head_movement_removed(study, export):
    table, _ = export(study, structure="hard_palate", points=5)
    assert table["label"].n_unique() == 27
    assert table.group_by("point").agg(pl.col("y").std())["y"].max() < 0.3


def test_a_contour_file_gives_the_same_table_and_keeps_its_gaps(filmed, export, tmp_path):
    contours, path = filmed.study().contours(), tmp_path / "alone.csv"
    apex = contours.calibration().to_mm(np.array(APEX))
    export_tidy_contours(contours, path, TOKENS, scan="a", apex=apex)
    assert pl.read_csv(path, infer_schema_length=None).equals(export(filmed.study())[0])

    blank = np.insert(np.zeros(17), 8, 1)
    gapped = replace(contours, blanks={0: {"tongue": blank}})
    export_tidy_contours(gapped, path, apex=apex, options=TidyOptions(fan=3, angles=(82, 94)))
    assert pl.read_csv(path).filter(frame=0)["x"].is_null().to_list() == [False, True, False]


def test_nothing_is_written_for_absent_labels_or_over_a_scan(filmed, export, tmp_path):
    with pytest.raises(vt.VocalTractError, match="no traced frame"):
        export(filmed.study(), selection=vt.Selection(("x",)))
    assert not (tmp_path / "tidy.csv").exists()
    with pytest.raises(vt.FileError, match="is an input"):
        export_tidy([filmed.study()], tmp_path / "a.mp4")


def test_figures_show_the_data_and_write_labels_as_text(filmed, tmp_path):
    study = filmed.study()
    means = study_figures.mean_contours_figure(study)
    assert [text.get_text() for text in means.axes[0].get_legend().texts] == ["$i^$ (1)", "=t (1)"]
    assert np.nanmean(np.hypot(*means.axes[0].lines[0].get_data())) == pytest.approx(60, abs=0.05)
    sheet = study_figures.contact_sheet_figure(study, vt.Selection(midpoints=True))
    assert [axes.get_title() for axes in sheet.axes] == ["a 3: =t", "a 8: $i^$"]
    times = study_figures.position_time_figure(study, study.scans.named("a"))
    assert times.axes[0].images[0].get_array().count(axis=0).nonzero()[0].tolist() == [*range(14)]
    for figure, kind in ((means, "svg"), (sheet, "png"), (times, "pdf")):
        save_figure(tmp_path / f"figure.{kind}", figure)  # As mathtext, $i^$ would raise.


def test_a_long_contact_sheet_is_sampled_or_paged(filmed, monkeypatch):
    monkeypatch.setattr(study_figures, "MOST_TILES", 4)

    def frames(page):
        sheet = study_figures.contact_sheet_figure(filmed.study(), page=page)
        return [int(axes.get_title().split(":")[0].split()[1]) for axes in sheet.axes]

    assert (frames(None), frames(4)) == ([0, 4, 9, 13], [12, 13])
    with pytest.raises(vt.VocalTractError, match="4 pages"):
        frames(5)
