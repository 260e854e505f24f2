"""The panel's work on a project file, as commands."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli import options
from napari_vocaltract.cli.chain import print_model
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.filming import FilmOptions, with_film_options
from napari_vocaltract.cli.options import Facing, Modality, Output, Scale, progress_bar, tell
from napari_vocaltract.cli.selecting import with_selection
from napari_vocaltract.errors import blaming
from napari_vocaltract.products import Export
from napari_vocaltract.wording import counted

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions
    from napari_vocaltract.project.store import Edit

app = options.new_app("Work on a project file, as the panel does. Each change can be undone.")

ProjectFile = Annotated[Path, Argument(metavar="PROJECT")]
ScanName = Annotated[str, Argument(metavar="SCAN", help="The scan's name, as `info` lists it.")]
Speaker = Annotated[str | None, Option(help="Needed when the project has several.")]
TracingSet = Annotated[str | None, Option("--set", help="The tracing set. By default, the first.")]
Frame = Annotated[int, Option(help="The frame of the scan.")]
RecordingName = Annotated[str | None, Option(help="Its name. By default, the first.")]


@contextmanager
def opened_study(
    path: Path, speaker: Speaker, tracing_set: TracingSet = None
) -> "Iterator[vt.Study]":
    with vt.Project(path) as project, blaming(path):
        if project.store.read_only:
            tell([f"{path} is read-only, so nothing is stored in it."])
        yield project.study(speaker, tracing_set)


@app.command()
@with_coil_options
def add(
    project: ProjectFile,
    paths: Annotated[list[Path], Argument(metavar="PATH...")],
    coil_options: "CoilOptions",
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    speaker: Annotated[str | None, Option(help="The speaker; added if new.")] = None,
    tracing_set: Annotated[str | None, Option("--set", help="The set; added if new.")] = None,
    to: Annotated[
        str | None, Option(metavar="NAME", help="The scan or recording of contours or labels.")
    ] = None,
    source: options.SourceRecording = None,
    correction: options.Correction = None,
    replace: Annotated[bool, Option("--replace", help="Let contours replace tracings.")] = False,
    corpus: Annotated[
        bool,
        Option(
            "--corpus",
            help="Each PATH is one speaker's folder. Take the contours that are named after its "
            "scans too, and go on past bad files.",
        ),
    ] = False,
) -> None:
    """Add scans, recordings, contours or labels. The project is made if it does not exist."""
    from napari_vocaltract.cli.corpus import exit_naming
    from napari_vocaltract.project.intake.opening import opened_or_created

    decisions = vt.Decisions(coil_options, options.as_correction(correction), replace, source, to)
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


@app.command("set")
def set_scan(
    project: ProjectFile,
    scan: ScanName,
    label: Annotated[str | None, Option(help="The phone.")] = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    offset: options.Offset = None,
    turn: Annotated[
        float | None, Option(help="Turn the slice about the vertical, in degrees.")
    ] = None,
    tilt: Annotated[float | None, Option(help="Lean the slice sideways, in degrees.")] = None,
    slab: Annotated[float | None, Option(help="Average over this thickness, in mm.")] = None,
    probe_origin: options.ProbeOrigin = None,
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


@app.command(context_settings={"ignore_unknown_options": True})  # -40 is an offset.
def offset(
    project: ProjectFile,
    name: Annotated[str, Argument(metavar="NAME", help="A scan or a coil recording.")],
    milliseconds: Annotated[float, Argument(metavar="MS", help="Positive makes frames later.")],
    session: Annotated[bool, Option("--session", help="For its whole session.")] = False,
    speaker: Speaker = None,
) -> None:
    """Move frames or samples against their sound and labels. No file is changed."""
    with opened_study(project, speaker) as study:
        study.set_offset(study.entry_named(name), milliseconds / 1000, session)


@app.command()
def structure(
    project: ProjectFile,
    name: str,
    point: Annotated[bool, Option("--point", help="A labelled point, not a curve.")] = False,
    steady: Annotated[bool, Option("--steady", help="It moves with the skull.")] = False,
    on: Annotated[str | None, Option(help="The curve that the point slides along.")] = None,
) -> None:
    """Add a structure of your own, for all speakers."""
    with vt.Project(project) as opened, blaming(project):
        study = opened.study(opened.last_speaker())
        study.add_structure(name, "point" if point else "curve", steady=steady, contour=on)


@app.command(context_settings={"ignore_unknown_options": True})  # -5 is a coordinate.
def trace(
    project: ProjectFile,
    scan: ScanName,
    structure: str,
    clicks: Annotated[list[float], Argument(metavar="X Y [X Y]...", help="In pixels.")],
    frame: Frame = 0,
    snap: Annotated[bool, Option(help="Attract a curve to the picture.")] = True,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Trace a curve, label a point, or place an incisor by its biting edge and root."""
    with opened_study(project, speaker, tracing_set) as study:
        vt.trace(study, study.scans.named(scan).site(frame), structure, clicks, snap)


