"""What a file is and holds."""

from typing import Any

import numpy as np

from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import FileError
from napari_vocaltract.io.audio import open_audio
from napari_vocaltract.io.coil_options import CoilOptions
from napari_vocaltract.io.companions import audio_beside, labels_beside
from napari_vocaltract.io.contours import read_contours, recordings_in
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import read_labels
from napari_vocaltract.io.model_file import is_bundled, load_model
from napari_vocaltract.io.reading import kind_of
from napari_vocaltract.io.recordings import arrange, palate_beside, read_sensors
from napari_vocaltract.io.scans import find_probe_origin, open_scan
from napari_vocaltract.io.sound import length_doubts
from napari_vocaltract.models.correspondence import describe_structures
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.project.modelling import results
from napari_vocaltract.project.project import Project

Facts = dict[str, Any]


def describe(
    path: PathLike, coil_options: CoilOptions | None = None, modality: Modality | None = None
) -> Facts:
    """Return a file's main facts, with None for what it does not say."""
    readers = {
        "project": _project,
        "model": _model,
        "scan": lambda path: _scan(path, modality),
        "audio": _audio,
        "labels": _labels,
        "contours": _contours,
        "recording": lambda path: _recording(path, coil_options or CoilOptions()),
    }
    kind = "model" if is_bundled(path) else kind_of(path)
    return {"kind": kind, **readers[kind](path)}


def _scan(path: PathLike, modality: Modality | None) -> Facts:
    scan = open_scan(path)
    facts = ("frames", "fps", "mm_per_pixel", "facing", "modality", "prompt")
    origin = find_probe_origin(scan) if (modality or scan.modality) == "ultrasound" else None
    return {
        **{fact: getattr(scan, fact) for fact in facts},
        "height": scan.shape[0],
        "width": scan.shape[1],
        "first_frame_time": None if scan.times is None else float(scan.times[0]),
        "probe_origin": origin and list(origin),
        **_beside(scan.path, own_audio=scan.has_audio),
        "notes": [*scan.notes, *length_doubts(scan.path, scan.times)],
    }


def _recording(path: PathLike, options: CoilOptions) -> Facts:
    sensors = read_sensors(path, options.rate)
    setup = options.setup_for(sensors)
    recording, palate = arrange(sensors, setup), palate_beside(path)
    return {
        "format": sensors.format,
        "samples": len(recording.times),
        "rate": recording.rate,
        "coils": list(recording.coils),
        "sensors": dict(setup.coils),
        "roles": {coil: recording.role(coil) for coil in recording.coils},
        **{fact: getattr(setup, fact) for fact in ("front", "up", "mm_per_unit")},
        **_beside(path, sensors.audio is not None, bool(sensors.tokens)),
        "palate": palate and str(palate),
        "notes": [*setup.doubts, *length_doubts(path, recording.times)],
    }


def _beside(path: PathLike, own_audio: bool, own_labels: bool = False) -> Facts:
    audio = path if own_audio else audio_beside(path)
    labels = labels_beside(path) or (path if own_labels else None)
    return {"audio": audio and str(audio), "labels": labels and str(labels)}


def _contours(path: PathLike) -> Facts:
    held = recordings_in(path)
    try:
        contours = read_contours(path)
    except FileError:  # Its recordings can be read only one at a time, as `held` shows.
        if len(held) < 2:
            raise
        return {"recordings": held}
    units = {"px": contours.pixels, "mm": contours.millimetres, "fractions": contours.fractions}
    return {
        "frames": len(contours.traced),
        "structures": list(describe_structures(contours.traced)),
        "units": [unit for unit, shapes in units.items() if shapes],
        "recordings": held,
        "notes": list(contours.notes),
    }


def _labels(path: PathLike) -> Facts:
    tokens = read_labels(path)
    return {"tokens": len(tokens), "tiers": list(dict.fromkeys(token.tier for token in tokens))}


def _audio(path: PathLike) -> Facts:
    audio = open_audio(path)
    return {"samples": audio.samples, "rate": audio.rate, "seconds": audio.seconds}


def _model(path: PathLike) -> Facts:
    model = load_model(path)
    if isinstance(model, TongueModel):
        tested = model.validation
        return {
            "method": "rbf",
            "fitted_by": model.method,
            "units": "mm",
            "shapes": model.shapes,
            "points": len(model.prior.mean),
            "landmarks": list(model.landmarks),
            "mm_from_tip": np.round(model.landmarks_mm, 1).tolist(),
            "error_exact_mm": tested and round(tested.exact_mm, 3),
            "error_real_coils_mm": tested and round(tested.coils_mm, 3),
            "description": model.description or None,
        }
    return {
        "method": "pca",
        "units": "mm",
        "shapes": model.shapes,
        "structures": list(model.names),
        "components": len(model.variances),
        "explained_variance": model.explained.round(4).tolist(),
        "guided": list(model.titles),
        "held_out_mm": np.round(model.held_out_mm, 3).tolist(),
    }


def _project(path: PathLike) -> Facts:
    with Project(path) as project:
        return {"speakers": {name: _study(project, name) for name in project.speakers()}}


def _study(project: Project, speaker: str) -> Facts:
    study = project.study(speaker)
    made = {"alignment": results.stored_alignment(study), "model": results.stored_model(study)}
    return {
        "scans": [scan.name for scan in study.scans.all()],
        "traced_frames": len(study.pictures_where()),
        "recordings": [entry.name for entry in study.recordings.all()],
        **{
            kind: result and ("up to date" if result.up_to_date else "out of date")
            for kind, result in made.items()
        },
    }
