"""What a user can do to the window, and lose nothing."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from qtpy.QtWidgets import QFileDialog

import napari_vocaltract as vt

CLOSE_WHILE_TRACKING = """if True:
    import sys, napari
    from qtpy.QtCore import QTimer
    from napari_vocaltract.gui.plugin import open_panel
    viewer = napari.Viewer()
    panel = open_panel(viewer)
    panel.open([sys.argv[1]])
    panel.show_step(panel.track)
    panel.track.all_scans.setChecked(True)
    panel.track.start.click()
    def close():
        run = panel.track.background
        viewer.close()
        assert run.finished
    panel.workspace.changed.connect(lambda: QTimer.singleShot(0, close), max_args=0)
    napari.run()"""


@pytest.mark.usefixtures("qapp")
def test_closing_during_a_run_keeps_what_is_done(samples, tmp_path):
    films = [tmp_path / f"take{n}.mp4" for n in range(5)]
    for film in films:
        film.write_bytes((samples / "ultrasound/ask_tom.mp4").read_bytes())
    with vt.Project.create(tmp_path / "p") as project:
        study = project.study()
        scans = study.scans.add(films)
        study.scans.calibrate(*scans, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
        vt.trace(
            study, study.scans.all()[0].site(24), "tongue", vt.resample(truth[24]["tongue"], 8)
        )
    ended = subprocess.run(
        [sys.executable, "-c", CLOSE_WHILE_TRACKING, tmp_path / "p"],
        capture_output=True,
        timeout=90,
    )
    assert (ended.returncode, b"Traceback" in ended.stderr) == (0, False), ended.stderr.decode()
    with vt.Project(tmp_path / "p") as project:
        assert 190 <= len(project.study().pictures_where()) < 5 * 190


def test_reordered_hidden_and_renamed_layers_still_edit_the_project(user, project):
    panel = user.panel
    panel.open([project.path])
    panel.workspace.go_to(panel.workspace.study.scans.named("iy"))
    user.wait()
    user.viewer.layers.reverse()
    panel.canvas.curves.layer.name, panel.canvas.handles.layer.visible = "Mine", False
    user.viewer.layers.selection.active = panel.canvas.points.layer
    start = panel.trace.editor.tracings["tongue"].points[8]
    user.drag(start, np.add(start, [0, 4]))
    stored = project.study().tracings(panel.workspace.site)["tongue"]
    assert stored.points[stored.pinned][0] == pytest.approx(np.add(start, [0, 4]), abs=0.6)


def test_moved_files_are_offered_for_locating(user, samples, tmp_path, monkeypatch):
    (old := tmp_path / "old").mkdir()
    files = [shutil.copy(samples / name, old) for name in ("mri/aa.nii.gz", "ema/ask_tom.csv")]
    with vt.Project.create(tmp_path / "p") as project:
        vt.add_files(project.study(), files)
    old.rename(tmp_path / "neu, größer")
    user.panel.open([tmp_path / "p"])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user.press("2 files moved or missing: Locate…")
    assert user.panel.canvas.has_picture
    assert not user.panel.header.locate.isVisible()


def test_the_window_follows_what_a_command_does(user, project):
    user.panel.open([project.path])
    vt.trace(project.study(), user.panel.workspace.site, "sella", [(100, 90)])
    user.wait_until(lambda: "sella" in user.panel.trace.editor.tracings)
