"""Commands that look at one file."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli.options import Facing, Modality, Offset, Output, Rate, Scale
from napari_vocaltract.errors import FileError, blaming

File = Annotated[Path, Argument(metavar="FILE")]


def info(
    file: File,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    rate: Rate = None,
) -> None:
    """Describe a scan, recording, contour file, model or project."""
    from napari_vocaltract.project.describing import describe

    facts = describe(file, rate)
    if facts["kind"] == "scan":
        given = {"modality": modality, "mm_per_pixel": mm_per_pixel, "facing": facing}
        facts |= {fact: value for fact, value in given.items() if value}
    typer.echo(json.dumps(facts) if as_json else "\n".join(_lines(facts)))


def convert(
    file: File,
    output: Output,
    frame: Annotated[int, Option(help="The frame of a scan.")] = 0,
    offset: Offset = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    rate: Rate = None,
) -> None:
    """Write contours or coils as a table, or a scan as its upright midsagittal picture (PNG)."""
    from napari_vocaltract.io.output import check_output
    from napari_vocaltract.io.picture import write_picture
    from napari_vocaltract.project.describing import read_any

    check_output(output, [file])
    with blaming(file):
        match found := read_any(file, rate):
            case vt.Contours():
                vt.write_contours(output, with_millimetres(found, mm_per_pixel, facing))
            case vt.Recording():
                vt.write_recording(output, found)
            case vt.Scan():
                check_output(output, found.files)
                write_picture(output, at_offset(found, offset).frame(frame))
            case _:
                raise FileError(file, "is a model; `vocaltract animate` makes contours from it")


def with_millimetres(contours: "vt.Contours", scale: Scale, facing: Facing) -> "vt.Contours":
    """Add millimetres to contours in pixels alone, if the user has given the means."""
    if contours.millimetres or (scale is None and facing is None):
        return contours
    if scale is None or facing is None:
        raise vt.VocalTractError("is in pixels; millimetres need both --mm-per-pixel and --facing")
    return contours.calibrated(vt.Calibration(scale, facing))


def at_offset(scan: "vt.Scan", offset: Offset) -> "vt.Scan":
    from napari_vocaltract.io.slices import cut

    return scan if offset is None else cut(scan, vt.Slice(offset))


def _lines(facts: dict, indent: str = "") -> list[str]:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:", *_lines(value, indent + "  ")]
        else:
            values = value if isinstance(value, list) else ["-" if value is None else value]
            words = (f"{each:.6g}" if isinstance(each, float) else str(each) for each in values)
            lines.append(f"{indent}{key}: {', '.join(words)}")
    return lines
