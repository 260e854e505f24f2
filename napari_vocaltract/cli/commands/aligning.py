"""Commands that remove the movement of the head or of the probe."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.choices import Basis, ProbeBasis
from napari_vocaltract.cli.inputs import check_outputs, contours_in, opened_study, with_millimetres
from napari_vocaltract.cli.options import (
    ContourFile,
    Facing,
    Frame,
    Output,
    ProjectFile,
    Scale,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.terminal import print_table, progress_bar, tell
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.wording import listed

if TYPE_CHECKING:
    from napari_vocaltract.models.alignment import Residual

BY_HELP = (
    "palate: the palate, helped by reference points and other rigid structures. "
    "points: reference points. palate-only: plain least squares on the palate."
)


def normalise(
    file: ContourFile,
    output: Output,
    by: Annotated[Basis, Option(description=BY_HELP)] = "palate",
    reference: Annotated[
        int | None,
        Option(metavar="FRAME", description="The frame that stays. By default, the first."),
    ] = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    figure: Annotated[
        Path | None,
        Option(description="Also draw all frames before and after (.png, .svg or .pdf)."),
    ] = None,
) -> None:
    """Remove head movement, and print each structure's scatter before and after."""
    from napari_vocaltract.models.alignment import NEEDS

    check_outputs([output], [file], figure)
    with blaming(file):
        contours = with_millimetres(contours_in(file), mm_per_pixel, facing)
        if not contours.shapes:
            raise FileError(file, "has no size; put it on its scan with `convert --scan` first")
        if figure and not contours.millimetres:
            raise FileError(file, "is in pixels; a figure needs --mm-per-pixel and --facing")
        alignment = vt.align(contours.shapes, by, reference)
        if alignment.unaligned:
            frames = listed(map(contours.frame_title, alignment.unaligned))
            raise FileError(file, f"aligning needs {NEEDS[by]} in {frames} too")
    aligned = alignment.apply(contours.shapes)
    residuals = vt.alignment_residuals(contours.shapes, alignment)
    if figure:
        from napari_vocaltract.io.drawing.figures import alignment_figure, save_figure

        save_figure(figure, alignment_figure(contours.shapes, aligned, residuals))
    pixels, millimetres = ({}, aligned) if contours.millimetres else (aligned, {})
    tell(vt.write_contours(output, replace(contours, pixels=pixels, millimetres=millimetres)))
    _print_residuals(residuals, "mm" if millimetres else "px")


def align(
    project: ProjectFile,
    by: Annotated[Basis | None, Option(description=BY_HELP)] = None,
    reference: Annotated[
        str | None, Option(metavar="SCAN", description="The scan that stays.")
    ] = None,
    frame: Frame = 0,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Find the head movements. The tracings stay as they are."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        site = study.scans.named(reference).site(frame) if reference else None
        aligned = vt.align_study(study, by, site, progress=progress)
    tell(aligned.notes)
    _print_residuals(aligned.residuals, "mm")


def probe(
    project: ProjectFile,
    by: Annotated[ProbeBasis, Option(description="What is matched between the blocks.")] = "palate",
    reference: Annotated[
        str | None, Option(metavar="SCAN", description="A scan of the block that stays.")
    ] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Find the probe's movement between ultrasound blocks. The tracings stay as they are."""
    from napari_vocaltract.project.modelling.probe import correct_probe

    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        home = study.scans.named(reference) if reference else None
        found = correct_probe(study, by, home, progress=progress)
    tell(found.notes)
    print_table(found.table())


def _print_residuals(residuals: list[Residual], unit: str) -> None:
    if residuals:
        headings = [f"Scatter ({unit})", *residuals[0].HEADINGS[1:]]
        print_table([headings, *(residual.cells() for residual in residuals)])
