"""Time the measures of 70,000 frames of synthetic tongues, from a table and from a project."""

import tempfile
import time
from pathlib import Path

import av
import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.io.contour_table import write_contour_table
from napari_vocaltract.project.reporting.measuring import measure
from napari_vocaltract.project.tracing import Tracing
from tests.benchmarks.long_tracking import run_measured

FRAMES, POINTS, RATE = 70_000, 32, 120
CALIBRATION = vt.Calibration(2.0, "right")


def synthetic_contours():
    angles, times = np.linspace(0.5, 2.7, POINTS), np.arange(FRAMES) / RATE
    radii = 38 + 4 * np.sin(3 * angles + 20 * times[:, None])
    tongues = np.dstack([radii * np.cos(angles), radii * np.sin(angles)]) + np.array([64, -90])
    shapes = {frame: {"tongue": tongue} for frame, tongue in enumerate(tongues)}
    shapes[0]["hard_palate"] = 42 * np.c_[np.cos(angles), np.sin(angles)][:24] + [64, -90]
    return vt.Contours(millimetres=shapes, times=dict(enumerate(times)))


def write_project(path, contours):
    with av.open(film := path.with_suffix(".mp4"), "w") as container:
        stream = container.add_stream("mpeg4", RATE, width=64, height=64)
        picture = av.VideoFrame.from_ndarray(np.zeros((64, 64), np.uint8), "gray")
        picture = picture.reformat(format="yuv420p")
        for frame in range(FRAMES):
            picture.pts = frame
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    with vt.Project.create(path) as project, project.store.editing("Trace"):
        study = project.study()
        (scan,) = study.scans.add([film])
        study.scans.calibrate(scan, mm_per_pixel=2.0, facing="right", modality="ultrasound")
        project.store.many(
            """INSERT INTO tracing (view, frame, tracing_set, structure, state, origin, points)
            VALUES (?, ?, ?, ?, 'traced', 'tracked', ?)""",
            (
                (scan.view, frame, study.tracing_set, name, _records(xy))
                for frame, shape in contours.millimetres.items()
                for name, xy in shape.items()
            ),
        )


def _records(millimetres):
    return Tracing.through(CALIBRATION.to_pixels(millimetres)).records.tobytes()


def report(title, work):
    start = time.perf_counter()
    work()
    print(f"{title}: {time.perf_counter() - start:.2f} s")


def main():
    contours = synthetic_contours()
    report(f"{FRAMES:,} frames in memory", lambda: measure(contours))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_contour_table(folder / "table.csv", contours)
        write_project(folder / "project.vocaltract", contours)
        for file in ("table.csv", "project.vocaltract"):
            seconds, _ = run_measured(["measure", folder / file, "-o", folder / "out.csv"])
            print(f"vocaltract measure {file}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
