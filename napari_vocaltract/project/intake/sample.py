"""The sample study: a synthetic speaker, traced and modelled but for one scan."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from napari_vocaltract.choices import Export
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.contour_table import Contours, read_contour_table
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.editing import snap_tracings, start_from
from napari_vocaltract.project.intake.importing import import_contours
from napari_vocaltract.project.modelling.results import align_study, fit_study
from napari_vocaltract.project.paths import (
    REFERENCE_SCAN,
    library_projects,
    sample_folder,
    unused_project_path,
)
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.reporting.exports import export

UNTRACED_SCAN = "aa"
NEAREST_SCAN = "ah"
_PROJECT_NAME = "Sample study"
_RESULTS: dict[Export, str] = {
    "tracings": "tracings.csv",
    "aligned": "aligned.csv",
    "alignment-figure": "alignment.png",
    "model": "tract.model",
    "model-figure": "model.png",
    "placement-figure": "coils.png",
    "animation": "animation.csv",
    "film": "animation.mp4",
}


def create_sample_project(path: PathLike) -> Project:
    """Write the sample study to a new project, and return it open."""
    folder = sample_folder()
    truth = read_contour_table(folder / "truth" / "contours.csv")
    project = Project.create(path)
    study = project.study()
    with project.store.editing("Load the sample study"):
        project.rename_speaker(study.speaker, "Synthetic speaker")
        planes = {scan.name: scan.plane for scan in study.scans.add([folder / "mri"])}
        pixels = {}
        for frame, shape in truth.millimetres.items():
            if truth.scans[frame] != UNTRACED_SCAN and (plane := planes[truth.scans[frame]]):
                # The truth is in the scanner's forward and upward millimetres.
                axes = np.array([plane.across[1:], plane.down[1:]]).T / plane.mm_per_pixel
                pixels[frame] = {name: (xy - plane.origin[1:]) @ axes for name, xy in shape.items()}
        import_contours(study, Contours(pixels, scans=truth.scans))
        study.recordings.add(sorted((folder / "ema").glob("*.csv")))
        align_study(study, reference=study.scans.named(REFERENCE_SCAN).site())
        fit_study(study)
    project.store.forget_history()
    return project


def library_sample() -> Path:
    """Return the sample study in the user's library, as they left it, or else make it there."""
    for path in library_projects():
        if path.stem.startswith(_PROJECT_NAME):
            with suppress(VocalTractError), Project(path) as project:
                scans = project.study(project.last_speaker()).scans.all()
                if scans and scans[0].path.exists():
                    return path
    with create_sample_project(unused_project_path(_PROJECT_NAME)) as project:
        return project.path


def write_sample_results(folder: Path, progress: Progress = unreported) -> Iterator[Path]:
    """Run the whole chain on the sample, the last scan's tracing included. Yields each file."""
    with TemporaryDirectory() as scratch, create_sample_project(Path(scratch, "demo")) as project:
        study = project.study()
        site = study.scans.named(UNTRACED_SCAN).site()
        start_from(study, study.scans.named(NEAREST_SCAN).site(), site)
        snap_tracings(study, site)
        for what, name in _RESULTS.items():
            export(study, what, folder / name, progress=progress)
            yield folder / name
