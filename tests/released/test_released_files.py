"""Files as each format version wrote them. Never rewrite one: add the next version's beside it."""

import shutil
from pathlib import Path

import pytest

import napari_vocaltract as vt
from napari_vocaltract.project.modelling import driving, results

HERE = Path(__file__).parent


def test_a_version_1_model_opens():
    assert vt.load_model(HERE / "model-1.model").explained == pytest.approx(
        [0.7127, 0.2873], abs=1e-4
    )


def test_a_version_1_project_opens_whole(samples, tmp_path):
    shutil.copytree(samples, tmp_path / "sample_scans")
    (folder := tmp_path / "tests/released").mkdir(parents=True)
    with vt.Project(shutil.copy(HERE / "project-1.vocaltract", folder)) as project:
        study = project.study()
        iy, uw = study.scans.named("iy"), study.scans.named("uw")
        assert study.scans.open(uw).frame(0).shape == uw.shape
        assert study.tracings(uw.site())["T1"].points[0] == pytest.approx([55.3592, 150.2384])
        assert study.tracings(iy.site())["hyoid"].points.tolist() == [[80.5, 190.25]]
        assert project.undo().name == "Trace hyoid"
        fitted, recording = results.stored_model(study), study.recordings.named("ask_tom")
        assert fitted.up_to_date
        assert driving.placement(study, recording, fitted) == vt.Rigid(-10, -48.5, -187)
        assert len(vt.animate_study(study, recording).times) == 636
        assert study.tokens.tiers(recording.id) == ["words", "phones"]


def columns_of(project):
    query = """SELECT tables.name, columns.name FROM sqlite_schema AS tables
        JOIN pragma_table_info(tables.name) AS columns"""
    return {tuple(row) for row in project.store.rows(query)}


@pytest.mark.parametrize("released", sorted(HERE.glob("*.vocaltract")), ids=lambda path: path.name)
def test_an_upgraded_project_has_every_column_of_a_new_one(released, tmp_path):
    with (
        vt.Project(shutil.copy(released, tmp_path)) as old,
        vt.Project.create(tmp_path / "new") as new,
    ):
        assert columns_of(old) == columns_of(new)


def test_a_read_only_project_of_version_1_opens_untouched(tmp_path, monkeypatch):
    path = Path(shutil.copy(HERE / "project-1.vocaltract", tmp_path))
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not bind root.
    with vt.Project(path) as project:
        assert results.stored_model(project.study()).model.shapes == 3
        with pytest.raises(vt.FileError, match="read-only"):
            project.add_speaker("Second")
    assert path.read_bytes() == (HERE / "project-1.vocaltract").read_bytes()
