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
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import napari_vocaltract as vt

SCANS = ["ax", "iy"]


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.project = vt.Project.create(Path(self.folder.name, "p.vocaltract"))
        self.states, self.now = [{}], 0

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    @property
    def study(self):
        return self.project.study()

    def record(self, state):
        if state != self.states[self.now]:
            self.states[self.now + 1 :], self.now = [state], self.now + 1

    @rule(scan=st.sampled_from(SCANS))
    def add_or_remove_scan(self, scan):
        state = dict(self.states[self.now])
        if state.pop(scan, None) is None:
            self.study.scans.add([vt.sample_folder() / "mri" / f"{scan}.nii.gz"])
            state[scan] = {}
        else:
            self.study.scans.remove([self.study.scans.named(scan)])
        self.record(state)

    @rule(
        scan=st.sampled_from(SCANS), name=st.sampled_from(["tongue", "velum"]), x=st.integers(0, 3)
    )
    def trace_or_clear(self, scan, name, x):
        state = self.states[self.now]
        if scan in state:
            tracing = vt.Tracing.through([(x, 0), (9, 9)], pinned=[True, False]) if x else None
            self.study.set_tracings(self.study.scans.named(scan).site(), {name: tracing})
            now = {n: t for n, t in (state[scan] | {name: tracing}).items() if t is not None}
            self.record(state | {scan: now})

    @rule()
    def undo(self):
        assert (self.project.undo() is not None) == (self.now > 0)
        self.now = max(self.now - 1, 0)

    @rule()
    def redo(self):
        self.project.redo()
        self.now = min(self.now + 1, len(self.states) - 1)

    @rule()
    def reopen(self):
        self.project.close()
        self.project = vt.Project(self.project.path)

    @invariant()
    def matches(self):
        held = {scan.name: self.study.tracings(scan.site()) for scan in self.study.scans.all()}
        assert held == self.states[self.now]


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=15, stateful_step_count=30)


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
