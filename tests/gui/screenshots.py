"""Takes the pictures in docs/images from the sample study: `make screenshots`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import napari

import napari_vocaltract as vt
from napari_vocaltract.gui.plugin import open_panel
from napari_vocaltract.project.sample import library_sample
from tests.gui.user import User

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def main():
    IMAGES.mkdir(exist_ok=True)
    viewer = napari.Viewer()
    panel = open_panel(viewer)
    user = User(viewer, panel)
    panel.open([library_sample()])
    user.key("S")
    user.key("A")
    tongue = panel.trace.editor.tracings["tongue"].points
    user.drag(tongue[-3], tongue[-3] + [0.4, 1.5])
    user.screenshot(IMAGES / "trace.png")
    user.tab(panel.align)
    user.key("Return")
    user.screenshot(IMAGES / "align.png")
    user.tab(panel.model)
    user.key("Return")
    user.tab(panel.tongue)
    user.press("Fit to tracings")
    user.screenshot(IMAGES / "tongue.png")
    user.press("Use bundled")
    user.tab(panel.animate)
    panel.timeline.slider.setValue(190)
    user.screenshot(IMAGES / "animate.png")
    user.key("H")
    user.screenshot(IMAGES / "place.png")
    user.pick(panel.animate.subject, "The tongue alone")
    user.press("Estimate")
    panel.timeline.slider.setValue(190)
    user.screenshot(IMAGES / "coils.png")

    panel.workspace.close()
    panel.open([vt.sample_folder() / name for name in ("ultrasound", "ema/ask_tom.TextGrid")])
    study, film = panel.workspace.study, panel.workspace.scan
    study.scans.calibrate(film, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    truth = vt.read_contours(vt.sample_folder() / "truth/ultrasound.csv").pixels
    for frame in (24, 100, 160):
        vt.trace(study, film.site(frame), "tongue", vt.resample(truth[frame]["tongue"], 8))
    user.tab(panel.track)
    user.key("R")
    user.wait_until(lambda: panel.track.background is None)
    user.key("D")
    user.screenshot(IMAGES / "track.png")
    user.press("From session")
    user.tab(panel.measure)
    user.row(panel.measure.table, "Tongue body constriction degree")
    user.write_in(panel.timeline.details.labels, "k")
    panel.timeline.slider.setValue(0)
    user.key("J")
    user.screenshot(IMAGES / "measure.png")
    user.tab(panel.animate)
    user.press(panel.animate.display.large)
    user.screenshot(IMAGES / "ultrasound.png")
    user.close()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["VOCALTRACT_PROJECTS"] = scratch
        main()
