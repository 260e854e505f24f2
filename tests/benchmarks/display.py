"""Poses, pictures, contact and films of the synthetic speaker."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import soundfile

import napari_vocaltract as vt
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.io.audio import open_audio
from napari_vocaltract.io.drawing.painter import Painter

SECONDS = 10


def timed(name, action, *arguments, frames=None, **options):
    wall, processor = perf_counter(), process_time()
    action(*arguments, **options)
    scale, unit = (1000 / frames, "ms a frame") if frames else (1, "s")
    wall, processor = scale * (perf_counter() - wall), scale * (process_time() - processor)
    print(f"{name:48} {wall:7.3f} {unit} ({processor:.3f} of processor time)")


def show(animation, look, beside):
    painter = Painter(animation.model, look)
    for sample in range(len(animation.times)):
        painter.paint(animation.pose(sample), beside)


def main():
    shapes = vt.read_contours(vt.sample_folder() / "truth/contours.csv").shapes
    model = vt.fit_pca(vt.align(shapes).apply(shapes)).model
    speech, count = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv"), 200 * SECONDS
    coils = {name: np.resize(xy, (count, 2)) for name, xy in speech.coils.items()}
    animation = vt.animate(model, vt.Recording(np.arange(count) / 200, coils))
    rng = np.random.default_rng(0)
    timed("Contact, one at a time", lambda: [*map(animation.shape, range(count))], frames=count)
    timed("Contact, all at once", animation.points, slice(None), frames=count)
    for name, look, beside in (
        ("diagram", Look(), None),
        ("outlines", Look("outlines"), None),
        ("diagram with band", Look(uncertainty=True), None),
        (
            "target and ultrasound",
            Look(target=model.shape()),
            rng.integers(0, 255, (480, 640), "u1"),
        ),
    ):
        timed(f"Pose and paint, {name}", show, animation, look, beside, frames=count)
    with TemporaryDirectory() as folder:
        soundfile.write(
            sound := Path(folder, "a.wav"), rng.normal(0, 0.1, 16_000 * SECONDS), 16_000
        )
        for name in ("a.mp4", "a.gif"):
            title, path = f"Write {SECONDS} s as {name[2:].upper()}", Path(folder, name)
            timed(title, vt.write_film, path, animation, audio=open_audio(sound))


if __name__ == "__main__":
    main()
