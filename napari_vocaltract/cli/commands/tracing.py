"""Commands that trace single pictures."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.choices import SnapMethod
from napari_vocaltract.cli.inputs import at_offset, check_outputs, in_pixels_of, opened_study
from napari_vocaltract.cli.options import (
    Facing,
    Frame,
    Modality,
    Offset,
    Output,
    ProjectFile,
    Scale,
    ScanFile,
    ScanName,
    Speaker,
    TracingSet,
)
from napari_vocaltract.cli.terminal import progress_bar, tell
from napari_vocaltract.errors import blaming

Method = Annotated[
    SnapMethod, Option(description="classic is Xu and Prince's snake with no additions.")
]


def snap(
    scan_path: ScanFile,
    rough: Annotated[Path, Argument(metavar="ROUGH")],
    output: Output,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
    offset: Offset = None,
    method: Method = "guided",
) -> None:
    """Attract each rough curve, in pixels, to the edge in its frame."""
    scan = at_offset(vt.open_scan(scan_path), offset)
    check_outputs([output], [rough, *scan.files])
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


def structure(
    project: ProjectFile,
    name: str,
    point: Annotated[bool, Option("--point", description="A labelled point, not a curve.")] = False,
    steady: Annotated[bool, Option("--steady", description="It moves with the skull.")] = False,
    on: Annotated[str | None, Option(description="The curve that the point slides along.")] = None,
) -> None:
    """Add a structure of your own, for all speakers."""
    with vt.Project(project) as opened, blaming(project):
        study = opened.study(opened.last_speaker())
        study.add_structure(name, "point" if point else "curve", steady=steady, contour=on)


def trace(
    project: ProjectFile,
    scan: ScanName,
    structure: str,
    clicks: Annotated[list[float], Argument(metavar="X Y [X Y]...", description="In pixels.")],
    frame: Frame = 0,
    snap: Annotated[bool, Option(description="Attract a curve to the picture.")] = True,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Trace a curve, label a point, or place an incisor by its biting edge and root."""
    with opened_study(project, speaker, tracing_set) as study:
        vt.trace(study, study.scans.named(scan).site(frame), structure, clicks, snap)


def start_from(
    project: ProjectFile,
    source: Annotated[str, Argument(metavar="FINISHED", description="The traced scan's name.")],
    scan: ScanName,
    source_frame: Annotated[int, Option(description="The frame of the finished scan.")] = 0,
    frame: Frame = 0,
    snap: Annotated[bool, Option(description="Attract the curves to the picture.")] = True,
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
