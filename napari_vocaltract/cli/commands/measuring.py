"""Commands that turn contours and coils into a phonetician's measures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import check_outputs, opened_study, with_millimetres
from napari_vocaltract.cli.options import (
    Facing,
    Output,
    PalateFile,
    ProjectFile,
    Scale,
    SourceRecording,
    Speaker,
    TracingSet,
    option_group,
)
from napari_vocaltract.cli.selecting import Label, Tier, with_selection
from napari_vocaltract.cli.terminal import progress_bar, tell
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.progress import Progress

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions
    from napari_vocaltract.io.labels import Token
    from napari_vocaltract.project.reporting.measured_frames import Frames
    from napari_vocaltract.project.selection import Selection


Labels = Annotated[Path | None, Option(metavar="FILE", description="A TextGrid or other labels.")]


@dataclass(frozen=True)
class Extras:
    contacts: Annotated[
        Path | None,
        Option(metavar="FILE", description="Also write contacts: a .TextGrid or a .csv."),
    ] = None
    distance_function: Annotated[
        Path | None,
        Option(metavar="FILE", description="Also write the width from glottis to lips."),
    ] = None
    velocities: Annotated[
        bool, Option("--velocities", description="Add each measure's velocity.")
    ] = False
    include_inferred: Annotated[
        bool,
        Option("--include-inferred", description="Give places where the tongue was not seen, too."),
    ] = False

    @property
    def files(self) -> list[Path]:
        return list(filter(None, [self.contacts, self.distance_function]))


with_extras = option_group("extras", Extras)


@with_coil_options
@with_selection
@with_extras
def measure(
    file: Annotated[
        Path, Argument(metavar="CONTOURS", description="Or a coil recording, or a project.")
    ],
    output: Output,
    extras: Extras,
    selection: Selection,
    coil_options: CoilOptions,
    palate: PalateFile = None,
    labels: Labels = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    source: SourceRecording = None,
) -> None:
    """Write constrictions, lip aperture, velum opening and tongue shape, one row a frame."""
    from napari_vocaltract.io.reading import kind_of
    from napari_vocaltract.project.reporting import measure_exports, measuring

    check_outputs([output, *extras.files], [file, palate, labels])
    kind = kind_of(file)
    if kind == "project":
        if palate or labels:
            raise FileError(file, "has its own palates and labels; add others with `study add`")
        with opened_study(file, None) as study:
            _export(study, output, extras, selection=selection)
        return
    with blaming(file), progress_bar() as progress:
        tokens = _tokens(file, labels, kind == "recording", coil_options)
        if selection.restricts and not tokens:
            raise VocalTractError("has no labels to choose from; give them with --labels")
        contours = None if kind == "recording" else vt.read_contours(file, source)
        if contours is None:
            frames = _coil_frames(file, [output, *extras.files], coil_options, palate, progress)
        else:
            frames = _contour_frames(contours, palate, mm_per_pixel, facing)
        found = measuring.measure_frames(frames, extras.include_inferred, progress)
        found = measuring.with_velocities(found) if extras.velocities else found
        if extras.contacts:
            measure_exports.write_contacts(extras.contacts, found)
        if extras.distance_function:
            measure_exports.write_distance_function(
                extras.distance_function, frames, include_inferred=extras.include_inferred
            )
        measure_exports.write_measures(output, found, tokens, selection, contours)
    tell(found.notes)


@with_coil_options
def gestures(
    file: Annotated[Path, Argument(metavar="TABLE", description="Measures, or a coil recording.")],
    output: Output,
    trace: Annotated[str, Option(metavar="COLUMN", description="As tip_constriction_mm, or T1_y.")],
    coil_options: CoilOptions,
    labels: Labels = None,
    label: Label = None,
    tier: Tier = None,
) -> None:
    """Write the 20% landmarks and peak velocities of the gesture in each labelled token."""
    from napari_vocaltract.io.measure_table import is_measure_table, read_measures
    from napari_vocaltract.io.text_table import write_table
    from napari_vocaltract.project.reporting import measuring
    from napari_vocaltract.project.reporting.measured_frames import coil_frames

    check_outputs([output], [file, labels])
    with blaming(file):
        if is_table := is_measure_table(file):
            found = read_measures(file)
        else:
            recording = coil_options.read(file, output)
            found = measuring.measure_frames(coil_frames(recording, *recording.doubts))
        known = _tokens(file, labels, not is_table, coil_options)
        if not (tokens := vt.Selection(tuple(label or ()), tier).tokens_in(known)):
            raise VocalTractError("has no such tokens; check --labels, --label and --tier")
        table = measuring.gesture_table(found, trace, tokens)
    write_table(output, [table])
    tell(found.notes)
    if missed := table["extremum"].null_count():
        tell([f"The trace does not turn in {missed:,} of {len(table):,} tokens, which are empty."])


@with_selection
@with_extras
def measure_in_study(
    project: ProjectFile,
    output: Output,
    extras: Extras,
    selection: Selection,
    name: Annotated[
        str | None,
        Option("--of", metavar="NAME", description="One scan or recording. By default, all."),
    ] = None,
    animated: Annotated[
        bool, Option("--animated", description="Measure the whole-tract animation.")
    ] = False,
    gestures: Annotated[
        tuple[str, Path] | None,
        Option(metavar="COLUMN FILE", description="Also write this trace's 20% landmarks."),
    ] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Write the measures of the study's traced scans and coil recordings in one table."""
    from napari_vocaltract.project.reporting.measure_exports import export_gestures

    check_outputs([output, *extras.files, *(gestures[1:] if gestures else ())], [project])
    with opened_study(project, speaker, tracing_set) as study:
        entry = study.entry_named(name) if name else None
        choice: dict[str, Any] = {"entry": entry, "selection": selection, "animated": animated}
        _export(study, output, extras, **choice)
        if gestures:
            tell(export_gestures(study, gestures[1], gestures[0], **choice))


