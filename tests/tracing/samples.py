"""The synthetic speaker's pictures with their true shapes, in pixels."""

from functools import cache

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import mean_sum_of_distances
from napari_vocaltract.io.contour_table import read_contour_table
from napari_vocaltract.io.scans.opening import open_scan

MRI_MM, ULTRASOUND_MM = 1.25, 0.45


@cache
def static_study():
    """Return 28 scans, with the head moved between them, and their shapes."""
    folder = vt.sample_folder()
    truth = read_contour_table(folder / "truth" / "contours.csv")
    scans = [open_scan(path) for path in sorted((folder / "mri").iterdir())]
    shapes = {
        frame: {name: (scans[frame].plane.origin[1:] - mm) / MRI_MM for name, mm in shape.items()}
        for frame, shape in truth.millimetres.items()
    }
    return [scan.frame(0) for scan in scans], shapes


@cache
def ultrasound_film():
    """Return the frames, the tongue in every fourth, and the times."""
    folder = vt.sample_folder()
    scan = open_scan(folder / "ultrasound" / "ask_tom.mp4")
    truth = read_contour_table(folder / "truth" / "ultrasound.csv")
    return [scan.frame(frame) for frame in range(scan.frames)], truth.pixels, scan.times


def errors_mm(tracked, shapes, name, mm_per_pixel):
    """Return one structure's error in each frame of `shapes`."""
    pairs = [(tracked.points[name][frame], shape[name]) for frame, shape in shapes.items()]
    return mm_per_pixel * np.array(
        [
            mean_sum_of_distances(*pair) if len(pair[0]) > 1 else np.linalg.norm(pair[0] - pair[1])
            for pair in pairs
        ]
    )
