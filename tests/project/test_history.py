"""Edits, undo, redo and reopening, against a plain list of states."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import napari_vocaltract as vt
from napari_vocaltract.io.labels import Token
from napari_vocaltract.project import history
from napari_vocaltract.project.modelling import driving, results
from napari_vocaltract.project.sites import Site

SCANS = st.sampled_from(["ax", "iy"])
CURVES = st.sampled_from(["tongue", "velum"])
NUMBERS = st.integers(1, 3)
COILS = "ask_tom"
MODEL = results.StudyModel(None, Site(1, 0), vt.Calibration(1.0, "left"), [], True, [])


def curve(x, **facts):
    return vt.Tracing.through([(x, 0), (9, 9)], pinned=[True, False], **facts)


def facts_of(project):
    """All that a project holds, as the reference has it: a flat dict, by owner and property."""
    study = project.study()
    facts = {("speaker", "name"): next(iter(project.speakers()))}
    facts["speaker", "notes"] = project.metadata("speaker", study.speaker)
    facts["filter", "components"] = driving.filter_settings(study).components
    facts |= {("set", name): True for name in project.tracing_sets()}
    facts |= {("structure", name): True for name in study.structures() if name.startswith("own")}
    for entry in study.entries():
        facts[entry.name, "offset"] = study.tokens.offset(entry.id)
        facts[entry.name, "tier"] = [t for t in study.tokens.of(entry.id) if t.tier == "own"]
    for scan in study.scans.all():
        facts[scan.name, "label"] = scan.label
        facts[scan.name, "origin"] = study.scans.probe_origin(scan)
        facts[scan.name, "scale"] = scan.mm_per_pixel
        for tracing_set in project.tracing_sets():
            tracings = project.study(None, tracing_set).tracings(scan.site())
            facts |= {(scan.name, tracing_set, name): t for name, t in tracings.items()}
    for entry in study.recordings.all():
        facts[COILS, "present"] = True
        facts[COILS, "distances"] = study.recordings.coil_distances(entry)
        facts[COILS, "placement"] = driving.stored_placement(study, entry, MODEL)
        facts[COILS, "estimated"] = study.recordings.has_estimated_palate(entry)
    return {key: value for key, value in facts.items() if value}


class History(RuleBasedStateMachine):
    """The project is open twice, and the two take turns."""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.project = vt.Project.create(Path(self.folder.name, "p.vocaltract"))
        self.other = vt.Project(self.project.path)
        self.states, self.now = [{("speaker", "name"): "Speaker 1", ("set", "First pass"): True}], 0

    def teardown(self):
        self.project.close()
        self.other.close()
        self.folder.cleanup()

    @property
    def study(self):
        return self.project.study()

    @property
    def state(self):
        return self.states[self.now]

    def has(self, name):
        return any(key[0] == name for key in self.state)

    def record(self, changes, without=None):
        state = {k: v for k, v in (self.state | changes).items() if v and k[0] != without}
        self.states[self.now + 1 :], self.now = [state], self.now + 1

    def scan(self, name):
        if not self.has(name):
            (scan,) = self.study.scans.add([vt.sample_folder() / "mri" / f"{name}.nii.gz"])
            self.record({(name, "label"): name, (name, "scale"): scan.mm_per_pixel})
        return self.study.scans.named(name)

    def recording(self):
        if not self.has(COILS):
            self.study.recordings.add([vt.sample_folder() / "ema" / f"{COILS}.csv"])
            self.record({(COILS, "present"): True})
        return self.study.recordings.named(COILS)

    @rule(name=SCANS)
    def remove_scan(self, name):
        self.study.scans.remove([self.scan(name)])
        self.record({}, without=name)

    @precondition(lambda self: self.has(COILS))
    @rule()
    def remove_recording(self):
        self.study.recordings.remove(self.recording())
        self.record({}, without=COILS)

    @rule(
        scan=SCANS,
        name=CURVES,
        tracing=st.none()
        | st.builds(
            curve,
            NUMBERS,
            state=st.sampled_from(["draft", "traced", "not visible", "rejected"]),
            origin=st.sampled_from(["hand", "tracked", "imported"]),
        ),
        data=st.data(),
    )
    def trace_or_clear(self, scan, name, tracing, data):
        site = self.scan(scan).site()
        chosen = data.draw(st.sampled_from(list(self.project.tracing_sets())))
        self.project.study(None, chosen).set_tracings(site, {name: tracing})
        if tracing != self.state.get(key := (scan, chosen, name)):
            self.record({key: tracing})

    @rule(name=SCANS, x=NUMBERS)
    def describe_scan(self, name, x):
        scan = self.scan(name)
        self.study.scans.set_label(scan, "ə" * x)
        self.record({(name, "label"): "ə" * x})
        self.study.scans.calibrate(scan, mm_per_pixel=x)
        self.record({(name, "scale"): x})
        self.study.scans.set_probe_origin(scan, (x, 1))
        self.record({(name, "origin"): (x, 1)})

    @rule(name=SCANS | st.just(COILS), x=NUMBERS)
    def label_and_nudge(self, name, x):
        entry = self.recording() if name == COILS else self.scan(name)
        self.study.tokens.set(entry.id, tokens := [Token("own", t, t + 1, "a") for t in range(x)])
        self.record({(name, "tier"): tokens})
        self.study.set_offset(entry, x)
        self.record({(name, "offset"): x})

    @rule(x=NUMBERS)
    def describe_and_place_coils(self, x):
        entry = self.recording()
        self.study.recordings.set_coil_distances(entry, [x, 30, 50])
        self.record({(COILS, "distances"): [x, 30, 50]})
        driving.place_recording(self.study, entry, MODEL, vt.Rigid(x, 0, 0))
        self.record({(COILS, "placement"): vt.Rigid(x, 0, 0)})
        self.study.recordings.set_palate(entry, np.eye(2), estimated=x > 1)
        self.record({(COILS, "estimated"): x > 1})

    @rule(x=NUMBERS)
    def change_speaker_and_filter_together(self, x):
        name = self.state["speaker", "name"] + "é"
        with self.project.store.editing("Several"):
            self.project.rename_speaker(1, name)
            self.project.set_metadata("speaker", 1, {"age": x})
            driving.change_filter(self.study, components=x)
        self.record(
            {
                ("speaker", "name"): name,
                ("speaker", "notes"): {"age": x},
                ("filter", "components"): x,
            }
        )

    @rule(kind=st.sampled_from(["set", "structure"]), name=st.sampled_from(["own_a", "own_b"]))
    def add_name(self, kind, name):
        add = self.project.add_tracing_set if kind == "set" else self.study.add_structure
        if (kind, name) in self.state:
            with pytest.raises(vt.VocalTractError):
                add(name)
        else:
            add(name)
            self.record({(kind, name): True})

    @rule(name=SCANS)
    def fail_half_way(self, name):
        changes = {"tongue": curve(5), "T1": curve(5)}
        with pytest.raises(vt.VocalTractError):
            self.study.set_tracings(self.scan(name).site(), changes)

    @rule(steps=st.integers(1, 6))
    def undo(self, steps):
        for _ in range(steps):
            assert (self.project.undo() is not None) == (self.now > 0)
            self.now = max(self.now - 1, 0)

    @rule(steps=st.integers(1, 6))
    def redo(self, steps):
        for _ in range(steps):
            assert (self.project.redo() is not None) == (self.now < len(self.states) - 1)
            self.now = min(self.now + 1, len(self.states) - 1)

    @rule(closing_it=st.booleans())
    def reopen_or_take_turns(self, closing_it):
        if closing_it:
            self.project.close()
            self.project = vt.Project(self.project.path)
        self.project, self.other = self.other, self.project

    @invariant()
    def matches(self):
        assert facts_of(self.other) == self.state


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=12, stateful_step_count=25)


def test_tracking_again_keeps_a_bounded_history_and_every_edit_by_hand(study, monkeypatch):
    def track(x):
        with study.store.editing("Track", resuming=0):
            for site in sites:
                study.set_tracings(site, {"tongue": curve(x, origin="tracked")})

    def tongues():
        return [study.tracings(site).get("tongue") for site in sites]

    monkeypatch.setattr(history, "MOST_REPLACED", 8)
    sites = [scan.site() for scan in study.scans.all()[:4]]
    for site in sites:
        study.set_tracings(site, {"tongue": None})
    track(1)
    study.set_tracings(sites[0], {"velum": curve(7)}, "By hand")
    for x in range(2, 9):
        track(x)
    query = "SELECT COUNT(*) FROM other_tracing WHERE origin = 'tracked'"
    assert study.store.rows(query)[0][0] == 8
    for x in (7, 6, *[None] * 5):
        study.store.undo()
        assert tongues() == [x and curve(x, origin="tracked")] * 4
    assert study.tracings(sites[0])["velum"] == curve(7)
    assert study.store.undo().name == "By hand"
    while study.store.redo():
        pass
    assert tongues() == [curve(8, origin="tracked")] * 4


def add_long_run(project, site):
    with project.store.editing("Track", resuming=0):
        project.store.many(
            """INSERT INTO tracing (view, tracing_set, frame, structure, points, state, origin)
            VALUES (?, 1, ?, 'tongue', x'', 'traced', 'tracked')""",
            [(site.view, frame) for frame in range(1, 10_000)],
        )


def test_editing_and_undo_do_no_more_work_after_a_long_run(project, study):
    def steps_of_sqlite():
        steps = []
        project.store._connection.set_progress_handler(lambda: steps.append(1), 10)
        study.set_tracings(site, {"velum": curve(1)})
        project.undo()
        project.store._connection.set_progress_handler(None, 0)
        return len(steps)

    site = study.scans.named("aa").site()
    steps_of_sqlite()
    before = steps_of_sqlite()
    add_long_run(project, site)
    assert steps_of_sqlite() < 1.5 * before


def test_a_large_undone_step_is_swept_away_over_the_next_edits(project, study):
    def kept():
        return project.store.rows("SELECT COUNT(*) FROM other_tracing WHERE frame > 0")[0][0]

    site = study.scans.named("aa").site()
    add_long_run(project, site)
    project.undo()
    assert (kept(), study.traced_frames(site.view)) == (9999, [])
    project.redo()
    assert len(study.traced_frames(site.view)) == 9999
    project.undo()
    study.set_tracings(site, {"velum": curve(1)})
    assert project.redo() is None
    assert kept() > 9000
    for x in range(2, 22):
        study.set_tracings(site, {"velum": curve(x)})
    assert kept() == 0
    assert len([*iter(project.undo, None)]) == 21


def test_a_killed_process_keeps_finished_edits_and_no_part_of_the_next(project):
    script = """if True:
        import os, sys, napari_vocaltract as vt
        study = vt.Project(sys.argv[1]).study()
        site = study.scans.named("aa").site()
        vt.trace(study, site, "sella", [5, 6])
        with study.store.editing("Unfinished"):
            study.scans.remove(study.scans.all())
            os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script, project.path], check=False).returncode == 9
    study = project.study()
    assert len(study.scans.all()) == 28
    assert study.tracings(study.scans.named("aa").site())["sella"].points.tolist() == [[5, 6]]


def test_a_failed_edit_changes_nothing(project, study):
    before = project.path.read_bytes()
    changes = {"tongue": vt.Tracing.through(np.eye(2)), "T1": vt.Tracing.through(np.eye(2))}
    with pytest.raises(vt.VocalTractError, match="T1 needs exactly one point"):
        study.set_tracings(study.scans.named("aa").site(), changes)
    assert project.path.read_bytes() == before


def test_a_newer_project_is_refused_untouched(project):
    with closing(sqlite3.connect(project.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = project.path.read_bytes()
    with pytest.raises(vt.FileError, match="newer"):
        vt.Project(project.path)
    assert project.path.read_bytes() == before


def test_a_truncated_project_is_refused(project, tmp_path):
    (tmp_path / "cut").write_bytes(project.path.read_bytes()[:150_000])
    with pytest.raises(vt.FileError, match="cut: is damaged"):
        vt.Project(tmp_path / "cut")
