"""SIGKILL at seeded random moments. VOCALTRACT_KILLS sets how many; -s shows where they fell."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import napari_vocaltract as vt
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.project.paths import library_projects
from tests.faults import victim

KILLS = int(os.environ.get("VOCALTRACT_KILLS", "12"))
WORKS = ["editing", "tracking", "exporting"]


@pytest.fixture(scope="module")
def kills():
    """Kills a work its share of times, and yields the sound project and the worker's reports."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    command = [sys.executable, victim.__file__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as killer:

        def repeat(work, path, longest):
            moments, share, mid_write = random.Random(work), range(WORKS.index(work), KILLS, 3), 0
            for number in share:
                before = set(path.parent.glob(".partial-*"))
                # Tracking spends little of its time writing.
                aimed = work == "tracking" and number % 2 == 0
                order = [work, str(path), moments.uniform(0, longest), aimed]
                print(json.dumps(order), file=killer.stdin, flush=True)
                reports = json.loads(killer.stdout.readline())
                assert not isinstance(reports[-1], dict), reports[-1]
                left = set(path.parent.glob(".partial-*")) - before
                mid_write += bool(left) or Path(f"{path}-journal").exists()
                with vt.Project(path) as project:
                    assert project.store.rows("PRAGMA integrity_check")[0][0] == "ok"
                    assert not project.store.rows("PRAGMA foreign_key_check")
                    yield project, reports
            print(f"{work}: {len(share)} kills, {mid_write} in the middle of a write")

        yield repeat


def test_every_finished_edit_is_kept_whole_and_can_be_undone(kills, copy_of):
    for project, reports in kills("editing", copy_of("sample"), 0.1):
        study = project.study()
        scan, number = study.scans.named("aa"), project.metadata("speaker", study.speaker)["edits"]
        assert number - reports[-1] in (0, 1)
        assert scan.label == str(number)
        assert study.tracings(scan.site())["sella"].points[0, 0] == number / 1000
        project.undo()
        assert project.metadata("speaker", study.speaker).get("edits", 0) == number - 1
        project.redo()


def test_tracking_keeps_its_finished_chunks_and_the_traced_frames(kills, copy_of):
    for project, reports in kills("tracking", copy_of("film"), 0.6):
        study = project.study()
        scan = study.scans.named("ask_tom")
        frames, by_hand = study.traced_frames(scan.view), [20, 96, 168]
        assert study.traced_frames(scan.view, by_hand=True) == by_hand
        assert len(frames) >= reports[-1]
        begun = {frame // victim.CHUNK_FRAMES for frame in frames if frame not in by_hand}
        assert {f for f in range(scan.frames) if f // victim.CHUNK_FRAMES in begun} <= set(frames)


def test_an_export_is_whole_or_absent(kills, copy_of, tmp_path):
    path, whole = copy_of("sample"), {}
    with vt.Project(path) as project:
        for what, name in victim.EXPORTS.items():
            vt.export(project.study(), what, tmp_path / name)
            whole[what] = (tmp_path / name).read_bytes()
            (tmp_path / name).unlink()
    for _, reports in kills("exporting", path, 0.4):
        for what, name in victim.EXPORTS.items():
            if what in reports or (tmp_path / name).exists():
                assert (tmp_path / name).read_bytes() == whole[what]
                (tmp_path / name).unlink()


def test_scratch_files_are_not_taken_for_data_and_go_after_a_day(tmp_path, samples, library):
    library.mkdir()
    old, fresh = library / ".partial-0123abcd.gz", library / ".partial-4567abcd.vocaltract"
    own = library / ".partial-notes.txt"
    for path in (old, fresh, own, library / "aa.nii.gz"):
        path.write_bytes((samples / "mri/aa.nii.gz").read_bytes())
    for path in (old, own):
        os.utime(path, (0, 0))
    assert not library_projects()
    with vt.Project.create(tmp_path / "p") as project:
        assert [scan.name for scan in project.study().scans.add([library])] == ["aa"]
    with atomic_output(library / "out.csv") as scratch:
        scratch.touch()
    assert [path.exists() for path in (old, fresh, own)] == [False, True, True]


def test_a_new_project_ignores_the_journal_of_a_deleted_namesake(copy_of):
    journal = Path(f"{(path := copy_of('sample'))}-journal")
    with vt.Project(path) as project:
        project.store.rows("PRAGMA cache_size = 1")
        project.store.rows("PRAGMA cache_spill = 1")
        with project.store.editing("Interrupted"):
            project.study().scans.remove(project.study().scans.all())
            left = journal.read_bytes()
    path.unlink()
    journal.write_bytes(left)
    with vt.Project.create(path) as project:
        assert project.store.rows("PRAGMA integrity_check")[0][0] == "ok"
        assert list(project.speakers()) == ["Speaker 1"]
