"""Everything that a study can write."""

from pathlib import Path
from typing import Literal, get_args

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.coil_table import write_recording
from napari_vocaltract.io.contours import ContourFormat, write_contours
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.model_file import reference_model, save_model
from napari_vocaltract.io.motion_table import write_animation, write_tongues
from napari_vocaltract.io.output import check_output
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project import results
from napari_vocaltract.project.palate import stored_palate, write_palate
from napari_vocaltract.project.paths import resolved
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tongue_data import evaluate_tongues
from napari_vocaltract.project.tongues import reconstruct_study, study_tongue, traced_tongues
from napari_vocaltract.wording import listed

Export = Literal[
    "tracings",
    "aligned",
    "model",
    "film",
    "animation",
    "alignment-figure",
    "model-figure",
    "placement-figure",
    "coils",
    "palate",
    "tongue-model",
    "tongue-figure",
    "tongue-report",
    "tongues",
]


def export(
    study: Study,
    what: Export,
    path: PathLike,
    recording: RecordingEntry | None = None,
    progress: Progress = unreported,
    *,
    scan: ScanEntry | None = None,
    contour_format: ContourFormat | None = None,
) -> list[str]:
    """Write one product of the study, and return notes on any scan that it lacks or estimates.

    An alignment or a model that is out of date is made afresh.
    The film, the animation and the placement figure are of `recording`, by default the first.
    """
    if what not in get_args(Export):
        raise VocalTractError(f"a study exports {listed(get_args(Export))}, not {what}")
    check_output(path, _inputs_near(study, Path(path).resolve()))
    notes: list[str] = []
    if what == "tracings":
        return write_contours(path, study.contours(scan), contour_format)
    if what == "palate":
        palates = (stored_palate(study, each) for each in ([scan] if scan else study.scans.all()))
        if (palate := next(filter(None, palates), None)) is None:
            raise VocalTractError("no palate has been built from tracked tongues yet")
        write_palate(path, palate)
        return []
    if what == "coils":
        write_recording(path, study.recordings.open(recording or study.recordings.named(None)))
        return []
    if what in ("tongue-model", "tongue-figure"):
        return _export_tongue(study, what, path)
    if what == "tongue-report":
        return _export_tongue_report(study, path, progress)
    if what == "tongues":
        found = reconstruct_study(study, recording or study.recordings.named(None), progress)
        write_tongues(path, found.times, found.tongues, progress)
        return found.notes()
    if what == "aligned":
        notes = write_contours(path, results.aligned_contours(study), contour_format)
    elif what == "model":
        save_model(path, results.current_model(study).model)
    elif what in ("animation", "film"):
        entry, model = recording or study.recordings.named(None), results.current_model(study)
        animation = results.animate_study(study, entry, model, progress)
        notes = animation.notes() + results.placement_notes(study, entry, model)
        if what == "animation":
            write_animation(path, animation, progress)
        else:
            from napari_vocaltract.io.film import write_film  # PyAV is slow to load.

            write_film(path, animation, results.backdrop(study, model), progress)
    else:
        _export_figure(study, what, path, recording)
    aligned_only = what in ("aligned", "alignment-figure")
    made = (results.current_alignment if aligned_only else results.current_model)(study)
    return made.notes + notes


def _export_tongue(study: Study, what: Export, path: PathLike) -> list[str]:
    tongue = study_tongue(study)
    if what == "tongue-model":
        save_model(path, tongue.model)
    else:
        from napari_vocaltract.io.figures import save_figure
        from napari_vocaltract.io.tongue_figures import tongue_figure

        save_figure(path, tongue_figure(tongue.model))
    return [tongue.origin, *["The tracings have changed since."] * (not tongue.up_to_date)]


def _export_tongue_report(study: Study, path: PathLike, progress: Progress) -> list[str]:
    from napari_vocaltract.io.figures import check_figure_name, save_figure
    from napari_vocaltract.io.tongue_figures import tongue_report_figure

    check_figure_name(path)
    contours, source = traced_tongues(study)
    report = evaluate_tongues(contours, reference_model(), keep_points=False, progress=progress)
    save_figure(path, tongue_report_figure(report))
    return [f"It is of {source}."]


def _export_figure(
    study: Study, what: Export, path: PathLike, recording: RecordingEntry | None
) -> None:
    from napari_vocaltract.io import figures  # Matplotlib is slow to load.

    if what == "alignment-figure":
        aligned, before = results.current_alignment(study), study.contours().millimetres
        figure = figures.alignment_figure(
            before, aligned.alignment.apply(before), aligned.residuals
        )
    elif what == "model-figure":
        figure = figures.model_figure(results.current_model(study).model)
    else:
        animation = results.animate_study(study, recording or study.recordings.named(None))
        figure = figures.placement_figure(animation.model, animation.recording)
    figures.save_figure(path, figure)


def _inputs_near(study: Study, path: Path) -> list[Path]:
    """Return the project's own files that `path` could be."""
    stored = study.store.rows("SELECT path FROM recording")
    inputs = [resolved(row["path"], study.store.path) for row in stored]
    for scan in study.scans.all():
        if path.exists() and scan.path.exists() and path.parent in (scan.path, scan.path.parent):
            inputs += study.scans.open(scan).files
    for entry in study.recordings.all():
        if path.exists() and path.stem == entry.path.stem:
            inputs += study.recordings.sensors(entry).files
    return inputs
