"""Commands that fit, adapt and evaluate a model of the tongue from a few landmarks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.choices import AdaptMethod, FitMethod
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import (
    check_outputs,
    contours_in,
    opened_study,
    tongue_model_in,
    with_millimetres,
)
from napari_vocaltract.cli.options import (
    ContourFile,
    Distances,
    Facing,
    Output,
    ProjectFile,
    Scale,
    Speaker,
    TracingSet,
    as_distances,
)
from napari_vocaltract.cli.terminal import print_table, progress_bar, tell
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.wording import numbers_in

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions


Count = Annotated[
    int | None,
    Option("--landmarks", ge=1, description="Search for this many places. By default, 3."),
]
At = Annotated[
    str | None,
    Option(metavar="POINTS", description="Fix the landmarks at these points, as 2,8,18."),
]
Reach = Annotated[
    float | None, Option(metavar="MM", ge=1, description="Search only this far behind the tip.")
]
Fitting = Annotated[FitMethod, Option(description="paper is the plain Gaussian network.")]
Adapting = Annotated[
    AdaptMethod,
    Option(description="global and local are the paper's. Coils alone take auto or global."),
]
FromFile = Annotated[
    Path | None,
    Option("--from", metavar="CONTOURS", description="By default, the study's tracings."),
]


def rbf(
    file: ContourFile,
    output: Output,
    count: Count = None,
    at: At = None,
    reach: Reach = None,
    method: Fitting = "best",
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    figure: Annotated[Path | None, Option(description="Also draw where to glue the coils.")] = None,
) -> None:
    """Fit the whole tongue to a few landmarks, and say where to glue the coils."""
    check_outputs([output], [file], figure)
    landmarks = _landmarks(count, at, reach)
    with blaming(file), progress_bar() as progress:
        stack, groups = vt.tongue_data(with_millimetres(contours_in(file), mm_per_pixel, facing))
        model = vt.fit_tongue(
            stack, landmarks, groups=groups, method=method, reach_mm=reach, progress=progress
        )
    vt.save_model(output, model)
    if figure:
        vt.save_figure(figure, vt.tongue_figure(model))
    _print_model(model)


@with_coil_options
def adapt(
    model_path: Annotated[Path, Argument(metavar="MODEL", description="Or the word `bundled`.")],
    data: Annotated[Path, Argument(metavar="DATA", description="Contours, or a coil recording.")],
    output: Output,
    coil_options: CoilOptions,
    method: Adapting = "auto",
    penalty: Annotated[
        float | None,
        Option(ge=0, description="On a transform's condition number. By default, chosen."),
    ] = None,
    distances: Distances = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Adapt a tongue model to a new speaker, from a few contours or from coils alone."""
    from napari_vocaltract.io.reading import kind_of

    check_outputs([output], [model_path, data])
    model = tongue_model_in(model_path)
    with blaming(data):
        if kind_of(data) == "recording":
            if method not in ("auto", "global") or penalty is not None:
                raise VocalTractError("has coils alone, which take only --method auto or global")
            recording = coil_options.read(data, output)
            fit = vt.fit_coils(
                model,
                [recording],
                distances_mm=as_distances(distances),
                method="best" if method == "auto" else "paper",
            )
            model, notes = fit.model, [*recording.doubts, *fit.notes()]
        elif distances:
            raise VocalTractError("holds contours, and --distances is for coils")
        else:
            contours = with_millimetres(contours_in(data), mm_per_pixel, facing)
            stack, groups = vt.tongue_data(contours, model)
            model = vt.adapt_tongue(model, stack, method=method, penalty=penalty, groups=groups)
            notes = []
    vt.save_model(output, model)
    tell(notes)
    _print_model(model)


def evaluate(
    file: ContourFile,
    output: Annotated[Path, Option("--output", "-o", description="A figure: .png, .svg or .pdf.")],
    reference: Annotated[
        Path | None,
        Option(metavar="MODEL", description="The model to adapt. By default, the bundled one."),
    ] = None,
    reach: Reach = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Redraw the tongue paper's figures 3 and 5: error by landmarks, and by adaptation data."""
    check_outputs([], [file, reference], output)
    model = tongue_model_in(reference)
    with blaming(file), progress_bar() as progress:
        contours = with_millimetres(contours_in(file), mm_per_pixel, facing)
        report = vt.evaluate_tongues(contours, model, reach_mm=reach, progress=progress)
    vt.save_figure(output, vt.tongue_report_figure(report))
    for table in report.tables():
        print_table(table)


def fit_in_study(
    project: ProjectFile,
    source: FromFile = None,
    count: Count = None,
    at: At = None,
    reach: Reach = None,
    method: Fitting = "best",
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Give the study a tongue model of its own."""
    contours, landmarks = contours_in(source) if source else None, _landmarks(count, at, reach)
    with (
        opened_study(project, speaker, tracing_set) as study,
        blaming(source or project),
        progress_bar() as progress,
    ):
        fitted = vt.fit_study_tongue(
            study, landmarks, contours, method=method, reach_mm=reach, progress=progress
        )
    _print_model(fitted.model)


def adapt_in_study(
    project: ProjectFile,
    source: FromFile = None,
    model_path: Annotated[
        Path | None, Option("--model", description="Start from this file, or `bundled`.")
    ] = None,
    method: Adapting = "auto",
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Adapt the study's tongue model, which at first is the bundled one."""
    contours = contours_in(source) if source else None
    with (
        opened_study(project, speaker, tracing_set) as study,
        blaming(source or project),
        study.store.editing("Adapt tongue model"),
        progress_bar() as progress,
    ):
        if model_path:
            vt.use_tongue_model(study, tongue_model_in(model_path))
        adapted = vt.adapt_study_tongue(study, contours, method=method, progress=progress)
    _print_model(adapted.model)


def _landmarks(count: Count, at: At, reach: Reach) -> int | list[int]:
    if at is None:
        return count or 3
    if reach:
        raise VocalTractError("--reach limits a search, and --at makes none")
    points = numbers_in(at)
    if count not in (None, len(points)) or any(point % 1 for point in points):
        raise VocalTractError("--at takes whole point numbers, as many as any --landmarks")
    return [int(point) for point in points]


def _print_model(model: vt.TongueModel) -> None:
    from napari_vocaltract.project.modelling.tongue_data import model_notes

    places = ", ".join(f"T{n} {mm:.0f}" for n, mm in enumerate(model.landmarks_mm, 1))
    typer.echo(" ".join([f"Millimetres from the tip: {places}.", *model_notes(model)]))
