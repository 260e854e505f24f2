"""Commands that look at one file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli import options
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.options import Facing, Modality, Offset, Output, Scale, tell
from napari_vocaltract.errors import FileError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions

File = Annotated[Path, Argument(metavar="FILE")]


@with_coil_options
def info(
    file: File,
    coil_options: "CoilOptions",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Describe a scan, a recording, contours, labels, a model or a project."""
    from napari_vocaltract.project.intake.describing import describe

    facts = describe(file, coil_options, modality)
    if facts["kind"] == "scan":
        given = {"modality": modality, "mm_per_pixel": mm_per_pixel, "facing": facing}
        facts |= {fact: value for fact, value in given.items() if value}
    typer.echo(json.dumps(facts) if as_json else "\n".join(_lines(facts)))


@with_coil_options
def convert(
    file: File,
    output: Output,
    coil_options: "CoilOptions",
    contour_format: options.ContourFormat = None,
    scan: Annotated[
        Path | None, Option(help="Put contours on this scan's pixels and frames.")
    ] = None,
    recording: options.SourceRecording = None,
    correction: options.Correction = None,
    frame: Annotated[int, Option(help="The frame of a scan.")] = 0,
    offset: Offset = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Write contours, coils or labels as a table, a scan as a PNG, or sound as a WAV."""
    from napari_vocaltract.io.output import check_output
    from napari_vocaltract.io.reading import kind_of

    check_output(output, [file])
    with blaming(file):
        match kind_of(file):
            case "recording" if output.suffix.lower() != ".wav":
                _convert_recording(file, output, coil_options)
            case "scan" if output.suffix.lower() != ".wav":
                from napari_vocaltract.io.picture import write_picture

                found = at_offset(vt.open_scan(file), offset)
                check_output(output, found.files)
                write_picture(output, found.frame(frame))
            case "scan" | "recording" | "audio":
                from napari_vocaltract.io.sound import write_sound_of

                write_sound_of(file, output)
            case "labels":
                vt.write_labels(output, vt.read_labels(file))
            case "model":
                raise FileError(file, "is a model; `animate` or `predict` makes contours from it")
            case _:
                contours = contours_in(file, recording)
                if scan:
                    onto = vt.open_scan(scan)
                    check_output(output, onto.files)
                    facts = (mm_per_pixel or onto.mm_per_pixel, facing or onto.facing)
                    contours = landed(contours, onto, *facts, modality, correction)
                    mm_per_pixel, facing = facts if all(facts) else (None, None)
                tell(contours.notes)
                contours = with_millimetres(contours, mm_per_pixel, facing)
                tell(vt.write_contours(output, contours, contour_format))


def contours_in(path: Path, recording: str | None = None) -> "vt.Contours":
    """Read a contour file, or a project's tracings."""
    from napari_vocaltract.io.files import SQLITE_MAGIC, starts_with

    if not starts_with(path, SQLITE_MAGIC):
        return vt.read_contours(path, recording)
    with vt.Project(path) as project:
        return project.study().contours()


def in_pixels_of(
    scan: "vt.Scan", path: Path, scale: Scale, facing: Facing, modality: Modality
) -> "vt.Contours":
    """Read contours that were drawn on this scan, and so need no correction."""
    with blaming(path):
        contours = vt.read_contours(path)
        if contours.pixels and contours.numbered and not (contours.pictures and scan.frame_names):
            return contours
        return landed(contours, scan, scale, facing, modality, (1, 0, 0))


def landed(
    contours: "vt.Contours",
    scan: "vt.Scan",
    scale: Scale,
    facing: Facing,
    modality: Modality,
    correction: options.Correction,
) -> "vt.Contours":
    """Return contours in a scan's pixels and frames, having said what was guessed."""
    from napari_vocaltract.project.decisions import Arrival, Decisions

    decisions = Decisions(correction=options.as_correction(correction))
    on_scan = decisions.land(Arrival.at("the contours", contours, scan, scale, facing, modality))
    tell(decisions.notes)
    return on_scan


def with_millimetres(contours: "vt.Contours", scale: Scale, facing: Facing) -> "vt.Contours":
    """Add millimetres to contours in pixels alone, if the user has given the means."""
    if contours.millimetres or (scale is None and facing is None):
        return contours
    if scale is None or facing is None:
        raise vt.VocalTractError("is in pixels; millimetres need both --mm-per-pixel and --facing")
    return contours.calibrated(vt.Calibration(scale, facing))


def at_offset(scan: "vt.Scan", offset: Offset) -> "vt.Scan":
    return scan if offset is None else vt.cut_slice(scan, vt.Slice(offset))


def _convert_recording(file: Path, output: Path, coil_options: "CoilOptions") -> None:
    from napari_vocaltract.io.sound import length_doubts

    recording = coil_options.read(file, output)
    vt.write_recording(output, recording)
    tell([*recording.doubts, *length_doubts(file, recording.times)])


def _lines(facts: dict, indent: str = "") -> list[str]:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:", *_lines(value, indent + "  ")]
        elif value != []:
            values = value if isinstance(value, list) else ["-" if value is None else value]
            words = (f"{each:.6g}" if isinstance(each, float) else str(each) for each in values)
            lines.append(f"{indent}{key}: {(' ' if key == 'notes' else ', ').join(words)}")
    return lines