def _export(study: vt.Study, output: Path, extras: Extras, **choice: Any) -> None:
    from napari_vocaltract.project.reporting import measure_exports as exports

    notes = []
    with progress_bar() as choice["progress"]:
        if extras.contacts:
            notes += exports.export_contacts(study, extras.contacts, **choice)
        choice["include_inferred"] = extras.include_inferred
        if extras.distance_function:
            notes += exports.export_distance_function(study, extras.distance_function, **choice)
        notes += exports.export_measures(study, output, velocities=extras.velocities, **choice)
    tell(dict.fromkeys(notes))


def _tokens(
    file: Path, labels: Labels, is_recording: bool, coil_options: CoilOptions
) -> list[Token]:
    """Return the labels given, or else those in or beside a coil recording."""
    from napari_vocaltract.io.companions import labels_beside
    from napari_vocaltract.io.labels import Token, read_labels
    from napari_vocaltract.io.recordings import read_sensors

    if found := labels or (is_recording and labels_beside(file)):
        return read_labels(found)
    own = read_sensors(file, coil_options.rate).tokens if is_recording else ()
    return [Token(*token) for token in own]


def _contour_frames(
    contours: vt.Contours, palate: PalateFile, scale: Scale, facing: Facing
) -> Frames:
    from napari_vocaltract.project.reporting.measured_frames import contour_frames, walls_in

    contours = with_millimetres(contours, scale, facing)
    if not (palate and contours.millimetres):
        return contour_frames(contours)
    with blaming(palate):
        roof = with_millimetres(vt.read_contours(palate), scale, facing)
        frame = next((f for f, shape in roof.millimetres.items() if "hard_palate" in shape), None)
        if frame is None:
            raise VocalTractError("has no hard_palate in millimetres")
    return replace(contour_frames(contours, walls_in(roof, frame)), lower_bound=roof.lower_bound)


def _coil_frames(
    file: Path,
    outputs: list[Path],
    coil_options: CoilOptions,
    palate: PalateFile,
    progress: Progress,
) -> Frames:
    from napari_vocaltract.project.reporting.measured_frames import frames_from_coils

    recording = coil_options.read_whole(file, *outputs, palate=palate)
    frames = frames_from_coils(
        recording,
        lambda: vt.reconstruct(
            vt.reference_model(), recording, palate=recording.palate, progress=progress
        ),
        {} if recording.palate is None else {"hard_palate": recording.palate},
    )
    return replace(frames, notes=(*recording.doubts, *frames.notes))
