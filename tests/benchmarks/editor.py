"""Python time for the panel's frequent actions, in a real window. Needs a display."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from types import SimpleNamespace

import napari
import numpy as np
from qtpy.QtTest import QTest

import napari_vocaltract as vt
from napari_vocaltract.gui.plugin import open_panel


def report(name, action, count=200):
    QTest.qWait(1500)  # For napari to make any layers.
    seconds = []
    for index in range(count):
        start = perf_counter()
        action(index)
        seconds.append(perf_counter() - start)
    median, worst = 1000 * np.quantile(seconds, [0.5, 0.95])
    print(f"{name:44} {median:6.2f} ms   95% under {worst:6.2f} ms")


def drag(panel, name, handle):
    """Return a function that makes one move of a drag of this structure's handle."""
    editor = panel.trace.editor
    editor.select(name)
    start = panel.canvas.to_world(editor.tracings[name].points[handle])
    event = SimpleNamespace(type="mouse_press", button=1, modifiers=(), position=start, pos=start)
    gesture = editor.press(event)
    next(gesture)

    def move(index):
        event.type, event.position = "mouse_move", start + 4 + index % 5
        next(gesture)

    return move


def main():
    with TemporaryDirectory() as folder:
        os.environ["VOCALTRACT_PROJECTS"] = folder
        vt.create_sample_project(path := Path(folder, "sample.vocaltract")).close()
        viewer = napari.Viewer()
        panel = open_panel(viewer)
        workspace = panel.workspace
        panel.open([path])
        study, scans = workspace.study, workspace.scans
        workspace.go_to(study.scans.named("iy"))
        report("Drag a handle of the tongue", drag(panel, "tongue", 3))
        report("Drag a coil point along the tongue", drag(panel, "T2", 0))
        report("Drag an incisor", drag(panel, "upper_incisor", 3))
        tongue = panel.trace.editor.tracings["tongue"]
        edit = lambda i: {"tongue": tongue.with_points(tongue.points + i / 100)}  # noqa: E731
        report(
            "Store an edit and redraw", lambda i: study.set_tracings(workspace.site, edit(i + 1))
        )
        report("Undo", lambda _: workspace.undo())
        panel.trace.editor.select("tongue")
        report("Snap the tongue, store and redraw", lambda _: panel.trace.editor.snap(), 20)
        report("Step to another scan", lambda i: workspace.go_to(scans[1 + i % 27]), 54)

        (video,) = study.scans.add([vt.sample_folder() / "ultrasound"])
        study.scans.calibrate(video, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        whole = study.tracings(study.scans.named("iy").site())
        with study.store.editing("Trace every frame"):
            for frame in range(video.frames):
                study.set_tracings(video.site(frame), whole)
        workspace.go_to(study.scans.named(video.name))
        report("Step a frame, 21 structures traced", lambda _: workspace.step_frame(1), 180)
        report("Step a frame back", lambda _: workspace.step_frame(-1), 180)
        study.scans.remove([video])
        panel.show_step(panel.model)
        report("Move a model slider", lambda i: panel.model.sliders[0].setValue(i % 100 + 1))
        panel.show_step(panel.animate)
        report("Show a sample of the animation", lambda _: panel.timeline.step(1))
        workspace.close()
        viewer.close()


if __name__ == "__main__":
    main()
