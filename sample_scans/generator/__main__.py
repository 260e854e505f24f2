"""Writes every sample file."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from napari_vocaltract.geometry.rigid import Rigid
from sample_scans.generator import ema, mri, ultrasound, writing
from sample_scans.generator.articulation import Tract, articulate, handles
from sample_scans.generator.phones import PHONES, REFERENCE
from sample_scans.generator.utterances import PHRASES, RATE, poses, say

_SEED = 2012
_DICOM_PHONE = "aa"
_FIRST_PHRASE = min(PHRASES)
_LOST_COILS = {"green_tea": "T2"}
_TRUTH_RATE = 25
_GUIDE_TOP_LEFT = np.array([42.0, 96.0])
_GUIDE_MM_PER_PIXEL = 0.6
_GUIDE_SIZE = (260, 320)


def main(out: Annotated[Path, typer.Argument()] = Path(__file__).parents[1]) -> None:
    """Write the synthetic speaker into the folder OUT."""
    for folder in ("mri", f"dicom/{_DICOM_PHONE}", "ema", "ultrasound", "truth"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    jobs = (_write_scans, _write_guide, _write_recordings, _write_ultrasound)
    for job, rng in zip(jobs, np.random.default_rng(_SEED).spawn(len(jobs)), strict=True):
        job(out, rng)


def _rigid_row(movement: Rigid) -> dict[str, float]:
    return {"degrees": movement.degrees, "x_mm": movement.x, "y_mm": movement.y}


def _write_scans(out: Path, rng: np.random.Generator) -> None:
    contours, movements = [], []
    for frame, (phone, pose) in enumerate(PHONES.items()):
        tract = articulate(pose)
        movement = Rigid() if phone == REFERENCE else mri.head_movement(rng)
        placement = mri.HEAD_TO_REFERENCE.then(movement)
        volume = mri.scan(tract, placement, rng)
        writing.write_nifti(out / "mri" / f"{phone}.nii.gz", volume)
        if phone == _DICOM_PHONE:
            writing.write_dicom(out / "dicom" / phone, volume, phone)
        shape = placement.move(tract.tracing())
        contours += writing.contour_rows(shape, "mm", frame=frame, scan=phone)
        movements.append({"scan": phone, **_rigid_row(movement)})
    writing.write_table(out / "truth/contours.csv", contours)
    writing.write_table(out / "truth/head_movement.csv", movements)


def _write_guide(out: Path, rng: np.random.Generator) -> None:
    tract = articulate(PHONES[REFERENCE])
    in_head = _GUIDE_TOP_LEFT - np.indices(_GUIDE_SIZE).T * _GUIDE_MM_PER_PIXEL
    Image.fromarray(mri.close_up(tract, in_head, rng)).save(out / "guide.png")
    shape = {
        name: (_GUIDE_TOP_LEFT - places) / _GUIDE_MM_PER_PIXEL
        for name, places in tract.tracing().items()
    }
    writing.write_table(out / "guide.csv", writing.contour_rows(shape, "px", frame=0))


def _write_recordings(out: Path, rng: np.random.Generator) -> None:
    for name, phrase in PHRASES.items():
        utterance = say(phrase)
        tracts = [articulate(pose) for pose in poses(utterance, utterance.times)]
        coils = ema.record(tracts, _LOST_COILS.get(name), rng)
        writing.write_coils(out / "ema" / f"{name}.csv", utterance.times, coils)
        writing.write_labels(out / "ema" / f"{name}.TextGrid", utterance)
        if name == _FIRST_PHRASE:
            _write_moving_truth(out / "truth" / f"{name}.csv", tracts)
    placement = ema.EMA_TO_HEAD.then(mri.HEAD_TO_REFERENCE)
    writing.write_table(out / "truth/ema_placement.csv", [_rigid_row(placement)])


def _write_moving_truth(path: Path, tracts: list[Tract]) -> None:
    rows = []
    for sample in range(0, len(tracts), RATE // _TRUTH_RATE):
        shape = mri.HEAD_TO_REFERENCE.move(tracts[sample].tracing())
        rows += writing.contour_rows(shape, "mm", frame=sample, time=sample / RATE)
    writing.write_table(path, rows)


def _write_ultrasound(out: Path, rng: np.random.Generator) -> None:
    utterance = say(PHRASES[_FIRST_PHRASE])
    times = np.arange(int(utterance.seconds * ultrasound.FPS)) / ultrasound.FPS
    tracts = [articulate(pose) for pose in poses(utterance, times)]
    writing.write_film(out / "ultrasound" / f"{_FIRST_PHRASE}.mp4", ultrasound.film(tracts, rng))
    rows = []
    for frame in range(0, len(tracts), 4):
        tongue = handles(ultrasound.visible_tongue(tracts[frame]), tolerance=0.4)
        rows += writing.contour_rows({"tongue": tongue}, "px", frame=frame, time=times[frame])
    writing.write_table(out / "truth/ultrasound.csv", rows)


if __name__ == "__main__":
    typer.run(main)
