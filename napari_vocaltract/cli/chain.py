"""The chain from rough curves to an animation, one file at a time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli import options
from napari_vocaltract.cli.files import at_offset, contours_in, in_pixels_of, with_millimetres
from napari_vocaltract.cli.options import Facing, Output, Scale, progress_bar, tell
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.wording import counted, listed

if TYPE_CHECKING:
    pass

_LISTED = 6

fit = options.new_app("Fit a shape model to contours.")
ContourFile = Annotated[Path, Argument(metavar="CONTOURS")]


def snap(
    scan_path: Annotated[Path, Argument(metavar="SCAN")],
    rough: Annotated[Path, Argument(metavar="ROUGH")],
    output: Output,
    modality: options.Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    offset: options.Offset = None,
    method: options.Method = "guided",
) -> None:
    """Attract each rough curve, in pixels, to the edge in its frame."""
    from napari_vocaltract.io.output import check_output

    scan = at_offset(vt.open_scan(scan_path), offset)
    check_output(output, [rough, *scan.files])
    strokes = in_pixels_of(scan, rough, mm_per_pixel, facing, modality)
    with blaming(scan_path), progress_bar() as progress:
        snapped = vt.snap_contours(
            scan,
            strokes,
            mm_per_pixel=mm_per_pixel,
            modality=modality,
            facing=facing,
            method=method,
            progress=progress,
        )
    tell(vt.write_contours(output, snapped))


def normalise(
    file: ContourFile,
    output: Output,
    by: Annotated[options.By, Option(help=options.BY_HELP)] = "palate",
    reference: Annotated[
        int | None, Option(metavar="FRAME", help="The frame that stays. By default, the first.")
    ] = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    figure: Annotated[
        Path | None, Option(help="Also draw all frames before and after (.png, .svg or .pdf).")
    ] = None,
) -> None:
    """Remove head movement, and print each structure's scatter before and after."""
    from napari_vocaltract.models.alignment import NEEDS

    options.check_outputs([output], [file], figure)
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
    options.print_residuals(residuals, "mm" if millimetres else "px")


@fit.command()
def pca(
    file: ContourFile,
    output: Output,
    guided: options.Guided = False,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Resample the curves and fit the whole-tract model, labelled points included."""
    from napari_vocaltract.project.modelling.lost import without_lost

    options.check_outputs([output], [file])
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
    print_model(fitted.model, [(contours.frame_title(f), *rest) for f, *rest in fitted.misfits])


def print_model(model: "vt.ShapeModel", misfits: Sequence[tuple]) -> None:
    shares = ", ".join(f"{share:.1%}" for share in model.explained[:_LISTED])
    size = f"{counted(model.shapes, 'shape')}, {counted(len(model.variances), 'component')}"
    typer.echo(f"{size}; the first explain {shares} of the variance.")
    errors = ", ".join(f"{mm:.2f}" for mm in model.held_out_mm[: _LISTED + 1])
    typer.echo(f"Held-out error, with 0, 1, 2, ... components: {errors} mm.")
    worst = [(title, name, f"{mm:.1f} mm") for title, name, mm in misfits[:_LISTED]]
    options.print_table([("Fit worst", "", ""), *worst])
