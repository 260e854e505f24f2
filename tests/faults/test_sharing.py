"""One project opened twice."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import napari_vocaltract as vt
from napari_vocaltract.project import database
from napari_vocaltract.project.modelling import results


@pytest.fixture
def twice(copy_of, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with vt.Project(path := copy_of("sample")) as one, vt.Project(path) as other:
        yield one, other


def test_each_sees_the_others_edits_and_the_history_is_shared(twice):
    one, other = twice
    heard, study = [], other.study()
    other.store.changed.connect(lambda: heard.append(other.store.last_site))
    site = study.scans.named("iy").site()
    vt.trace(study, site, "sella", [5, 6])
    assert not other.store.poll()
    vt.fit_study(study)
    one.study().set_tracings(site, {"tongue": None}, "Clear")
    assert [other.store.poll(), other.store.poll(), heard] == [True, False, [site, None, None]]
    assert "tongue" not in study.tracings(site)
    assert not results.is_up_to_date(study, "model")
    assert other.undo().name == "Clear"
    assert results.is_up_to_date(one.study(), "model")


def test_a_lock_gives_a_message_and_poll_passes_over_it(twice, tmp_path):
    one, other = twice
    one.store.rows("BEGIN EXCLUSIVE")
    assert not other.store.poll()
    for work in (
        lambda: other.add_speaker("Second"),
        lambda: other.save_copy(tmp_path / "copy"),
        lambda: vt.Project(one.path),
    ):
        with pytest.raises(vt.FileError, match="in use by another window or command"):
            work()
    one.store.rows("ROLLBACK")
    other.add_speaker("Second")
    assert "Second" in one.speakers()


def test_writers_that_upgrade_and_edit_at_once_lose_nothing(tmp_path):
    def write(who):
        with vt.Project(path) as project:
            for number in range(20):
                project.add_speaker(f"{who} {number}")

    path = shutil.copy(Path(__file__).parents[1] / "released/project-1.vocaltract", tmp_path)
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abc"))
    with vt.Project(path) as project:
        assert len(project.speakers()) == 61
        for _ in range(60):
            assert project.undo().name == "Add speaker"
        assert len(project.speakers()) == 1


def test_a_scan_from_a_failed_edit_is_not_shown_for_the_next_one(tmp_path, samples):
    (bad := tmp_path / "aa.wav").write_bytes(b"RIFF")
    with vt.Project.create(tmp_path / "p") as project:
        study = project.study()
        with pytest.raises(vt.FileError):
            vt.add_files(study, [samples / "ultrasound/ask_tom.mp4", bad])
        (scan,) = study.scans.add([samples / "mri/iy.nii.gz"])
        assert study.scans.open(scan).path == scan.path
