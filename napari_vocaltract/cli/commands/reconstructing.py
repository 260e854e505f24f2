"""Commands for whole tongues from a few coils."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.choices import CoilMethod
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import check_outputs, opened_study, tongue_model_in
from napari_vocaltract.cli.options import (
    Distances,
    Output,
    PalateFile,
    ProjectFile,
    RecordingName,
    Speaker,
    as_distances,
)
from napari_vocaltract.cli.terminal import progress_bar, tell
from napari_vocaltract.errors import VocalTractError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions


ModelFile = Annotated[Path, Argument(metavar="MODEL")]
Estimate = Annotated[
    bool, Option("--estimate-palate", description="Take the tongue coils' envelope for the palate.")
]
NoPalate = Annotated[bool, Option("--no-palate", description="Use no palate.")]


@with_coil_options
def predict(
    model_path: ModelFile,
    file: Annotated[Path, Argument(metavar="COILS")],
    output: Output,
    coil_options: CoilOptions,
) -> None:
    """Write the tongue for each row. T1, T2, ... are the model's landmarks, in its coordinates."""
    check_outputs([output], [model_path, file])
    model, recording = tongue_model_in(model_path), coil_options.read(file, output)
    with blaming(file), progress_bar() as progress:
        tongues = vt.predict_tongues(model, vt.landmarks_in(recording, model))
        vt.write_tongues(output, recording.times, tongues, progress)
    tell(recording.doubts)
    if tongues.unusual.any():
        tell([f"{tongues.unusual.mean():.1%} of the samples lie outside the training range."])


@with_coil_options
def reconstruct(
    ema: Annotated[Path, Argument(metavar="EMA")],
    output: Output,
    coil_options: CoilOptions,
    model_path: Annotated[
        Path | None, Option("--model", description="A tongue model. By default, the bundled one.")
    ] = None,
    palate_path: PalateFile = None,
    estimate_palate: Estimate = False,
    no_palate: NoPalate = False,
    distances: Distances = None,
    method: Annotated[
        CoilMethod, Option(description="paper is the global transform alone.")
    ] = "best",
    figure: Annotated[Path | None, Option(description="Also draw a few tongues.")] = None,
) -> None:
    """Write whole tongues from coils alone, under any palate that lies beside the recording."""
    _one_palate(palate_path, estimate_palate, no_palate)
    check_outputs([output], [ema, model_path, palate_path], figure)
    model, recording = (
        tongue_model_in(model_path),
        coil_options.read_whole(ema, output, palate=palate_path),
    )
    palate = None if no_palate else recording.palate
    with blaming(ema), progress_bar() as progress:
        found = vt.reconstruct(
            model,
            recording,
            palate=vt.coil_envelope([recording]) if estimate_palate else palate,
            estimated_palate=estimate_palate,
            distances_mm=as_distances(distances),
            method=method,
            progress=progress,
        )
        vt.write_tongues(output, found.times, found.tongues, progress)
    if figure:
        vt.save_figure(figure, vt.reconstruction_figure(found))
    if palate is not None and not (palate_path or estimate_palate):
        tell(["The palate is the one beside the recording."])
    tell([*recording.doubts, *found.notes()])


def coils_in_study(
    project: ProjectFile,
    recording: RecordingName = None,
    distances: Distances = None,
    palate_path: PalateFile = None,
    estimate_palate: Estimate = False,
    no_palate: NoPalate = False,
    speaker: Speaker = None,
) -> None:
    """Set a coil session's distances from the tip and its palate, and say what they determine."""
    from napari_vocaltract.project.modelling.tongues import fit_session_coils

    _one_palate(palate_path, estimate_palate, no_palate)
    with opened_study(project, speaker) as study, study.store.editing("Describe coils"):
        entry = study.recordings.named(recording)
        if distances is not None:
            vt.measure_coils(study, entry, as_distances(distances))
        if palate_path:
            study.recordings.add_outlines(entry, palate_path)
        elif estimate_palate:
            vt.estimate_palate(study, entry)
        elif no_palate:
            study.recordings.set_palate(entry, None, estimated=False)
        tell(fit_session_coils(study, entry).notes())


def _one_palate(*choices: object) -> None:
    if sum(map(bool, choices)) > 1:
        raise VocalTractError("give only one of --palate, --estimate-palate and --no-palate")
