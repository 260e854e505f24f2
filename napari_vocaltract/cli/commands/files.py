"""Commands that look at one file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import (
    at_offset,
    check_outputs,
    contours_in,
    landed,
    with_millimetres,
)
from napari_vocaltract.cli.options import (
    ContourFormat,
    Correction,
    Facing,
    Modality,
    Offset,
    Output,
    Scale,
    SourceRecording,
)
from napari_vocaltract.cli.terminal import tell
from napari_vocaltract.errors import FileError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions


File = Annotated[Path, Argument(metavar="FILE")]


@with_coil_options
def info(
    file: File,
    coil_options: CoilOptions,
    as_json: Annotated[bool, Option("--json", description="Print one JSON object.")] = False,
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
    coil_options: CoilOptions,
    contour_format: ContourFormat = None,
    scan: Annotated[
        Path | None, Option(description="Put contours on this scan's pixels and frames.")
    ] = None,
    recording: SourceRecording = None,
    correction: Correction = None,
    frame: Annotated[int, Option(description="The frame of a scan.")] = 0,
    offset: Offset = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Write contours, coils or labels as a table, a scan as a PNG, or sound as a WAV."""
    from napari_vocaltract.io.reading import kind_of

    check_outputs([output], [file])
    with blaming(file):
        match kind_of(file):
            case "recording" if output.suffix.lower() != ".wav":
                _convert_recording(file, output, coil_options)
            case "scan" if output.suffix.lower() != ".wav":
                from napari_vocaltract.io.picture import write_picture

                found = at_offset(vt.open_scan(file), offset)
                check_outputs([output], found.files)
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
                    check_outputs([output], onto.files)
                    facts = (mm_per_pixel or onto.mm_per_pixel, facing or onto.facing)
                    contours = landed(contours, onto, *facts, modality, correction)
                    mm_per_pixel, facing = facts if all(facts) else (None, None)
                tell(contours.notes)
                contours = with_millimetres(contours, mm_per_pixel, facing)
                tell(vt.write_contours(output, contours, contour_format))


def _convert_recording(file: Path, output: Path, coil_options: CoilOptions) -> None:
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