@app.command("start-from")
def start_from(
    project: ProjectFile,
    source: Annotated[str, Argument(metavar="FINISHED", help="The traced scan's name.")],
    scan: ScanName,
    source_frame: Annotated[int, Option(help="The frame of the finished scan.")] = 0,
    frame: Frame = 0,
    snap: Annotated[bool, Option(help="Attract the curves to the picture.")] = True,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Start a scan from a finished one."""
    with opened_study(project, speaker, tracing_set) as study:
        site = study.scans.named(scan).site(frame)
        with study.store.editing(f"Start from {source}", site):
            vt.start_from(study, study.scans.named(source).site(source_frame), site)
            if snap:
                vt.snap_tracings(study, site)


@app.command()
def align(
    project: ProjectFile,
    by: Annotated[options.By | None, Option(help=options.BY_HELP)] = None,
    reference: Annotated[str | None, Option(metavar="SCAN", help="The scan that stays.")] = None,
    frame: Frame = 0,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Find the head movements. The tracings stay as they are."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        site = study.scans.named(reference).site(frame) if reference else None
        aligned = vt.align_study(study, by, site, progress=progress)
    tell(aligned.notes)
    options.print_residuals(aligned.residuals, "mm")


@app.command()
def fit(
    project: ProjectFile,
    guided: options.Guided = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Build the whole-tract model, aligning first if that is needed."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        fitted = vt.fit_study(study, guided, progress=progress)
    tell(fitted.notes)
    print_model(fitted.model, [misfit[1:] for misfit in fitted.misfits])


@app.command()
def place(
    project: ProjectFile,
    recording: RecordingName = None,
    scan: Annotated[str | None, Option(help="An ultrasound film, in place of a recording.")] = None,
    shift: Annotated[tuple[float, float] | None, options.SHIFT] = None,
    rotate: Annotated[float | None, options.ROTATE] = None,
    components: Annotated[
        int | None, Option(min=0, help="The size of the filter's state; 0 has it chosen for you.")
    ] = None,
    dynamics: Annotated[options.Dynamics | None, Option(help=options.DYNAMICS_HELP)] = None,
    smooth_tongues: Annotated[bool | None, Option(help="For tongues from coils alone.")] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Place a session in the model, from the automatic guess, or set the filter.

    What is not given stays as it is. With no option, the placement is automatic again.
    """
    from napari_vocaltract.animation.registration.placement import adjusted
    from napari_vocaltract.project.modelling import results
    from napari_vocaltract.project.modelling.scenes import place_scene, set_scene

    given = {"components": components, "dynamics": dynamics, "smooth_tongues": smooth_tongues}
    changes = {name: value for name, value in given.items() if value is not None}
    with opened_study(project, speaker, tracing_set) as study, study.store.editing("Place coils"):
        if changes:
            results.change_filter(
                study, **changes | ({"components": None} if components == 0 else {})
            )
        driver = study.scans.named(scan) if scan else study.recordings.named(recording)
        if shift or rotate is not None:
            scene = set_scene(study, driver)
            movement = adjusted(scene.guess, scene.animation.model, rotate or 0, shift or (0, 0))
            place_scene(study, driver, movement)
        elif not changes:
            place_scene(study, driver, None)


@app.command()
@with_selection
@with_film_options
def export(
    project: ProjectFile,
    what: Export,
    output: Output,
    film_options: FilmOptions,
    selection: "vt.Selection",
    recording: RecordingName = None,
    scan: Annotated[
        str | None, Option(help="Only this scan's tracings, or its ultrasound for the driver.")
    ] = None,
    contour_format: options.ContourFormat = None,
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


@app.command()
def undo(project: ProjectFile) -> None:
    """Take back the last change, whether made here or in the panel."""
    with vt.Project(project) as opened:
        _report("undo", opened.undo())


@app.command()
def redo(project: ProjectFile) -> None:
    """Make the last undone change again."""
    with vt.Project(project) as opened:
        _report("redo", opened.redo())


def _report(verb: str, edit: "Edit | None") -> None:
    typer.echo(f"{verb.title()}: {edit.name}" if edit else f"Nothing to {verb}.")
