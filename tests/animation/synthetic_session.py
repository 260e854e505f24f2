"""The synthetic speaker's scans and labelled recordings, with their truth."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import napari_vocaltract as vt
import sample_scans
from napari_vocaltract.animation.recording import Phone
from napari_vocaltract.io.labels import read_labels

FOLDER = Path(sample_scans.__file__).parent
PLACEMENT = vt.Rigid(*np.loadtxt(FOLDER / "truth/ema_placement.csv", delimiter=",", skiprows=1))


@cache
def scans():
    """Return the true shapes aligned to `ax`, and their labels."""
    truth = vt.read_contours(FOLDER / "truth/contours.csv")
    reference = next(frame for frame, name in truth.scans.items() if name == "ax")
    return vt.align(truth.shapes, reference=reference).apply(truth.shapes), truth.scans


@cache
def session():
    """Return the recordings, truly placed, so that the right placement is no movement."""
    recordings = []
    for path in sorted(FOLDER.glob("ema/*.csv")):
        tokens = read_labels(path.with_suffix(".TextGrid"))
        phones = [Phone(t.start, t.stop, t.label) for t in tokens if t.tier == "phones"]
        recordings.append(replace(vt.read_recording(path), phones=phones).moved(PLACEMENT))
    return recordings


def misplacement(movement):
    """Return the degrees, and the most millimetres by which a coil's mean is moved."""
    means = np.array([xy.mean(axis=0) for xy in session()[0].coils.values()])
    return abs(movement.degrees), np.hypot(*(movement.apply(means) - means).T).max()
