"""The commands that end a study: its table for statistics, its figures and its agreement."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.cli.inputs import check_outputs, contours_in, opened_study, with_millimetres
from napari_vocaltract.cli.options import (
    Facing,
    Modality,
    Output,
    ProbeOrigin,
    ProjectFile,
    Scale,
    SourceRecording,
    Speaker,
    TracingSet,
    option_group,
)
from napari_vocaltract.cli.selecting import with_selection
from napari_vocaltract.cli.terminal import print_table, progress_bar, tell
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.wording import listed

if TYPE_CHECKING:
    from napari_vocaltract.measures.agreement import Agreement
    from napari_vocaltract.project.reporting.tidy import TidyOptions, TidySummary
    from napari_vocaltract.project.selection import Selection
    from napari_vocaltract.project.sites import Site


def _tidy_options(
    structure: Annotated[str, Option(description="The curve.")] = "tongue",
    points: Annotated[int | None, Option(description="This many points along each curve.")] = None,
    fan: Annotated[
        int | None, Option(description="This many fixed angles. The default for ultrasound is 42.")
    ] = None,
    angles: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="FIRST LAST", description="The fan's ends in degrees: 0 is forward and 90 up."
        ),
    ] = None,
    max_error_mm: Annotated[
        float | None,
        Option(description="Leave out points with a greater expected error. By default, 2."),
    ] = None,
) -> TidyOptions:
    from napari_vocaltract.project.reporting.tidy import TidyOptions

    given = TidyOptions(structure, points, fan, angles=angles)
    return given if max_error_mm is None else replace(given, max_error_mm=max_error_mm)


with_tidy_options = option_group("tidy", _tidy_options)
Scaled = Annotated[
    bool, Option("--scaled", description="Divide lengths by the speaker's mean radius.")
]


@with_selection
@with_tidy_options
def table_in_study(
    project: ProjectFile,
    output: Output,
    selection: Selection,
    tidy: TidyOptions,
    scaled: Scaled = False,
    speaker: Annotated[str | None, Option(description="By default, all speakers.")] = None,
    tracing_set: TracingSet = None,
) -> None:
    """Write one tidy table for statistics, and print the share missing by label."""
    from napari_vocaltract.project.reporting.tidy import export_tidy

    with vt.Project(project) as opened, blaming(project), progress_bar() as progress:
        names = [speaker] if speaker else opened.speakers()
        studies = [opened.study(name, tracing_set) for name in names]
        tidy = replace(tidy, scaled=scaled)
        summary = export_tidy(studies, output, selection=selection, options=tidy, progress=progress)
    _print_summary(summary)


@with_selection
@with_tidy_options
def table(
    contours: Path,
    output: Output,
    selection: Selection,
    tidy: TidyOptions,
    scaled: Scaled = False,
    labels: Annotated[
        Path | None, Option(description="A TextGrid, .lab file or table of labels.")
    ] = None,
    speaker: Annotated[str, Option(description="What the speaker column says.")] = "Speaker 1",
    rate: Annotated[
        float | None, Option(ge=0.001, description="Frames a second, for times.")
    ] = None,
    probe_origin: ProbeOrigin = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    recording: SourceRecording = None,
) -> None:
    """Write contours and their labels as one tidy table for statistics."""
    import numpy as np

    from napari_vocaltract.project.reporting.tidy import export_tidy_contours

    check_outputs([output], [contours, labels])
    tokens = vt.read_labels(labels) if labels else []
    if labels and not tokens:
        raise vt.FileError(labels, "has no labels")
    with blaming(contours), progress_bar() as progress:
        found = with_millimetres(vt.read_contours(contours, recording), mm_per_pixel, facing)
        if rate:
            times = {frame: found.scan_frames.get(frame, frame) / rate for frame in found.shapes}
            found = replace(found, times=times)
        apex = None
        if probe_origin:
            if (calibration := found.calibration()) is None:
                raise VocalTractError("needs both pixels and millimetres for --probe-origin")
            found, apex = found.calibrated(calibration), calibration.to_mm(np.array(probe_origin))
        summary = export_tidy_contours(
            found,
            output,
            tokens,
            speaker=speaker,
            scan=contours.stem,
            modality=modality,
            apex=apex,
            selection=selection,
            options=replace(tidy, scaled=scaled),
            progress=progress,
        )
    tell(found.notes)
    _print_summary(summary)


@with_selection
@with_tidy_options
def figure(
    project: ProjectFile,
    what: Literal["means", "sheet", "time"],
    output: Output,
    selection: Selection,
    tidy: TidyOptions,
    scan: Annotated[
        str | None, Option(description="For time: the film. By default, the first.")
    ] = None,
    recording: Annotated[
        str | None, Option(description="For time: coils, in place of a film.")
    ] = None,
    page: Annotated[
        int | None, Option(description="For sheet: a page of all, not a sample.")
    ] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Draw mean contours, a contact sheet or position against time, as PNG, SVG or PDF."""
    from napari_vocaltract.io.drawing.figures import check_figure_name, save_figure
    from napari_vocaltract.project.reporting import study_figures as figures
    from napari_vocaltract.project.reporting.guarding import check_study_output

    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        check_study_output(study, check_figure_name(output))
        if what == "means":
            drawn = figures.mean_contours_figure(study, selection, tidy, progress=progress)
        elif what == "sheet":
            drawn = figures.contact_sheet_figure(study, selection, page, progress=progress)
        else:
            films = (s for s in study.scans.all() if s.frames > 1 and study.is_traced(s))
            film = study.scans.named(scan) if scan else None if recording else next(films, None)
            entry = film or study.recordings.named(recording)
            drawn = figures.position_time_figure(study, entry, selection, tidy, progress=progress)
    save_figure(output, drawn)


