"""Commands that bring files into a project, describe them and find them again."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import opened_study
from napari_vocaltract.cli.options import (
    Correction,
    Facing,
    Modality,
    Offset,
    ProbeOrigin,
    ProjectFile,
    Scale,
    ScanName,
    SourceRecording,
    Speaker,
    as_correction,
)
from napari_vocaltract.cli.terminal import exit_naming, progress_bar, tell
from napari_vocaltract.errors import blaming
from napari_vocaltract.wording import counted

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions


@with_coil_options
def add(
    project: ProjectFile,
    paths: Annotated[list[Path], Argument(metavar="PATH...")],
    coil_options: CoilOptions,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    speaker: Annotated[str | None, Option(description="The speaker; added if new.")] = None,
    tracing_set: Annotated[
        str | None, Option("--set", description="The set; added if new.")
    ] = None,
    to: Annotated[
        str | None,
        Option(metavar="NAME", description="The scan or recording of contours or labels."),
    ] = None,
    source: SourceRecording = None,
    correction: Correction = None,
    replace: Annotated[
        bool, Option("--replace", description="Let contours replace tracings.")
    ] = False,
    corpus: Annotated[
        bool,
        Option(
            "--corpus",
            description="Each PATH is one speaker's folder. Take the contours that are named "
            "after its scans too, and go on past bad files.",
        ),
    ] = False,
) -> None:
    """Add scans, recordings, contours or labels. The project is made if it does not exist."""
    from napari_vocaltract.project.intake.opening import opened_or_created

    decisions = vt.Decisions(coil_options, as_correction(correction), replace, source, to)
    failures: list[str] = []
    with (
        blaming(project),
        opened_or_created(project) as opened,
        progress_bar() as progress,
        opened.store.editing("Add files"),
    ):
        if corpus:
            from napari_vocaltract.project.intake.corpus_adding import add_corpus

            scans, added, failures = add_corpus(
                opened,
                paths,
                speaker,
                tracing_set,
                progress,
                decisions,
                mm_per_pixel=mm_per_pixel,
                facing=facing,
                modality=modality,
            )
        else:
            study = opened.study_made_if_new(speaker, tracing_set)
            describe = partial(
                study.scans.calibrate, mm_per_pixel=mm_per_pixel, facing=facing, modality=modality
            )
            scans, added = vt.add_files(study, paths, None, progress, decisions, describe)
    opened.close()
    tell(decisions.notes)
    for count, noun in ((len(scans), "scan"), (len(added), "recording")):
        if count:
            typer.echo(f"Added {counted(count, noun)}.")
    exit_naming(failures)


def set_scan(
    project: ProjectFile,
    scan: ScanName,
    label: Annotated[str | None, Option(description="The phone.")] = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    offset: Offset = None,
    turn: Annotated[
        float | None, Option(description="Turn the slice about the vertical, in degrees.")
    ] = None,
    tilt: Annotated[
        float | None, Option(description="Lean the slice sideways, in degrees.")
    ] = None,
    slab: Annotated[float | None, Option(description="Average over this thickness, in mm.")] = None,
    probe_origin: ProbeOrigin = None,
    speaker: Speaker = None,
) -> None:
    """Set a scan's label or slice, or its session's scale, facing, modality or probe origin."""
    with opened_study(project, speaker) as study, study.store.editing("Describe scans"):
        entry = study.scans.named(scan)
        study.scans.calibrate(entry, mm_per_pixel=mm_per_pixel, facing=facing, modality=modality)
        if label is not None:
            study.scans.set_label(entry, label)
        if probe_origin:
            study.scans.set_probe_origin(entry, probe_origin)
        given = {"offset_mm": offset, "turn_degrees": turn, "tilt_degrees": tilt, "slab_mm": slab}
        if changes := {field: value for field, value in given.items() if value is not None}:
            study.scans.choose_slice(
                entry, dataclasses.replace(entry.slice or vt.Slice(), **changes)
            )


def offset(
    project: ProjectFile,
    name: Annotated[str, Argument(metavar="NAME", description="A scan or a coil recording.")],
    milliseconds: Annotated[
        float, Argument(metavar="MS", description="Positive makes frames later.")
    ],
    session: Annotated[bool, Option("--session", description="For its whole session.")] = False,
    speaker: Speaker = None,
) -> None:
    """Move frames or samples against their sound and labels. No file is changed."""
    with opened_study(project, speaker) as study:
        study.set_offset(study.entry_named(name), milliseconds / 1000, session)


def locate(
    project: ProjectFile,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", description="Files or folders to look in.")
    ] = None,
) -> None:
    """Find moved scans and recordings by their contents, and name any still missing or changed."""
    with vt.Project(project) as opened, blaming(project), progress_bar() as progress:
        if paths:
            typer.echo(f"Located {counted(opened.locate(paths, progress), 'file')}.")
        faults = [f"{entry.path}: is no longer there" for entry in opened.missing()]
        faults += [f"{e.path}: has changed since it was added" for e in opened.altered(progress)]
    exit_naming(faults)
    typer.echo("Every scan and recording is in its place.")
