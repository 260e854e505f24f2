"""Files that move or change, and projects that travel between systems."""

import os
import shutil
import sys
from unicodedata import normalize

import pytest

import napari_vocaltract as vt
from napari_vocaltract.cli import main
from napari_vocaltract.project.paths import unused_project_path

PROJECT, DATA = "thèse.vocaltract", "Données brutes"


def assert_all_opens(path):
    with vt.Project(path) as project:
        study = project.study()
        assert project.missing() == project.altered() == []
        assert [study.scans.open(scan).frames for scan in study.scans.all()] == [1, 1]
        vt.export(study, "coils", path.with_name("résultat final.csv"))


def test_a_moved_folder_needs_nothing(home, tmp_path):
    assert_all_opens(home.rename(tmp_path / "ailleurs #1 [100%]") / PROJECT)


@pytest.mark.parametrize("respell", [str.upper, lambda name: normalize("NFD", name)])
def test_names_that_another_system_has_respelled_are_found(home, respell):
    for path in [*(home / DATA).iterdir(), home / DATA]:
        stem, dot, suffix = path.name.partition(".")
        path.rename(path.with_name(respell(stem) + dot + suffix))
    assert_all_opens(home / PROJECT)


def test_moved_and_renamed_files_are_located_past_damaged_ones(home, tmp_path, capsys):
    (away := tmp_path / "disque").mkdir()
    moved = (home / DATA).rename(away / "2027")
    (moved / "répétition 1.csv").rename(moved / "take.csv")
    (moved / "broken.nii").write_bytes(b"\0" * 10)
    (moved / "broken.csv").write_bytes(b"\0" * 10)
    with vt.Project(home / PROJECT) as project:
        assert [each.name for each in project.missing()] == ["â ouvert", "í fermé", "répétition 1"]
    assert main(["study", "locate", str(home / PROJECT)]) == 2
    assert capsys.readouterr().err.count("is no longer there") == 3
    assert main(["study", "locate", str(home / PROJECT), str(away)]) == 0
    assert_all_opens(home / PROJECT)


def test_changed_files_are_named_and_only_they_are_located(home, tmp_path, samples):
    backup = shutil.copytree(home / DATA, tmp_path / "backup")
    shutil.copy(samples / "mri/uw.nii.gz", home / DATA / "â ouvert.nii.gz")
    table = home / DATA / "répétition 1.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:-1]))
    with vt.Project(home / PROJECT) as project:
        study, (scan, recording) = project.study(), project.altered()
        with pytest.raises(vt.FileError, match="has changed"):
            study.scans.open(scan)
        with pytest.raises(vt.FileError, match="has changed"):
            study.recordings.open(recording)
        assert project.locate([backup]) == 2
        assert study.scans.named("í fermé").path.parent == home / DATA
    assert_all_opens(home / PROJECT)


def test_a_path_on_a_windows_drive_survives_a_copy_and_can_be_located(home, tmp_path):
    with vt.Project(home / PROJECT) as project:
        with project.store.editing("As on Windows"):
            project.store.update("recording", 1, path="Q:/scans/â ouvert.nii.gz")
        project.save_copy(tmp_path / "copy")
    with vt.Project(tmp_path / "copy") as copy:
        assert [each.path.as_posix() for each in copy.missing()] == ["Q:/scans/â ouvert.nii.gz"]
        assert copy.locate([home]) == 1


def test_new_projects_differ_by_more_than_letter_case():
    unused_project_path("Zoë").touch()
    assert unused_project_path("ZOË").stem == "ZOË 2"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_in_an_old_encoding_gets_a_message(tmp_path, samples):
    path = shutil.copy(samples / "mri/aa.nii.gz", tmp_path / os.fsdecode(b"\xe9.nii.gz"))
    with vt.Project.create(tmp_path / "p") as project, pytest.raises(vt.FileError, match="rename"):
        project.study().scans.add([path])
