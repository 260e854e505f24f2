"""A full disk, and files and folders that cannot be written."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import napari_vocaltract as vt
from napari_vocaltract.cli import main
from napari_vocaltract.project.modelling import driving
from napari_vocaltract.project.tracking import chunks

resource = pytest.importorskip("resource")
VERSION_1 = Path(__file__).parents[1] / "released/project-1.vocaltract"
NOBODY = 65534


@contextmanager
def room_for(size):
    """No file can be written past this size. Python ignores the signal that comes with it."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def unprivileged():
    """Permissions do not bind root. They bind `os.access` through the real user alone."""
    if was_root := os.getuid() == 0:
        os.setresuid(NOBODY, 0, 0)
    try:
        yield
    finally:
        if was_root:
            os.setresuid(0, 0, 0)


def test_an_edit_on_a_full_disk_changes_nothing_and_works_later(copy_of):
    with vt.Project(copy_of("sample")) as project:
        before, notes = project.path.stat().st_size, {"notes": "x" * 100_000}
        with pytest.raises(vt.FileError, match="disk may be full"), room_for(before):
            project.set_metadata("speaker", 1, notes)
        assert (project.metadata("speaker", 1), project.store.next_undo()) == ({}, None)
        assert project.store.rows("PRAGMA integrity_check")[0][0] == "ok"
        project.set_metadata("speaker", 1, notes)
        assert project.metadata("speaker", 1) == notes


def test_an_edit_that_goes_on_past_a_full_disk_stores_no_half(copy_of):
    def go_on():
        with project.store.editing("Add corpus"):
            with pytest.raises(vt.FileError, match="disk is full"):
                project.set_metadata("speaker", 1, {"notes": "x" * 1_000_000})
            if project.store._connection.in_transaction:  # SQLite may or may not have ended it.
                project.store.rows("ROLLBACK")
            project.add_speaker("Second")

    with vt.Project(copy_of("film")) as project:
        project.store.rows("PRAGMA max_page_count = 100")
        with pytest.raises(vt.FileError, match="nothing was changed"):
            go_on()
        assert len(project.speakers()) == 1


def test_tracking_stops_at_a_full_disk_and_resumes(copy_of, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_FRAMES", 20)
    with vt.Project(copy_of("film")) as project:
        study = project.study()
        scan, room = study.scans.named("ask_tom"), project.path.stat().st_size + 60_000
        with pytest.raises(vt.FileError, match="disk may be full"), room_for(room):
            vt.track_study(study, [scan], workers=1)
        assert 0 < vt.track_study(study, [scan], workers=1) < scan.frames
        assert len(study.traced_frames(scan.view)) == scan.frames


def test_an_upgrade_on_a_full_disk_leaves_the_old_project(tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    with pytest.raises(vt.FileError, match="disk may be full"), room_for(6000):
        vt.Project(path)
    assert path.read_bytes() == VERSION_1.read_bytes()
    vt.Project(path).close()


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("tracings", "t.csv"), ("tracings", "t.zip"), ("tracings", "t.tsv"), ("coils", "c.csv"),
        ("model", "m"), ("tongue-figure", "f.pdf"), ("still", "s.png"), ("film", "f.mp4"),
        ("film", "f.gif"), ("project", "p.vocaltract"),
    ],
)  # fmt: skip
def test_an_export_to_a_full_disk_leaves_nothing(originals, tmp_path, what, name):
    def write():
        if what == "project":
            project.save_copy(tmp_path / name)
        else:
            vt.export(project.study(), what, tmp_path / name, filming=vt.Filming(span=(0.5, 0.6)))

    with (
        vt.Project(originals / "sample") as project,
        pytest.raises(vt.FileError, match=f"{name}: .*(too large|full)"),
        room_for(2000),
    ):
        write()
    assert not list(tmp_path.iterdir())


@pytest.fixture
def public():
    """A folder that anyone may enter and write to, which pytest's own are not."""
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


@pytest.mark.parametrize("locked", ["folder", "file"])
def test_a_read_only_project_exports_what_is_out_of_date_and_refuses_edits(
    copy_of, public, locked, capsys
):
    (folder := public / "archive").mkdir()
    with vt.Project(copy_of("sample")) as project:
        study = project.study()
        study.set_tracings(site := study.scans.named("iy").site(), {"velum": None})
        project.save_copy(path := folder / "p.vocaltract")
        expected = vt.fit_study(study).model.explained
    folder.chmod(0o555 if locked == "folder" else 0o777)
    path.chmod(0o666 if locked == "folder" else 0o444)
    before = path.read_bytes()
    with unprivileged(), vt.Project(path) as project:
        study = project.study()
        vt.export(study, "model", public / "m")
        for edit in (
            project.undo,
            lambda: project.add_speaker("Second"),
            lambda: study.set_tracings(site, {"tongue": None}),
            lambda: driving.change_filter(study, components=2),
        ):
            with pytest.raises(vt.FileError, match="is read-only; save a copy"):
                edit()
        project.save_copy(public / "copy")
        output = folder / "out.csv" if locked == "folder" else public / "m"
        (public / "m").chmod(0o444)
        assert main(["study", "export", str(path), "tracings", "-o", str(output)]) == 2
    assert "is read-only" in capsys.readouterr().err
    assert vt.load_model(public / "m").explained == pytest.approx(expected)
    assert (path.read_bytes(), list(folder.iterdir())) == (before, [path])
    with vt.Project(public / "copy") as project:
        assert project.undo().name == "Trace"


def test_an_output_that_windows_will_not_replace_stays(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "m").write_text("earlier")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(vt.FileError, match="close any program that has it open"):
        vt.save_model(path, vt.load_model("bundled"))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
