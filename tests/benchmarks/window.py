"""Every page in a real window, on large projects: `window.py [TIMES]`.

"Held" is the longest that the window's thread worked without answering, painting included.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, thread_time

import napari
from qtpy.QtCore import QTimer
from qtpy.QtTest import QTest

from napari_vocaltract.gui.plugin import open_panel
from tests.benchmarks import large_projects


class Stopwatch:
    def __init__(self, panel):
        self._panel, self._beat, self._held = panel, thread_time(), 0.0
        self._timer = QTimer(interval=1)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        self._held, self._beat = max(self._held, thread_time() - self._beat), thread_time()

    def report(self, title, action):
        QTest.qWait(200)
        self._beat, self._held, start = thread_time(), 0.0, perf_counter()
        self._panel.run(action)
        seconds = perf_counter() - start
        self._tick()
        print(f"  {title:22}{seconds:8.3f} s, held {1000 * self._held:5.0f} ms", flush=True)


def edit(panel):
    editor = panel.trace.editor
    moved = editor.tracings["tongue"].with_point_moved(3, editor.tracings["tongue"].points[3] + 1)
    panel.workspace.study.set_tracings(panel.workspace.site, {"tongue": moved})


def go_through(panel, watch, path):
    print(path.stem)
    workspace = panel.workspace
    watch.report("Open", lambda: panel.open([path]))
    if workspace.scans:
        workspace.go_to(workspace.scans[1])
    for step in panel.steps:
        if step.obstacle() is None:
            watch.report(f"{step.title} page", lambda step=step: panel.show_step(step))
            if step in (panel.trace, panel.track):
                watch.report("  step", lambda: workspace.step_frame(1))
                watch.report("  edit", lambda: edit(panel))
                watch.report("  undo", workspace.undo)
            elif step in (panel.animate, panel.measure):
                watch.report("  step", lambda: panel.timeline.step(1))
            elif step is panel.model and workspace.shown().modality == "mri":
                watch.report("  build", panel.model.build.click)
    panel.show_step(panel.scans)
    workspace.close()


def main(times=1):
    with TemporaryDirectory() as scratch:
        os.environ["VOCALTRACT_PROJECTS"] = scratch
        viewer = napari.Viewer()
        panel = open_panel(viewer)
        panel.window().resize(1366, 768)
        watch = Stopwatch(panel)
        for kind in ("mri", "ultrasound", "ema"):
            go_through(panel, watch, getattr(large_projects, f"write_{kind}")(Path(scratch), times))
        viewer.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
