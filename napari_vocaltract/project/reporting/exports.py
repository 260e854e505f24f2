"""Everything that a study can write. Matplotlib and PyAV are slow to load, so they wait."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from napari_vocaltract.animation.evaluation import evaluate_filter
from napari_vocaltract.choices import ContourFormat, Export
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.io.coil_table import write_recording
from napari_vocaltract.io.contours import format_for, write_contours
from napari_vocaltract.io.drawing.showing import Filming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.model_file import reference_model, save_model
from napari_vocaltract.io.motion_table import write_animation, write_tongues
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.project.modelling import aligning, driving, results, tongues
from napari_vocaltract.project.modelling.aligning import MOST_AT_ONCE
from napari_vocaltract.project.modelling.palate import stored_palate, write_palate
from napari_vocaltract.project.modelling.scenes import Scene, set_scene
from napari_vocaltract.project.modelling.tongue_data import evaluate_tongues
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.reporting.guarding import check_study_output
from napari_vocaltract.project.reporting.tracing_table import write_tracings
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import listed


@dataclass(frozen=True)
class _Order:
    study: Study
    path: PathLike
    progress: Progress
    recording: RecordingEntry | None
    scan: ScanEntry | None
    contour_format: ContourFormat | None
    filming: Filming
    selection: Selection

    @property
    def coils(self) -> RecordingEntry:
        return self.recording or self.study.recordings.named(None)

    @property
    def is_table(self) -> bool:
        return (self.contour_format or format_for(self.path)) == "table"

    def scene(self) -> Scene:
        return set_scene(self.study, self.recording or self.scan or self.coils, self.progress)

    def notes_on(self, scene: Scene) -> list[str]:
        model = None if scene.animation.model.generic else results.stored_model(self.study)
        return [*(model.notes if model else ()), *scene.notes]


def export(
    study: Study,
    what: Export,
    path: PathLike,
    recording: RecordingEntry | None = None,
    progress: Progress = unreported,
    *,
    scan: ScanEntry | None = None,
    contour_format: ContourFormat | None = None,
    filming: Filming | None = None,
    selection: Selection = EVERYTHING,
) -> list[str]:
    """Write one product of the study, and return notes on any scan that it lacks or estimates.

    An alignment or a model that is out of date is made afresh. What moves is driven by `recording`,
    or else by the ultrasound film `scan`, or else by the first recording.
    """
    if what not in _WRITERS:
        raise VocalTractError(f"a study exports {listed(_WRITERS)}, not {what}")
    check_study_output(study, path)
    order = _Order(
        study, path, progress, recording, scan, contour_format, filming or Filming(), selection
    )
    return _WRITERS[what](order)


def _tracings(order: _Order) -> list[str]:
    study = order.study
    if order.scan or not order.is_table:
        contours = study.contours(order.scan, order.selection, order.progress)
        return write_contours(order.path, contours, order.contour_format)
    pictures = study.selected(study.pictures_where(), order.selection)
    write_tracings(order.path, study, pictures, order.progress)
    return []


def _aligned(order: _Order) -> list[str]:
    study, writing = order.study, stage(order.progress, 1, 2)
    aligned = results.current_alignment(study, stage(order.progress, 0, 2))
    pictures = aligning.modelled_pictures(study).without(aligned.alignment.unaligned)
    if not order.is_table:
        contours = results.aligned_contours(study, progress=writing)
        contours = replace(contours, times=study.times_of(pictures))
        return aligned.notes + write_contours(order.path, contours, order.contour_format)
    write_tracings(order.path, study, pictures, writing, aligned.alignment.movements)
    return aligned.notes


def _palate(order: _Order) -> list[str]:
    scans = [order.scan] if order.scan else order.study.scans.all()
    palates = (stored_palate(order.study, scan) for scan in scans)
    if (palate := next(filter(None, palates), None)) is None:
        raise VocalTractError("no palate has been built from tracked tongues yet")
    write_palate(order.path, palate)
    return []


def _coils(order: _Order) -> list[str]:
    write_recording(order.path, order.study.recordings.open(order.coils))
    return []


def _model(order: _Order) -> list[str]:
    save_model(order.path, (fitted := results.current_model(order.study, order.progress)).model)
    return fitted.notes


def _tongue_model(order: _Order) -> list[str]:
    save_model(order.path, (tongue := tongues.study_tongue(order.study)).model)
    return tongue.notes


def _tongues(order: _Order) -> list[str]:
    found = tongues.reconstruct_study(order.study, order.coils, order.progress)
    write_tongues(order.path, found.times, found.tongues, order.progress)
    return found.notes()


def _animation(order: _Order) -> list[str]:
    write_animation(order.path, (scene := order.scene()).animation, order.progress)
    return order.notes_on(scene)


def _film(order: _Order) -> list[str]:
    (scene := order.scene()).show.write_film(order.path, order.filming, order.progress)
    return order.notes_on(scene)


def _still(order: _Order) -> list[str]:
    (scene := order.scene()).show.write_still(order.path, order.filming)
    return order.notes_on(scene)


def _alignment_figure(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import alignment_figure, save_figure

    aligned = results.current_alignment(order.study, order.progress)
    shown = aligning.modelled_pictures(order.study).some(MOST_AT_ONCE)
    before = aligning.contours_in_millimetres(order.study, shown).millimetres
    after = aligned.alignment.apply(before)
    save_figure(order.path, alignment_figure(before, after, aligned.residuals))
    return aligned.notes


def _model_figure(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import model_figure, save_figure

    save_figure(
        order.path,
        model_figure((fitted := results.current_model(order.study, order.progress)).model),
    )
    return fitted.notes


def _placement_figure(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import placement_figure, save_figure

    fitted = results.current_model(order.study, order.progress)
    placement = driving.placement(order.study, order.coils, fitted)
    placed = order.study.recordings.open(order.coils).named_for(fitted.model.labelled_points)
    save_figure(order.path, placement_figure(fitted.model, placed.moved(placement)))
    return fitted.notes


def _filter_report(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import check_figure_name, save_figure
    from napari_vocaltract.io.drawing.filter_figure import filter_figure

    check_figure_name(order.path)
    study, fitted = order.study, results.current_model(order.study, order.progress)
    placement = driving.placement(study, order.coils, fitted)
    with blaming(order.coils.path):
        recording = study.recordings.open_whole(order.coils)
        report = evaluate_filter(fitted.model, recording, placement, order.progress)
    save_figure(order.path, filter_figure(report))
    return fitted.notes


def _tongue_figure(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import save_figure
    from napari_vocaltract.io.drawing.tongue_figures import tongue_figure

    save_figure(order.path, tongue_figure((tongue := tongues.study_tongue(order.study)).model))
    return tongue.notes


def _tongue_report(order: _Order) -> list[str]:
    from napari_vocaltract.io.drawing.figures import check_figure_name, save_figure
    from napari_vocaltract.io.drawing.tongue_figures import tongue_report_figure

    check_figure_name(order.path)
    traced, source = tongues.traced_tongues(order.study)
    report = evaluate_tongues(traced, reference_model(), keep_points=False, progress=order.progress)
    save_figure(order.path, tongue_report_figure(report))
    return [f"It is of {source}."]


_WRITERS: dict[Export, Callable[[_Order], list[str]]] = {
    "tracings": _tracings,
    "aligned": _aligned,
    "palate": _palate,
    "coils": _coils,
    "model": _model,
    "tongue-model": _tongue_model,
    "tongues": _tongues,
    "animation": _animation,
    "film": _film,
    "still": _still,
    "alignment-figure": _alignment_figure,
    "model-figure": _model_figure,
    "placement-figure": _placement_figure,
    "filter-report": _filter_report,
    "tongue-figure": _tongue_figure,
    "tongue-report": _tongue_report,
}
