"""Takes the pictures in docs/images from the sample study: `make screenshots`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
import numpy as np
from PIL import Image

import napari_vocaltract as vt
from napari_vocaltract.gui.plugin import open_panel
from napari_vocaltract.project.intake.sample import library_sample
from tests.gui.user import User

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def film_overview(user, panel):
    """Trace a tongue, and then play the animation."""
    frames, durations = [], []

    def take(milliseconds):
        user.screenshot(scratch := IMAGES / "frame.png")
        frames.append(Image.open(scratch).convert("RGB").resize((910, 512), Image.LANCZOS))
        durations.append(milliseconds)
        scratch.unlink()

    for click in [(58, 174), (51, 163), (62, 154), (74, 153), (88, 153), (97, 165), (90, 189)]:
        user.click(click)
        take(250)
    user.key("Return")
    take(1200)
    while panel.workspace.undo():
        pass
    user.tab(panel.animate)
    for sample in range(40, 400, 10):
        panel.timeline.slider.setValue(sample)
        take(80)
    colours = Image.fromarray(np.vstack([frames[7], frames[-1]])).quantize(
        255, Image.Quantize.MAXCOVERAGE
    )
    first, *rest = (each.quantize(palette=colours, dither=Image.Dither.NONE) for each in frames)
    first.save(
        IMAGES / "overview.gif", save_all=True, append_images=rest, duration=durations, loop=0
    )
    user.tab(panel.trace)


def main():
    IMAGES.mkdir(exist_ok=True)
    viewer = napari.Viewer()
    panel = open_panel(viewer)
    user = User(viewer, panel)
    panel.open([library_sample()])
    film_overview(user, panel)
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
