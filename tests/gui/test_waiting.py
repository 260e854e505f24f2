"""Slow work in a real window: it shows, can be cancelled, and has the project to itself."""

from threading import Event

import numpy as np
import pytest
from qtpy.QtCore import Qt, QTimer
from qtpy.QtTest import QTest

import napari_vocaltract as vt
from napari_vocaltract.project import history
from napari_vocaltract.project.modelling import tongues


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
