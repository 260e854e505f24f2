"""Commands that say where coils lie in a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.choices import Dynamics
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.inputs import check_outputs, contours_in, opened_study, with_millimetres
from napari_vocaltract.cli.options import (
    DYNAMICS_HELP,
    ROTATE,
    SHIFT,
    ContourFile,
    Facing,
    Output,
    ProjectFile,
    RecordingName,
    Scale,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.terminal import progress_bar, tell
from napari_vocaltract.errors import FileError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions


@with_coil_options
def coil_points(
    file: ContourFile,
    recordings: Annotated[list[Path], Argument(metavar="EMA...")],
    output: Output,
    coil_options: CoilOptions,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Add each coil's point to every frame of aligned contours. Points that are there stay."""
    check_outputs([output], [file, *recordings])
    session = [coil_options.read_whole(path, output) for path in recordings]
    coils = {name for recording in session for name in recording.coils}
    with blaming(file):
        contours = with_millimetres(contours_in(file), mm_per_pixel, facing)
        if not (shapes := contours.millimetres):
            raise FileError(file, "is in pixels; give --mm-per-pixel and --facing")
        fixed = {
            f: {name: shape[name] for name in coils & shape.keys()} for f, shape in shapes.items()
        }
        proposal = vt.propose_coil_points(shapes, contours.phones, session, fixed=fixed)
    both = {frame: {**proposal.points.get(frame, {}), **shape} for frame, shape in shapes.items()}
    kept = vt.Contours(
        millimetres=both, times=contours.times, scans=contours.scans, labels=contours.labels
    )
    tell([*vt.write_contours(output, kept), *proposal.notes()])


def coil_points_in_study(
    project: ProjectFile,
    recording: RecordingName = None,
    replace: Annotated[
        bool, Option("--replace", description="Keep only points that were dragged.")
    ] = False,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Propose every coil's point on all scans, and build the model again."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        notes = vt.propose_study_points(
            study, replace, progress, recording=study.recordings.named(recording)
        )
    tell(notes)


def place(
    project: ProjectFile,
    recording: RecordingName = None,
    scan: Annotated[
        str | None, Option(description="An ultrasound film, in place of a recording.")
    ] = None,
    shift: Annotated[tuple[float, float] | None, SHIFT] = None,
    rotate: Annotated[float | None, ROTATE] = None,
    components: Annotated[
        int | None,
        Option(ge=0, description="The size of the filter's state; 0 has it chosen for you."),
    ] = None,
    dynamics: Annotated[Dynamics | None, Option(description=DYNAMICS_HELP)] = None,
    smooth_tongues: Annotated[
        bool | None, Option(description="For tongues from coils alone.")
    ] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Place a session in the model, from the automatic guess, or set the filter.

    What is not given stays as it is. With no option, the placement is automatic again.
    """
    from napari_vocaltract.animation.registration.placement import adjusted
    from napari_vocaltract.project.modelling import driving
    from napari_vocaltract.project.modelling.scenes import place_scene, set_scene

    given = {"components": components, "dynamics": dynamics, "smooth_tongues": smooth_tongues}
    changes = {name: value for name, value in given.items() if value is not None}
    with opened_study(project, speaker, tracing_set) as study, study.store.editing("Place coils"):
        if changes:
            driving.change_filter(
                study, **changes | ({"components": None} if components == 0 else {})
            )
        driver = study.scans.named(scan) if scan else study.recordings.named(recording)
        if shift or rotate is not None:
            scene = set_scene(study, driver)
            movement = adjusted(scene.guess, scene.animation.model, rotate or 0, shift or (0, 0))
            place_scene(study, driver, movement)
        elif not changes:
            place_scene(study, driver, None)
