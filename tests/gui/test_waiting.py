"""Slow work in a real window: it shows, can be cancelled, and has the project to itself."""

from threading import Event

import numpy as np
import pytest
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QCursor
from qtpy.QtTest import QTest

import napari_vocaltract as vt
from napari_vocaltract.gui import waiting
from napari_vocaltract.project import history
from napari_vocaltract.project.modelling import tongues
from napari_vocaltract.project.recordings import Recordings


def once_waiting(user, act):
    """Act as soon as the progress is on show, and return an event that is set after that."""
    done = Event()

    def look():
        if not user.panel.waiter.dialog.isVisible():
            QTimer.singleShot(5, look)
            return
        act(user.panel.waiter.dialog)
        done.set()

    look()
    return done


def press_cancel(dialog):
    QTest.mouseClick(dialog.cancel, Qt.MouseButton.LeftButton)


def press_escape(dialog):
    QTest.keyClick(dialog, Qt.Key.Key_Escape)


@pytest.mark.parametrize("cancel", [press_cancel, press_escape])
def test_cancelling_takes_back_an_edit_that_never_reports(user, project, cancel):
    user.panel.open([project.path])
    user.wait()
    workspace, pressed = user.panel.workspace, once_waiting(user, cancel)

    def work(progress):
        with workspace.study.store.editing("Slow"):
            vt.trace(workspace.study, workspace.site, "sella", [(100, 90)])
            assert pressed.wait(30)

    user.panel.run(lambda: workspace.wait("Working…", work))
    user.wait()
    assert user.panel.message.text() == "Cancelled."
    assert "sella" not in workspace.study.tracings(workspace.site)
    assert not user.panel.waiter.dialog.isVisible()
    user.panel.trace.editor.select("sella")
    user.click((100, 90))
    assert "sella" in workspace.study.tracings(workspace.site)


def test_a_long_undo_can_be_cancelled_half_way_and_then_done(user, project, monkeypatch):
    def slowly(parts, progress):
        for done, part in enumerate(parts):
            assert done < len(parts) // 2 or pressed.wait(30)
            progress(done, len(parts))
            yield part

    user.panel.open([project.path])
    study = user.panel.workspace.study
    study.scans.remove(study.scans.all()[1:])
    user.wait()
    with monkeypatch.context() as patch:
        patch.setattr(history, "reporting", slowly)
        pressed = once_waiting(user, press_cancel)
        user.press("Undo")
    assert len(user.panel.workspace.scans) == len(project.study().scans.all()) == 1
    user.press("Undo")
    assert len(user.panel.workspace.scans) == 28


def test_the_page_follows_an_edit_only_once_the_work_has_ended(user, project):
    def work(progress):
        vt.trace(workspace.study, workspace.site, "sella", [(100, 90)])
        edited.set()
        assert looked.wait(30)

    def look(dialog):
        assert edited.wait(30)
        during.update(editor.tracings)

    user.panel.open([project.path])
    user.wait()
    workspace, editor, edited, during = user.panel.workspace, user.panel.trace.editor, Event(), {}
    looked = once_waiting(user, look)
    workspace.wait("Working…", work)
    assert "sella" not in during
    assert "sella" in editor.tracings


def test_a_recording_is_reconstructed_once_for_both_pages_until_it_changes(
    user, samples, monkeypatch
):
    def counting(*arguments, **options):
        calls.append(1)
        return reconstruct(*arguments, **options)

    calls, reconstruct, panel = [], tongues.reconstruct, user.panel
    monkeypatch.setattr(tongues, "reconstruct", counting)
    panel.open([samples / "ema/ask_tom.csv"])
    before = panel.animate.alone.found.tongues.points
    for step in (panel.measure, panel.animate, panel.measure, panel.animate):
        user.tab(step)
    assert len(calls) == 1
    user.press(panel.animate.alone.smooth)
    assert not np.array_equal(before, panel.animate.alone.found.tongues.points)


def test_what_a_control_does_meanwhile_waits_for_the_work(user, project):
    def work(progress):
        with study.store.editing("Slow"):
            vt.trace(study, workspace.site, "sella", [(100, 90)])
            assert asked.wait(30)

    def relabel(dialog):
        user.panel.run(lambda: study.scans.set_label(workspace.scan, "mine"))

    user.panel.open([project.path])
    user.wait()
    workspace, asked = user.panel.workspace, once_waiting(user, relabel)
    study = workspace.study
    workspace.wait("Working…", work)
    user.wait_until(lambda: workspace.scan.label == "mine")
    assert [study.store.undo().name for _ in range(2)] == ["Change label", "Slow"]


def test_a_recording_whose_opening_is_cancelled_does_not_leave_the_last_one_on_show(
    user, samples, monkeypatch
):
    def slowly(recordings, entry):
        assert pressed.wait(30)
        return quickly(recordings, entry)

    panel, quickly = user.panel, Recordings.open
    panel.open([samples / "ema/ask_tom.csv", samples / "ema/green_tea.csv"])
    user.wait()
    with monkeypatch.context() as patch:
        patch.setattr(Recordings, "open", slowly)
        pressed = once_waiting(user, press_cancel)
        user.pick(panel.animate.drivers.choice, "green_tea")
    assert panel.timeline.details.content is None
    assert "cancelled" in panel.advice.text()
    user.tab(panel.animate)
    assert panel.timeline.details.content.entry.name == "green_tea"


def test_measuring_through_an_old_model_leaves_undo_alone(user, project):
    panel = user.panel
    panel.open([project.path])
    study = panel.workspace.study
    vt.trace(study, study.scans.named("iy").site(), "sella", [(100, 90)])
    user.tab(panel.measure)
    user.pick(panel.measure.subject, "ask_tom")
    user.press(panel.measure.animated)
    assert panel.timeline.details.content.trace is not None
    assert study.store.next_undo().name == "Trace sella"


def test_a_late_click_on_cancel_does_not_reach_the_picture(user, project, monkeypatch):
    def aim(dialog):
        QCursor.setPos(dialog.cancel.mapToGlobal(dialog.cancel.rect().center()))

    monkeypatch.setattr(waiting, "_LATE_SECONDS", 60)
    user.panel.open([project.path])
    user.wait()
    workspace, aimed, elsewhere = user.panel.workspace, once_waiting(user, aim), QCursor.pos()
    workspace.wait("Working…", lambda progress: aimed.wait(30))
    user.wait(20)
    user.click((100, 90))
    assert workspace.study.store.next_undo() is None
    QCursor.setPos(elsewhere + user.window.rect().bottomRight())
    user.click((100, 90))
    assert workspace.study.store.next_undo().name == "Click along tongue"


def test_a_message_outlasts_playing(user, samples):
    user.panel.open([samples / "ema/ask_tom.csv"])
    user.wait()
    user.key("K")
    user.panel.message.say("Wrote it.")
    start = user.panel.timeline.index
    user.wait_until(lambda: user.panel.timeline.index != start)
    assert user.panel.message.text() == "Wrote it."
