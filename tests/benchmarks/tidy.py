"""`vocaltract study table` on 70,000 tracked frames of synthetic ultrasound, start-up included."""

from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import resample_all
from tests.benchmarks.long_tracking import run_measured

FRAMES, HANDLES = 70_000, 24


def write_project(folder):
    """Copies of the sample film, each with its labels and with noisy copies of its true tongues."""
    samples, random = vt.sample_folder(), np.random.default_rng(0)
    film = samples / "ultrasound/ask_tom.mp4"
    frames = vt.open_scan(film).frames
    copies = [copyfile(film, folder / f"{n}.mp4") for n in range(-(-FRAMES // frames))]
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    tongues = resample_all([shape["tongue"] for shape in truth.values()], HANDLES)
    tokens = vt.read_labels(samples / "ema/ask_tom.TextGrid")
    query = """INSERT INTO tracing (view, tracing_set, frame, structure, points, state, origin)
        VALUES (?, ?, ?, 'tongue', ?, 'traced', 'tracked')"""
    with vt.Project.create(folder / "study") as project, project.store.editing("Fill"):
        study = project.study()
        scans = study.scans.add(copies)
        study.scans.calibrate(*scans, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        for scan in scans:
            study.tokens.set(scan.id, tokens)
            noisy = tongues[np.arange(frames) // 4] + random.normal(0, 0.3, (frames, HANDLES, 2))
            blobs = (vt.Tracing.through(xy, confidence=0.7).records.tobytes() for xy in noisy)
            project.store.many(
                query, ((scan.view, study.tracing_set, *b) for b in enumerate(blobs))
            )
    return project.path, len(scans) * frames


def main():
    with TemporaryDirectory() as scratch:
        project, frames = write_project(Path(scratch))
        output = Path(scratch, "table.csv")
        for words in ([], ["--points", 42], ["--midpoints"]):
            seconds, peak = run_measured(["study", "table", project, "-o", output, *words])
            size = output.stat().st_size / 1e6
            print(
                f"{frames} frames {words}: {seconds:.1f} s, {size:.0f} MB, {peak / 1e6:.0f} MB RAM"
            )


if __name__ == "__main__":
    main()
