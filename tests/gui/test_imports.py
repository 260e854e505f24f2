"""Dropping other programs' files on the window."""

import numpy as np
import pytest
from qtpy.QtTest import QTest

import napari_vocaltract as vt
from tests.gui.user import LEFT, PLAIN
from tests.io.recordings import writers as ema


def test_contours_land_after_a_preview_that_can_correct_them(user, samples, tmp_path):
    workspace = user.panel.workspace
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    small = {
        frame: {"tongue": vt.resample(shape["tongue"], 20) / 2} for frame, shape in truth.items()
    }
    vt.write_contours(tmp_path / "small.con", vt.Contours(small))
    user.drop(samples / "ultrasound/ask_tom.mp4")
    user.wait_until(lambda: workspace.scans)

    user.when_asked(lambda preview: preview.reject())
    user.panel.open([tmp_path / "small.con"])
    assert not workspace.study.pictures_where()

    def correct(preview):
        assert preview.scale.value() == pytest.approx(2)
        user.type_into(preview.shift[0], "3")
        user.press(preview.ok)

    user.when_asked(correct)
    user.drop(tmp_path / "small.con")
    user.wait_until(workspace.study.pictures_where)
    landed = workspace.study.tracings(workspace.scan.site(40))["tongue"].points
    # Scaling is about the picture's corner, half a pixel from the first pixel's centre.
    assert landed[:, 0] == pytest.approx(2 * small[40]["tongue"][:, 0] + 3.5, abs=0.05)


def test_coils_are_confirmed_once_a_session_and_play_without_a_model(user, tmp_path):
    panel = user.panel
    for name in ("first", "second"):
        ema.ag501(tmp_path / f"{name}.pos", ema.speech())

    def rename(preview):
        assert (preview.front.value, preview.up.value, preview.unit.value) == ("+x", "+z", 1)
        cell = preview.table.visualItemRect(preview.table.item(2, 1)).center()
        QTest.mouseClick(preview.table.viewport(), LEFT, PLAIN, cell)
        editor = preview.focusWidget()
        editor.selectAll()
        QTest.keyClicks(editor, "cheek")
        user.key("Tab")
        user.press(preview.ok)

    user.when_asked(rename)
    panel.open([tmp_path / "first.pos"])
    panel.open([tmp_path / "second.pos"])
    entry, recordings = panel.animate.drivers.entry, panel.workspace.study.recordings
    assert (panel.step, entry.name) == (panel.animate, "second")
    assert "cheek" in recordings.open(entry).coils
    user.wait()
    start = panel.canvas.coils.layer.data.copy()
    user.key("Right")
    assert not np.allclose(panel.canvas.coils.layer.data, start)

    def turn_round(preview):
        user.pick(preview.front, "-x")
        user.press(preview.ok)

    user.when_asked(turn_round)
    user.press("Coils…")
    assert recordings.open(recordings.named("first")).coils["UL"][:, 0].mean() < -5


def test_a_file_with_no_times_asks_for_its_rate(user, tmp_path):
    ema.carstens_text(tmp_path / "export.txt", ema.speech())

    def give_rate(dialog):
        dialog.setDoubleValue(250)
        dialog.accept()
        user.when_asked(lambda preview: user.press(preview.ok))

    user.when_asked(give_rate)
    user.panel.open([tmp_path / "export.txt"])
    recordings = user.panel.workspace.study.recordings
    assert recordings.open(recordings.named("export")).rate == pytest.approx(250)
