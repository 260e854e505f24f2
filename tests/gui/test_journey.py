"""From a folder of scans to a film, with real mouse and key events in a real window."""

import av
import numpy as np
import pytest
from qtpy.QtWidgets import QFileDialog, QInputDialog

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.project.modelling import results
from tests.gui.user import CONTROL, RIGHT, SHIFT

PHONES = ["ax", "ah", "eh", "ih"]
CURVES = ["upper_lip", "lower_lip", "hard_palate", "tongue", "pharynx_wall"]


@pytest.fixture
def answer(monkeypatch):
    """Answer the system's dialogs, which are not ours to drive."""

    def answer(dialog, *values):
        owner = QInputDialog if hasattr(QInputDialog, dialog) else QFileDialog
        monkeypatch.setattr(owner, dialog, lambda *_, **__: values)

    return answer


def trace_by_hand(user, truth):
    editor, rng = user.panel.trace.editor, np.random.default_rng(0)
    for name in CURVES:
        user.choose_structure(name)
        clicks = vt.resample(truth[name], 12 if name == "tongue" else 7)
        clicks[1:-1] += rng.normal(0, 1, clicks[1:-1].shape)
        for click in clicks:
            user.click(click)
        assert (editor.tracings[name].state, len(editor.tracings[name])) == ("draft", len(clicks))
        user.key("Return")
        assert vt.mean_sum_of_distances(editor.tracings[name].points, truth[name]) < 0.8
    user.choose_structure("upper_incisor")
    for name in ("upper_incisor", "lower_incisor"):
        user.drag(truth[name][5], truth[name][[0, -1]].mean(axis=0))
        assert vt.mean_sum_of_distances(editor.tracings[name].points, truth[name]) < 0.5
    user.choose_structure("nasion")
    for name in ("nasion", "sella", "basion", "UL", "LL", "LI", "T1", "T2", "T3"):
        user.click(truth[name][0])
        assert editor.tracings[name].points == pytest.approx(truth[name], abs=1.5)


def tweak_the_tongue(user):
    editor, canvas = user.panel.trace.editor, user.panel.canvas
    user.choose_structure("tongue")
    snapped, drawn = editor.tracings["tongue"], canvas.curves.layer.data.copy()
    index = len(snapped) - 3
    target = snapped.points[index] + [4, 0]

    def follows_live():
        assert not np.allclose(canvas.curves.layer.data, drawn)
        assert editor.tracings["tongue"] == snapped

    user.drag(snapped.points[index], target, midway=follows_live)
    user.key("Return")
    bent = editor.tracings["tongue"]
    assert bent.points[bent.pinned] == pytest.approx(target[None], abs=0.5)
    user.hover(target)
    user.key("P")
    assert not editor.tracings["tongue"].pinned.any()
    user.click(target, RIGHT)
    assert len(editor.tracings["tongue"]) == len(bent) - 1
    for _ in range(4):
        user.key("Z", CONTROL)
    assert editor.tracings["tongue"] == snapped
    user.drag(editor.tracings["T2"].points[0], editor.tracings["T2"].points[0] + [3, -6])
    assert distances_to_curve(snapped.points, editor.tracings["T2"].points) < 1e-6
    user.key("Z", CONTROL)