def agree(first: Path, second: Path, mm_per_pixel: Scale = None, facing: Facing = None) -> None:
    """Print the mean sum of distances between two files' tracings, by structure."""
    from napari_vocaltract.project.reporting.agreement import compare_tracings

    both = []
    for path in (first, second):
        with blaming(path):
            both.append(with_millimetres(contours_in(path), mm_per_pixel, facing))
    _print_agreement(compare_tracings(*both))


def agree_in_study(
    project: ProjectFile,
    first: Annotated[
        str | None, Option(description="A tracing set. By default, the original.")
    ] = None,
    second: Annotated[str | None, Option(description="The other. By default, the latest.")] = None,
    tracked: Annotated[
        bool, Option("--tracked", description="Compare tracked curves too.")
    ] = False,
    speaker: Speaker = None,
) -> None:
    """Print the mean sum of distances between two tracing sets, by structure."""
    from napari_vocaltract.project.reporting import agreement

    with vt.Project(project) as opened, blaming(project):
        sets = opened.tracing_sets()
        others = [opened.study(speaker, name) for name in sorted(sets, key=sets.__getitem__)]
        used = [s for s in others if s.has_traced_pictures(1) or agreement.retraced_from(s)]
        other = opened.study(speaker, second) if second else (used or others)[-1]
        one = (not first and agreement.retraced_from(other)) or opened.study(speaker, first)
        if left := agreement.left_to_retrace(other):
            tell([f"Still to retrace: {listed(_titles(other, left))}."])
        with progress_bar() as progress:
            found = agreement.compare_sets(one, other, by_hand=not tracked, progress=progress)
        _print_agreement(found)


def retrace(
    project: ProjectFile,
    count: Annotated[int, Option(description="How many of the pictures that were traced by hand.")],
    seed: Annotated[int | None, Option(description="Gives the same sample again.")] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Start a tracing set for a blind retrace of a random sample, and list its pictures."""
    from napari_vocaltract.project.reporting.agreement import retrace_sites, start_retrace

    with vt.Project(project) as opened, blaming(project):
        again = start_retrace(opened, opened.study(speaker, tracing_set), count, seed)
        name = next(n for n, row in opened.tracing_sets().items() if row == again.tracing_set)
        tell([f"Trace these in the set {name}, and then run `vocaltract study agree`."])
        typer.echo("\n".join(_titles(again, retrace_sites(again))))


def _titles(study: vt.Study, sites: list[Site]) -> list[str]:
    return [study.scan_at(site).title(site.frame) for site in sites]


def _print_summary(summary: TidySummary) -> None:
    tell(summary.notes())
    print_table(summary.table())


def _print_agreement(found: Agreement) -> None:
    tell(found.notes())
    print_table(found.table())
    typer.echo(f"\n{found.sentence()}")
