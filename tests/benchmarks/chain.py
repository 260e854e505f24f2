"""Alignment, the model, the Kalman filter beside filterpy, and the exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from filterpy.kalman import KalmanFilter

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


def with_filterpy(model, recording):
    mean, observation = model.observation(list(recording.coils))
    peer = KalmanFilter(4, len(mean))
    peer.H, peer.Q = observation[:, :4], 0.2 * np.eye(4)
    return peer.batch_filter(np.hstack(list(recording.coils.values()))[:, :, None] - mean[:, None])


def main():
    shapes = vt.read_contours(vt.sample_folder() / "truth/contours.csv").shapes
    model = vt.fit_pca(vt.align(shapes).apply(shapes)).model
    for count in (28, 280, 2800):
        many = {frame: shapes[frame % 28] for frame in range(count)}
        aligned = timed(f"Align {count} scans", lambda many=many: vt.align(many).apply(many))
        timed(f"Fit PCA to {count} scans", lambda aligned=aligned: vt.fit_pca(aligned))
    speech = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv")
    minute, hour = repeated(speech, 60), repeated(speech, 3600)
    paper = {"components": 4, "dynamics": "identity"}
    timed("Filter a minute of 200 Hz EMA, filterpy", lambda: with_filterpy(model, minute))
    timed("The same filter here", lambda: vt.animate(model, minute, vt.Rigid(), **paper))
    animation = timed("Register and filter a minute, default", lambda: vt.animate(model, minute))
    timed("Register and filter an hour, default", lambda: vt.animate(model, hour))
    with TemporaryDirectory() as folder:
        timed("Write a minute as a film", lambda: vt.write_film(Path(folder, "a.mp4"), animation))
        table = Path(folder, "a.csv")
        timed("Write a minute as a contour table", lambda: vt.write_animation(table, animation))
        vt.write_recording(table, hour)
        timed("Read an hour's coil table", lambda: vt.read_recording(table))


if __name__ == "__main__":
    main()