def test_the_whole_chain(new_user, answer, samples, study, tmp_path):
    user = new_user()
    panel, workspace, editor = user.panel, user.panel.workspace, user.panel.trace.editor
    truth = {n: t.points for n, t in study.tracings(study.scans.named("ax").site()).items()}

    # Scans.
    answer("getOpenFileNames", [str(samples / f"mri/{phone}.nii.gz") for phone in PHONES], "")
    user.press("Open files…")
    assert sorted(scan.label for scan in workspace.scans) == sorted(PHONES)
    assert user.viewer.canvas.overlays.scale_bar.visible
    user.row(panel.scans.table, "ax")
    midline = panel.canvas.scan.layer.data.copy()
    user.type_into(panel.scans.slice["offset_mm"], "8")
    assert not np.allclose(panel.canvas.scan.layer.data, midline)
    user.key("Z", CONTROL)
    assert np.array_equal(panel.canvas.scan.layer.data, midline)

    # Trace and label.
    user.tab(panel.trace)
    panel.canvas.look_at(np.vstack(list(truth.values())), 0.05)
    trace_by_hand(user, truth)
    tweak_the_tongue(user)
    user.key("F")
    assert panel.canvas.field.layer.visible
    user.key("F")
    for phone in PHONES[1:]:
        user.pick(panel.header.scan, phone)
        user.key("S")
        user.key("A")
        assert len(editor.tracings) == 16
    user.key("PageUp")
    user.key("Z", CONTROL)
    assert workspace.scan.name == "ih"
    user.key("Z", CONTROL | SHIFT)

    # Align.
    user.tab(panel.align)
    user.pick(panel.align.reference, "ax")
    after = panel.canvas.ghosts.layer.data.copy()
    user.key("B")
    assert not np.allclose(panel.canvas.ghosts.layer.data, after)
    wall = next(
        r for r in results.stored_alignment(workspace.study).residuals if "wall" in r.structure
    )
    assert wall.left_out < wall.before / 2

    # Model.
    user.tab(panel.model)
    user.press("Build model")
    mean = panel.canvas.curves.layer.data.copy()
    user.press(panel.model.sliders[0])
    assert not np.allclose(panel.canvas.curves.layer.data, mean)

    # Animate.
    user.tab(panel.animate)
    answer("getOpenFileNames", [str(samples / "ema/green_tea.csv")], "")
    user.press("Load…")
    user.key("H")
    user.drag(truth["T2"][0], truth["T2"][0] + [0, -4])
    user.drag(truth["UL"][0], truth["UL"][0] + [0, -2], SHIFT)
    *shift, degrees = (box.value() for box in panel.animate.placing.nudges)
    assert shift == pytest.approx([0, 5], abs=0.6)
    assert 1 < degrees < 6
    user.key("K")
    user.wait_until(lambda: panel.timeline.index > 20)
    user.key("K")
    assert panel.canvas.painting.layer.visible
    user.tab(panel.export)
    for button, name in (("Film…", "film.mp4"), ("Animated contours…", "moving.csv")):
        answer("getSaveFileName", str(tmp_path / name), "")
        user.press(button)
    with av.open(tmp_path / "film.mp4") as film:
        assert film.streams.video[0].frames > 100
    assert "tongue" in vt.read_contours(tmp_path / "moving.csv").shapes[300]

    # Reopen.
    path, weights = workspace.project.path, panel.animate.scene.animation.weights
    user.close()
    again = new_user()
    again.viewer.open(path, plugin="napari-vocaltract")
    again.wait_until(lambda: again.panel.workspace.project)
    again.tab(again.panel.animate)
    assert np.array_equal(again.panel.animate.scene.animation.weights, weights)
    assert all(step.is_done() for step in (again.panel.trace, again.panel.align, again.panel.model))


def test_a_video_asks_for_its_scale(user, answer, samples):
    panel = user.panel
    panel.open([samples / "ultrasound/ask_tom.mp4"])
    assert not user.viewer.canvas.overlays.scale_bar.visible
    user.tab(panel.trace)
    assert "Set the scale, facing and modality" in panel.advice.text()
    user.tab(panel.scans)
    user.press("Measure…")
    answer("getDouble", 90.0, True)
    user.click((60, 100))
    user.click((260, 100))
    assert panel.workspace.scan.mm_per_pixel == pytest.approx(0.45, rel=0.01)
    user.pick(panel.scans.facing, "Lips right")
    user.pick(panel.scans.modality, "Ultrasound")
    user.type_into(panel.scans.scale, "0.45")
    user.key("Right")
    assert (panel.workspace.frame, panel.workspace.scan.calibration()) == (
        1,
        vt.Calibration(0.45, "right"),
    )
    assert np.array_equal(
        panel.canvas.scan.layer.data, panel.workspace.pictures(panel.workspace.scan).frame(1)
    )
