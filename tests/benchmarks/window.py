"""Every page and its buttons in a real window, on large projects: `window.py [TIMES]`.

"Held" is the longest that the window went without answering, painting included. A button whose work
lasts over two seconds is cancelled, and "stopped" is how long that took.
"""

import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import napari
from qtpy.QtCore import QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog, QPushButton

from napari_vocaltract.gui.plugin import open_panel
from tests.benchmarks import large_projects

CANCEL_AFTER_SECONDS = 2


class Stopwatch:
    def __init__(self, panel):
        self._panel, self._beat, self._held = panel, perf_counter(), 0.0
        self._cancel_at = float("inf")
        self._timer = QTimer(interval=1)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        self._held, self._beat = max(self._held, perf_counter() - self._beat), perf_counter()
        if self._beat > self._cancel_at:
            self._panel.waiter.dialog.reject()

    def report(self, title, action, patience=float("inf")):
        self._beat = start = perf_counter()
        self._held, self._cancel_at = 0.0, start + patience
        self._panel.run(action)
        seconds, self._cancel_at = perf_counter() - start, float("inf")
        self._tick()
        while self._panel.canvas.stage.waiting:
            QTest.qWait(1)
        QTest.qWait(200)
        stopped = f", stopped in {seconds - patience:.2f} s" * (seconds > patience)
        print(
            f"  {title:28}{seconds:8.3f} s, held {1000 * self._held:5.0f} ms{stopped}", flush=True
        )


def edit(panel):
    editor = panel.trace.editor
    moved = editor.tracings["tongue"].with_point_moved(3, editor.tracings["tongue"].points[3] + 1)
    panel.workspace.study.set_tracings(panel.workspace.site, {"tongue": moved})


def press_buttons(panel, watch):
    """Press all that ask nothing but where to write, and undo what each has changed."""
    step, store = panel.step, panel.workspace.study.store
    for button in step.findChildren(QPushButton):
        asks = button.text().endswith("…") and step not in (panel.measure, panel.export)
        is_offered = button.isVisible() and button.isEnabled() and not button.isCheckable()
        if is_offered and not (asks or button.menu()):
            before = store.next_undo()
            watch.report(f"  {button.text()}", button.click, CANCEL_AFTER_SECONDS)
            panel.workspace.leaving.emit()
            if store.next_undo() != before:
                watch.report("    undo", panel.workspace.undo)


def go_through(panel, watch, path):
    print(path.stem)
    workspace = panel.workspace
    watch.report("Open", lambda: panel.open([path]))
    if workspace.scans:
        watch.report("Another scan", partial(workspace.go_to, workspace.scans[1]))
    for step in panel.steps:
        if step.obstacle() is None:
            watch.report(f"{step.title} page", partial(panel.show_step, step))
            if step in (panel.trace, panel.track):
                watch.report("  step", partial(workspace.step_frame, 1))
                watch.report("  edit", partial(edit, panel))
                watch.report("  undo", workspace.undo)
            elif step in (panel.animate, panel.measure):
                watch.report("  step", partial(panel.timeline.step, 1))
            press_buttons(panel, watch)
    panel.show_step(panel.scans)
    workspace.close()


def main(times=1):
    with (
        TemporaryDirectory() as scratch,
        patch.object(QFileDialog, "getSaveFileName", lambda _, __, start, ___: (start, "")),
    ):
        os.environ["VOCALTRACT_PROJECTS"] = scratch
        viewer = napari.Viewer()
        panel = open_panel(viewer)
        panel.window().resize(1366, 768)
        QTest.qWait(500)
        watch = Stopwatch(panel)
        for kind in ("mri", "ultrasound", "ema"):
            go_through(panel, watch, getattr(large_projects, f"write_{kind}")(Path(scratch), times))
        viewer.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
