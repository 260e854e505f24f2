import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.cli import main
from napari_vocaltract.io.labels import Token
from napari_vocaltract.project.tracking import chunks
from napari_vocaltract.project.tracking.corpus import track_project
from napari_vocaltract.project.tracking.workers import run_tasks

KEYS = [20, 56, 96, 132, 168]
SETTINGS = ["--mm-per-pixel", "0.45", "--modality", "ultrasound", "--facing", "right"]


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_FRAMES", 40)


@pytest.fixture
def folders(tmp_path, samples):
    """Ann has a traced film and a later session with no tracing. Bob has a traced film."""
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    for name in ("ann/one", "ann/later/two", "bob/one"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(samples / "ultrasound/ask_tom.mp4", tmp_path / f"{name}.mp4")
    for name, keys in (("ann", KEYS), ("bob", KEYS[1:])):
        tongues = {frame: {"tongue": truth[frame]["tongue"]} for frame in keys}
        vt.write_contours(tmp_path / name / "one.csv", vt.Contours(tongues))
    return [tmp_path / "ann", tmp_path / "bob"]


def add(path, folders):
    words = ["study", "add", path, *folders, "--corpus", "--correction", 1, 0, 0, *SETTINGS]
    return main(list(map(str, words)))


@pytest.fixture
def corpus(tmp_path, folders):
    assert add(tmp_path / "corpus.vocaltract", folders) == 0
    with vt.Project(tmp_path / "corpus.vocaltract") as project:
        yield project


def tongues(project):
    return {
        (speaker, frame): shape["tongue"]
        for speaker in project.speakers()
        for frame, shape in project.study(speaker).contours().pixels.items()
    }


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert max(np.abs(found[key] - expected[key]).max() for key in found) < 1e-3


def test_a_session_with_no_tracings_borrows_and_all_is_one_undo_step(corpus):
    ann, before = corpus.study("ann"), tongues(corpus)
    one, two = ann.scans.named("one"), ann.scans.named("two")
    assert one.session != two.session
    vt.trace(ann, one.site(20), "hard_palate", [200, 60, 160, 45, 120, 50], snap=False)
    assert track_project(corpus, workers=1) == (3 * one.frames, [])
    own, borrowed = (ann.tracings(scan.site(75)) for scan in (one, two))
    assert borrowed.keys() == {"tongue"}  # The probe may have moved against the palate.
    assert vt.mean_sum_of_distances(own["tongue"].points, borrowed["tongue"].points) < 0.5
    assert track_project(corpus, workers=1) == (0, [])
    assert corpus.undo().name == "Track"
    assert_same(tongues(corpus), before)


def test_bad_files_are_named_and_the_rest_is_added(tmp_path, folders, capsys):
    ann, bob = folders
    (ann / "one_b.mp4").write_bytes(b"not a film")
    shutil.copy(bob / "one.csv", ann / "one_b.csv")
    (ann / "cut.mp4").write_bytes((ann / "one.mp4").read_bytes()[:600])
    vt.write_contours(bob / "one.csv", vt.Contours({9999: {"tongue": np.eye(2) * 50}}))
    for _ in range(2):
        assert add(tmp_path / "p.vocaltract", [*folders, tmp_path / "nobody"]) == 2
        lines = [x for x in capsys.readouterr().err.splitlines() if x.startswith("vocaltract: ")]
        named = {Path(line.split(": ")[1]).name for line in lines}
        assert named == {"one_b.mp4", "cut.mp4", "one.csv", "nobody"}
    with vt.Project(tmp_path / "p.vocaltract") as project:
        assert list(project.speakers()) == ["ann", "bob"]
        study = project.study("ann")
        assert sorted(scan.name for scan in study.scans.all()) == ["one", "two"]
        assert study.traced_frames(study.scans.named("one").view) == KEYS


def test_missing_and_changed_scans_are_named_and_the_rest_is_tracked(corpus, folders, capsys):
    with (folders[0] / "later/two.mp4").open("ab") as film:
        film.write(bytes(8))
    (folders[1] / "one.mp4").unlink()
    assert main(["study", "track", str(corpus.path), "--jobs", "1"]) == 2
    changed, missing = capsys.readouterr().err.splitlines()
    assert "two.mp4: has changed" in changed
    assert "one.mp4: is no longer there" in missing
    ann = corpus.study("ann")
    scan = ann.scans.named("one")
    assert len(ann.traced_frames(scan.view)) == scan.frames


@pytest.mark.parametrize("midpoints", [False, True])
def test_chosen_frames_are_tracked_as_in_a_whole_run(corpus, midpoints):
    study, selection = corpus.study("bob"), vt.Selection(("a",), midpoints=midpoints)
    scan = study.scans.named("one")
    spans = [(0.1, 0.15, "a"), (0.2, 0.4, "i"), (0.55, 0.75, "a"), (0.95, 1.05, "a")]
    study.tokens.set(scan.id, [Token("phones", *span) for span in spans])
    chosen = study.chosen_frames(scan, selection)
    vt.track_study(study, [scan], workers=1)
    whole = tongues(corpus)
    corpus.undo()
    assert vt.track_study(study, [scan], workers=1, selection=selection) == len(chosen)
    assert study.traced_frames(scan.view) == sorted({*chosen, *KEYS[1:]})
    assert vt.track_study(study, [scan], workers=1) == scan.frames - len(chosen)
    assert_same(tongues(corpus), whole)


def test_a_lost_process_is_replaced_and_a_task_that_always_ends_one_is_reported(tmp_path):
    def end_process(mark=None):
        if mark and mark.exists():
            return "second try"
        if mark:
            mark.touch()
        os._exit(1)

    tasks = [
        partial(abs, -1),
        partial(end_process, tmp_path / "tried"),
        end_process,
        partial(abs, 4),
    ]
    first, second, third, fourth = run_tasks(tasks, 2, None)
    assert (first, second, fourth) == (1, "second try", 4)
    assert "were stopped" in str(third)


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.025)
    pytest.fail("gave up waiting")


def start(stack, *words):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, words)]))
    stack.callback(process.kill)
    return process


def test_a_killed_command_resumes(corpus):
    track_project(corpus, workers=1)
    expected = tongues(corpus)
    corpus.undo()
    with ExitStack() as stack:
        command = start(stack, "napari_vocaltract", "study", "track", corpus.path, "--jobs", 1)
        wait_for(lambda: corpus.store.next_undo().name == "Track")
        command.kill()
    assert 0 < track_project(corpus, workers=1).frames < len(expected)
    assert_same(tongues(corpus), expected)


def test_a_cluster_that_loses_a_worker_gives_the_local_result(corpus, tmp_path):
    from distributed import Client

    contact, local = tmp_path / "scheduler.json", ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        start(stack, "dask", "scheduler", *local, "--port", 0, "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        options = (*local, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        workers = [start(stack, "dask", "worker", address, *options) for _ in range(2)]
        frames = track_project(corpus, workers=1).frames
        expected = tongues(corpus)
        corpus.undo()
        watcher = stack.enter_context(Client(address, set_as_default=False))
        watcher.wait_for_workers(2, 30)

        def kill_a_busy_worker(done, total):
            if workers[0].poll() is None:
                assert done < total
                assert all(watcher.processing().values())
                workers[0].kill()
                workers[0].wait()

        assert track_project(corpus, scheduler=address, progress=kill_a_busy_worker) == (frames, [])
        assert len(watcher.nthreads()) == 1
    assert_same(tongues(corpus), expected)
