"""Commands that track, and that build a palate from what was tracked."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli.inputs import (
    at_offset,
    check_outputs,
    contours_in,
    in_pixels_of,
    opened_study,
)
from napari_vocaltract.cli.options import (
    ContourFile,
    Facing,
    Modality,
    Offset,
    Output,
    ProbeOrigin,
    ProjectFile,
    Scale,
    ScanFile,
    ScanName,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.selecting import with_selection
from napari_vocaltract.cli.terminal import exit_naming, progress_bar, tell
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.wording import counted

if TYPE_CHECKING:
    from napari_vocaltract.project.selection import Selection

Jobs = Annotated[int | None, Option(ge=1, le=256, description="Processes. By default, one a core.")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        description="A Dask scheduler, whose workers see the scan at the same path.",
    ),
]
Count = Annotated[int, Option(ge=1, le=100, description="How many.")]
Swallow = Annotated[
    tuple[int, int] | None,
    Option(
        metavar="FIRST LAST",
        description="A swallow's frames. Without, the result is a lower bound.",
    ),
]


def track(
    scan_path: ScanFile,
    keys: Annotated[Path, Argument(metavar="KEYS")],
    output: Output,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    offset: Offset = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Trace every frame from the traced ones, with a confidence for each point."""
    scan = at_offset(vt.open_scan(scan_path), offset)
    check_outputs([output], [keys, *scan.files])
    traced = in_pixels_of(scan, keys, mm_per_pixel, facing, modality)
    with blaming(scan_path), progress_bar() as progress:
        tracked = vt.track(
            scan,
            traced,
            mm_per_pixel=mm_per_pixel,
            modality=modality,
            facing=facing,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    tell(vt.write_contours(output, tracked))


def suggest(scan_path: ScanFile, count: Count = 5) -> None:
    """Print the frames that it pays most to trace first."""
    with progress_bar() as progress:
        typer.echo(" ".join(map(str, vt.frames_to_trace(vt.open_scan(scan_path), count, progress))))


def palate(
    file: ContourFile,
    output: Output,
    swallow: Swallow = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    probe_origin: ProbeOrigin = None,
) -> None:
    """Build the palate from the upper envelope of tracked tongues."""
    check_outputs([output], [file])
    with blaming(file):
        contours = contours_in(file)
        given = vt.Calibration(mm_per_pixel, facing) if mm_per_pixel and facing else None
        if (calibration := given or contours.calibration()) is None:
            raise FileError(file, "a palate needs --mm-per-pixel and --facing")
        found = vt.palate_from(contours, calibration, _stretch(swallow), probe_origin)
    vt.write_palate(output, found)


@with_selection
def track_in_study(
    project: ProjectFile,
    selection: Selection,
    scan: Annotated[
        str | None,
        Argument(metavar="[SCAN]", description="By default, every scan of every speaker."),
    ] = None,
    all_scans: Annotated[
        bool, Option("--all", description="Also the speaker's like scans.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    speaker: Annotated[str | None, Option(description="Only this speaker's scans.")] = None,
    tracing_set: TracingSet = None,
) -> None:
    """Track all that is pending, or one scan. Run it again to resume or to use new tracings."""
    from napari_vocaltract.project.tracking.corpus import track_project
    from napari_vocaltract.project.tracking.runs import like_scans

    failures: list[str] = []
    with vt.Project(project) as opened, blaming(project), progress_bar() as progress:
        if scan is None:
            frames, failures = track_project(
                opened, speaker, tracing_set, jobs, scheduler, progress, selection
            )
        else:
            study = opened.study(speaker, tracing_set)
            entry = study.scans.named(scan)
            scans = like_scans(study, entry) if all_scans else [entry]
            frames = vt.track_study(study, scans, jobs, scheduler, progress, selection)
    typer.echo(f"Tracked {counted(frames, 'picture')}.")
    exit_naming(failures)


def review(
    project: ProjectFile,
    scan: ScanName,
    count: Count = 5,
    accept: Annotated[
        int | None, Option(metavar="FRAME", description="First vouch for this one.")
    ] = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """List the most doubtful pictures or, if none is tracked, those to trace first."""
    from napari_vocaltract.project.tracking.review import titles

    with opened_study(project, speaker, tracing_set) as study:
        entry = study.scans.named(scan)
        if accept is not None:
            vt.accept(study, entry.site(accept))
        quality = vt.Quality(study, vt.Reel.around(study, entry))
        doubtful = quality.most_doubtful(count)
        chosen = doubtful or quality.suggest(count)
    for index, title in zip(chosen, titles(quality.reel, chosen), strict=True):
        typer.echo(f"{title}: {quality.error_mm[index]:.2f} mm" if doubtful else title)


def not_visible(
    project: ProjectFile,
    scan: ScanName,
    first: int,
    last: int,
    structure: str = "tongue",
    undo: Annotated[bool, Option("--visible", description="Take the mark away.")] = False,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Mark a stretch of frames in which a structure cannot be seen."""
    with opened_study(project, speaker, tracing_set) as study:
        frames = range(min(first, last), max(first, last) + 1)
        vt.mark_not_visible(study, study.scans.named(scan), frames, structure, hidden=not undo)


def palate_in_study(
    project: ProjectFile,
    scan: ScanName,
    swallow: Swallow = None,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Give a scan's session its palate, from a swallow or from all its tracked tongues."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        vt.build_palate(study, study.scans.named(scan), _stretch(swallow), progress=progress)


def _stretch(frames: Swallow) -> range | None:
    return range(min(frames), max(frames) + 1) if frames else None
