"""A child's ultrasound and a TextGrid, to a table for R."""

import shutil

import numpy as np
import polars as pl
import pytest
import soundfile
from qtpy.QtCore import QPoint
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog
from superqt import QCollapsible

import napari_vocaltract as vt
from tests.gui.user import LEFT, PLAIN, SHIFT


@pytest.fixture
def film(user, samples, tmp_path):
    """The sample film with sound and labels beside it, described and with four frames traced."""
    shutil.copy(samples / "ultrasound/ask_tom.mp4", tmp_path)
    shutil.copy(samples / "ema/ask_tom.TextGrid", tmp_path)
    soundfile.write(tmp_path / "ask_tom.wav", np.sin(np.arange(51_000) / 3) / 2, 16_000)
    panel = user.panel
    user.drop(tmp_path / "ask_tom.mp4")
    user.wait_until(lambda: panel.workspace.scan)
    study, scan = panel.workspace.study, panel.workspace.scan
    study.scans.calibrate(scan, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    for frame in (24, 60, 100, 160):
        vt.trace(study, scan.site(frame), "tongue", vt.resample(truth[frame]["tongue"], 8))
    return truth


@pytest.fixture
def save(user, tmp_path, monkeypatch):
    def press(button, name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        user.press(button)
        assert user.panel.message.text().startswith("Wrote"), user.panel.message.text()
        return tmp_path / name

    return press


def choose_labels(user, text):
    details = user.panel.timeline.details
    user.write_in(details.labels, text)
    return details


def test_the_whole_study(user, film, save):
    panel = user.panel
    user.tab(panel.track)
    user.key("R")
    user.wait_until(lambda: panel.track.background is None)
    user.press("From session")
    user.tab(panel.measure)
    user.row(panel.measure.table, "Tongue body constriction degree")
    details = choose_labels(user, "k t")
    assert np.isfinite(details.content.trace.values).mean() > 0.9
    user.press(details.only)

    table = pl.read_csv(save("Table for R…", "tidy.csv"))
    assert set(table["label"]) == {"k", "t"}
    assert table["token"].n_unique() == 5
    assert "Missing: k" in panel.message.text()
    assert set(pl.read_csv(save("Measures…", "measures.csv"))["label"]) == {"k", "t"}
    assert len(pl.read_csv(save("Gestures…", "gestures.csv"))) == 5
    assert "body" in {token.label for token in vt.read_labels(save("Contacts…", "c.TextGrid"))}
    for button in ("Mean contours…", "Contact sheet…", "Against time…"):
        assert save(button, "figure.pdf").read_bytes().startswith(b"%PDF")


def test_the_fan_and_the_contact_sheet_take_their_options(user, film, save):
    outputs = user.panel.measure.outputs
    user.tab(user.panel.measure)
    outputs.findChild(QCollapsible).expand(animate=False)
    user.write_in(outputs.angles, "60,5 120")
    angles = pl.read_csv(save("Table for R…", "tidy.csv"))["angle"]
    assert (angles.min(), angles.max()) == (60.5, 120)
    user.type_into(outputs.sheet_page, "2")
    with pytest.raises(AssertionError, match="has 1 page"):
        save("Contact sheet…", "sheet.png")


def test_the_timeline_shares_its_cursor_and_jumps_between_tokens(user, film):
    workspace, view = user.panel.workspace, user.panel.timeline.details.view
    QTest.mouseClick(view, LEFT, PLAIN, QPoint(int(view.axis.x(2.0)), 5))
    assert workspace.frame == 120
    details = choose_labels(user, "k")
    ks = [token for token in details.content.tokens if token.label == "k"]
    for token in ks[::-1]:
        user.key("J", SHIFT)
        assert view.selection == (token.start, token.stop)
        assert workspace.frame == round(30 * (token.start + token.stop))
    user.key("W")
    assert view.shown == pytest.approx(view.selection)

    user.press(details.midpoints)
    user.key("Right")
    assert workspace.frame == round(30 * (ks[1].start + ks[1].stop))
    user.type_into(details.offset, "-100")
    assert user.panel.timeline.caption.text() != "look · k"
    user.key("Right")
    assert user.panel.timeline.caption.text() == "look · k"


def test_tracking_keeps_to_the_chosen_labels(user, film):
    panel = user.panel
    user.tab(panel.track)
    panel.workspace.go_to(panel.workspace.scan, 24)
    before = panel.workspace.study.store.next_undo()
    user.press(choose_labels(user, "uw").only)
    assert panel.workspace.study.store.next_undo() == before  # That Enter did not snap.
    user.key("R")
    user.wait_until(lambda: panel.track.background is None)
    study, scan = panel.workspace.study, panel.workspace.scan
    wanted = study.chosen_frames(scan, vt.Selection(("uw",)))
    assert set(study.traced_frames(scan.view)) == {24, 60, 100, 160, *wanted}
    user.press(panel.header.only)
    assert not panel.workspace.selection.restricts
    assert not panel.timeline.details.only.isChecked()


def test_a_blind_retrace_gives_a_sentence_for_the_methods(user, film):
    panel = user.panel
    user.tab(panel.measure)
    user.press("Agreement")
    user.wait(400)
    user.type_into(panel.measure.agreement.count, "2")
    user.press("Retrace blind")
    for _ in range(2):
        assert (panel.step, panel.trace.editor.tracings) == (panel.trace, {})
        for place in vt.resample(film[panel.workspace.frame]["tongue"], 6):
            user.click(place)
        user.key("Return")
        user.key("E")
    user.tab(panel.measure)
    user.press("Compare")
    assert "mean sum of distances" in panel.measure.agreement.result.text()
