"""Alignment, the model, and the exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import napari_vocaltract as vt


def timed(name, action):
    start = perf_counter()
    result = action()
    print(f"{name:58} {perf_counter() - start:8.3f} s")
    return result


def repeated(recording, seconds):
    count = int(seconds * 200)
    coils = {name: np.resize(xy, (count, 2)) for name, xy in recording.coils.items()}
    return vt.Recording(np.arange(count) / 200, coils)


def main():
    shapes = vt.read_contours(vt.sample_folder() / "truth/contours.csv").shapes
    model = vt.fit_pca(vt.align(shapes).apply(shapes)).model
    for count in (28, 280, 2800):
        many = {frame: shapes[frame % 28] for frame in range(count)}
        aligned = timed(f"Align {count} scans", lambda many=many: vt.align(many).apply(many))
        timed(f"Fit PCA to {count} scans", lambda aligned=aligned: vt.fit_pca(aligned))
    speech = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv")
    minute, hour = repeated(speech, 60), repeated(speech, 3600)
    animation = vt.animate(model, minute)
    with TemporaryDirectory() as folder:
        table = Path(folder, "a.csv")
        timed("Write a minute as a contour table", lambda: vt.write_animation(table, animation))
        vt.write_recording(table, hour)
        timed("Read an hour's coil table", lambda: vt.read_recording(table))


if __name__ == "__main__":
    main()
