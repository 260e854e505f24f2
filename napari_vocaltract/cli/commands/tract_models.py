"""Commands that fit the whole-tract model."""

from collections.abc import Sequence
from typing import Annotated

import typer
from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.cli.inputs import check_outputs, contours_in, opened_study, with_millimetres
from napari_vocaltract.cli.options import (
    ContourFile,
    Facing,
    Output,
    ProjectFile,
    Scale,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.terminal import print_table, progress_bar, tell
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.wording import counted

Guided = Annotated[
    bool | None, Option(description="Take out the jaw first, and then the tongue, lips and velum.")
]
_LISTED = 6


def pca(
    file: ContourFile,
    output: Output,
    guided: Guided = False,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Resample the curves and fit the whole-tract model, labelled points included."""
    from napari_vocaltract.project.modelling.lost import without_lost

    check_outputs([output], [file])
    with blaming(file):
        contours = with_millimetres(contours_in(file), mm_per_pixel, facing)
        if not contours.millimetres:
            raise FileError(file, "is in pixels; give --mm-per-pixel and --facing")
        shapes, notes = without_lost(contours)
        tell(notes)
        fitted = vt.fit_pca(
            shapes, guided=bool(guided), scans=contours.scans, labels=contours.phones
        )
    vt.save_model(output, fitted.model)
    tell(fitted.notes(contours.frame_title))
    _print_model(fitted.model, [(contours.frame_title(f), *rest) for f, *rest in fitted.misfits])


def fit(
    project: ProjectFile,
    guided: Guided = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Build the whole-tract model, aligning first if that is needed."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        fitted = vt.fit_study(study, guided, progress=progress)
    tell(fitted.notes)
    _print_model(fitted.model, [misfit[1:] for misfit in fitted.misfits])


def _print_model(model: vt.ShapeModel, misfits: Sequence[tuple]) -> None:
    shares = ", ".join(f"{share:.1%}" for share in model.explained[:_LISTED])
    size = f"{counted(model.shapes, 'shape')}, {counted(len(model.variances), 'component')}"
    typer.echo(f"{size}; the first explain {shares} of the variance.")
    errors = ", ".join(f"{mm:.2f}" for mm in model.held_out_mm[: _LISTED + 1])
    typer.echo(f"Held-out error, with 0, 1, 2, ... components: {errors} mm.")
    worst = [(title, name, f"{mm:.1f} mm") for title, name, mm in misfits[:_LISTED]]
    print_table([("Fit worst", "", ""), *worst])
