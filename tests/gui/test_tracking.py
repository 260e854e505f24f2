"""Tracking and reviewing a film in a real window."""

import numpy as np

import napari_vocaltract as vt
from tests.gui.user import CONTROL


def test_trace_a_few_frames_track_the_rest_and_correct_the_worst(user, samples):
    panel, workspace, page = user.panel, user.panel.workspace, user.panel.track
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    panel.open([samples / "ultrasound/ask_tom.mp4"])
    study = workspace.study
    study.scans.calibrate(workspace.scan, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    user.tab(page)
    for _ in range(3):
        user.key("G")
        nearest = min(truth, key=lambda frame: abs(frame - workspace.frame))
        for click in vt.resample(truth[nearest]["tongue"], 7):
            user.click(click)
        user.key("Return")
    assert page.quality.by_hand.sum() == 3

    user.key("R")
    user.wait_until(lambda: page.background is None)
    assert np.isnan(page.quality.error_mm).sum() == 3
    assert panel.timeline.strip.isVisible()
    user.key("D")
    assert panel.canvas.whiskers.layer.visible
    worst, handle = workspace.frame, page.editor.tracings["tongue"].points[5]
    user.drag(handle, handle + np.array([0, 6]))
    corrected = page.editor.tracings["tongue"]
    user.key("D")
    assert page.background is not None
    user.wait_until(lambda: page.background is None)
    assert workspace.frame != worst
    assert study.tracings(workspace.scan.site(worst))["tongue"] == corrected

    user.key("Delete")
    user.key("R")
    assert page.editor.tracings["tongue"].state == "rejected"
    user.press("From session")
    assert panel.canvas.palate.layer.visible
    for _ in range(5):
        user.key("Z", CONTROL)
    assert len(study.traced_frames(workspace.scan.view)) == 3
    assert np.isnan(page.quality.error_mm).all()
