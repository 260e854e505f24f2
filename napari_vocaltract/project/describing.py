"""What a file is and holds."""

from pathlib import Path
from typing import Any

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.files import PathLike, checked_file
from napari_vocaltract.io.model_file import is_model, load_model
from napari_vocaltract.io.reading import read_contours_or_recording
from napari_vocaltract.io.scans import Scan, is_scan, open_scan
from napari_vocaltract.models.correspondence import describe_structures
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.project import results
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.store import is_project


def read_any(path: PathLike, rate: float | None = None) -> Scan | Contours | Recording | ShapeModel:
    """Read a file by its contents. A project gives its only speaker's tracings."""
    if Path(path).is_dir() or is_scan(checked_file(path)):
        return open_scan(path)
    if is_model(path):
        return load_model(path)
    if is_project(path):
        with Project(path) as project:
            return project.study().contours()
    return read_contours_or_recording(path, rate)


def describe(path: PathLike, rate: float | None = None) -> dict[str, Any]:
    """Return a file's main facts, with None for what it does not say."""
    if is_project(path):
        with Project(path) as project:
            speakers = {name: _describe_study(project, name) for name in project.speakers()}
            return {"kind": "project", "speakers": speakers}
    match found := read_any(path, rate):
        case Scan():
            facts = ("frames", "fps", "mm_per_pixel", "facing", "modality")
            size = {"height": found.shape[0], "width": found.shape[1]}
            return {"kind": "scan", **{fact: getattr(found, fact) for fact in facts}, **size}
        case Recording():
            return {
                "kind": "recording",
                "samples": len(found.times),
                "rate": found.rate,
                "coils": list(found.coils),
            }
        case Contours():
            return {
                "kind": "contours",
                "frames": len(found.shapes),
                "structures": list(describe_structures(found.shapes)),
                "units": ["px"] * bool(found.pixels) + ["mm"] * bool(found.millimetres),
            }
        case ShapeModel():
            return {
                "kind": "pca model",
                "shapes": found.shapes,
                "structures": list(found.names),
                "components": len(found.variances),
                "explained_variance": found.explained.round(4).tolist(),
            }


def _describe_study(project: Project, speaker: str) -> dict[str, Any]:
    study = project.study(speaker)
    made = {"alignment": results.stored_alignment(study), "model": results.stored_model(study)}
    return {
        "scans": [scan.name for scan in study.scans.all()],
        "traced_frames": len(study.traced_pictures()),
        "recordings": [entry.name for entry in study.recordings.all()],
        **{
            kind: result and ("up to date" if result.up_to_date else "out of date")
            for kind, result in made.items()
        },
    }
