import numpy as np
import pytest
import soundfile

import napari_vocaltract as vt


@pytest.fixture
def film(user, samples):
    """An ultrasound film with a few traced frames, on the Animate page."""
    panel = user.panel
    panel.open([samples / "ultrasound/ask_tom.mp4"])
    study, scan = panel.workspace.study, panel.workspace.scan
    study.scans.calibrate(scan, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    for frame in (24, 60, 100, 160):
        vt.trace(study, scan.site(frame), "tongue", vt.resample(truth[frame]["tongue"], 8))
    user.tab(panel.animate)


def painted(user):
    return user.panel.canvas.painting.layer.data.copy()


def colourfulness(picture):
    return np.ptp(picture, axis=2).mean()


def test_an_untraced_frame_is_grey_and_a_target_is_held(user, film):
    animate = user.panel.animate
    assert animate.scene.animation.model.generic
    lost = painted(user)
    user.panel.timeline.slider.setValue(60)
    assert colourfulness(lost) < colourfulness(painted(user)) / 2
    user.key("G")
    user.panel.timeline.slider.setValue(100)
    held = animate.display.look.target["tongue"]
    assert held == pytest.approx(animate.scene.animation.shape(60)["tongue"])


def test_live_frames_are_drawn_until_the_page_is_left(user, film):
    lost = painted(user)
    user.key("L")
    user.wait_until(lambda: colourfulness(painted(user)) > 2 * colourfulness(lost))
    user.tab(user.panel.trace)
    assert not user.panel.animate.live.running


def test_the_probe_is_placed_by_hand_and_that_is_undone(user, film):
    animate = user.panel.animate
    automatic = animate.scene.placement
    user.key("H")
    user.type_into(animate.placing.nudges[1], "3")
    assert animate.scene.placement.y == pytest.approx(automatic.y + 3)
    user.panel.workspace.undo()
    assert animate.scene.placement == automatic


def test_the_sound_plays_in_step_and_play_ends_without_a_loop(user, samples, tmp_path):
    (tmp_path / "a.csv").write_bytes((samples / "ema/ask_tom.csv").read_bytes())
    soundfile.write(tmp_path / "a.wav", np.zeros(52_000), 16_000)
    user.panel.open([tmp_path / "a.csv"])
    timeline = user.panel.timeline
    timeline.slider.setValue(500)
    user.press(timeline.loop)
    user.key("K")
    user.wait_until(lambda: (timeline.player.seconds or 0) >= 2.5)
    user.wait_until(lambda: not timeline.playing)
    assert (timeline.index, timeline.player.seconds) == (635, None)


def test_a_phones_scatter_lies_by_its_points(user, project):
    panel = user.panel
    panel.open([project.path])
    panel.workspace.go_to(panel.workspace.study.scans.named("s"))
    user.press(panel.trace.coil_points.shown)
    tip = panel.canvas.to_world(panel.trace.editor.tracings["T1"].points)
    assert np.linalg.norm(panel.canvas.scatter.layer.data - tip, axis=1).min() < 3


def test_a_model_without_coil_points_offers_to_propose_them(user, project):
    study = project.study()
    with project.store.editing("Clear"):
        for scan in study.scans.all():
            study.set_tracings(scan.site(), dict.fromkeys(("UL", "LL", "LI", "T1", "T2", "T3")))
    vt.fit_study(study)
    user.panel.open([project.path])
    user.tab(user.panel.animate)
    assert "Propose" in user.panel.advice.text()
    user.press("Propose coil points")
    assert "T2" in user.panel.animate.scene.animation.observed
