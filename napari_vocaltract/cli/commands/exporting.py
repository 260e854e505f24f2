"""The command that writes what a project holds."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.choices import Export
from napari_vocaltract.cli.filming import FilmOptions, with_film_options
from napari_vocaltract.cli.inputs import opened_study
from napari_vocaltract.cli.options import (
    ContourFormat,
    Output,
    ProjectFile,
    RecordingName,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.selecting import with_selection
from napari_vocaltract.cli.terminal import progress_bar, tell

if TYPE_CHECKING:
    from napari_vocaltract.project.selection import Selection


@with_selection
@with_film_options
def export(
    project: ProjectFile,
    what: Export,
    output: Output,
    film_options: FilmOptions,
    selection: Selection,
    recording: RecordingName = None,
    scan: Annotated[
        str | None,
        Option(description="Only this scan's tracings, or its ultrasound for the driver."),
    ] = None,
    contour_format: ContourFormat = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Write a table, the model, a film or a figure. What is out of date is made afresh."""
    from napari_vocaltract.project.modelling.scenes import set_scene

    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        entry = study.recordings.named(recording) if recording else None
        only = study.scans.named(scan) if scan else None
        driver = entry or only
        filming = film_options.for_animation(
            lambda: set_scene(study, driver or study.recordings.named(None)).animation
        )
        notes = vt.export(
            study,
            what,
            output,
            entry,
            progress,
            scan=only,
            contour_format=contour_format,
            filming=filming,
            selection=selection,
        )
    tell(notes)
