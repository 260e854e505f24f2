"""Commands that open napari."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from napari_vocaltract.cli.options import Facing, Modality, ProjectFile, Scale, Speaker
from napari_vocaltract.cli.terminal import progress_bar
from napari_vocaltract.errors import FileError, VocalTractError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.gui.panel import Panel
    from napari_vocaltract.project.intake.opening import Opening


def open_window(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...")] = None,
    project: Annotated[
        Path | None,
        Option(description="The project to keep the work in; made if it does not exist."),
    ] = None,
    modality: Modality = None,
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Open napari with the panel, on a project, scans or recordings."""
    for path in paths or ():
        with blaming(path):
            if not path.exists():
                raise FileError(path, "is neither a file nor a command; see `vocaltract --help`")
    _require_display()
    from napari_vocaltract.io.sorting import by_kind
    from napari_vocaltract.project.intake.opening import Opening, open_paths

    # Recordings and contours wait for the window, which shows them before they are imported.
    files = by_kind(paths or [])
    at_once = files.pop("project", []) + files.pop("scan", [])
    with progress_bar() as progress:
        opening = open_paths(at_once, project, progress) if at_once or project else Opening()
    if opening.study:
        opening.study.scans.calibrate(
            *opening.scans, mm_per_pixel=mm_per_pixel, facing=facing, modality=modality
        )
    _show(
        opening, lambda panel: panel.open_soon([path for each in files.values() for path in each])
    )


def live(
    project: ProjectFile,
    scan: Annotated[
        str, Argument(metavar="SCAN", description="A film of it with a few traced frames.")
    ],
    source: Annotated[
        str,
        Option(description="A capture device, a stream's address or a file. By default, the film."),
    ] = "",
    speaker: Speaker = None,
) -> None:
    """Open napari, and show the tract that live ultrasound drives beside its picture."""
    _require_display()
    from napari_vocaltract.project.intake.opening import Opening
    from napari_vocaltract.project.project import Project

    opened = Project(project)
    with blaming(project):
        entry = (study := opened.study(speaker)).scans.named(scan)
        if entry.modality != "ultrasound" or not study.is_traced(entry):
            raise VocalTractError(f"{scan} is not an ultrasound film with traced frames")
    _show(Opening(opened, study), lambda panel: panel.go_live(entry, source))


def demo(
    out: Annotated[
        Path | None,
        Option(metavar="DIR", description="Open no window, and write the results here."),
    ] = None,
) -> None:
    """Open the sample study or, with no display, write its film, figures and tables."""
    if out is None and _has_display():
        from napari_vocaltract.project.intake.opening import open_paths
        from napari_vocaltract.project.intake.sample import library_sample

        _show(open_paths([library_sample()]))
        return
    from napari_vocaltract.project.intake.sample import write_sample_results

    folder = out or Path("demo-output")
    with blaming(folder), progress_bar() as progress:
        folder.mkdir(parents=True, exist_ok=True)
        for path in write_sample_results(folder, progress):
            typer.echo(f"Wrote {path.resolve()}")


def _has_display() -> bool:
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or bool(named)


def _require_display() -> None:
    if not _has_display():
        raise VocalTractError("there is no display to open a window on; see `vocaltract --help`")


def _show(opening: Opening, then: Callable[[Panel], None] = lambda panel: None) -> None:
    try:
        from napari_vocaltract.gui.plugin import run
    except ImportError as error:
        advice = "install the package's `qt` extra, or on Linux run `make demo`"
        raise VocalTractError(f"Qt did not load ({error}); {advice}") from error
    run(opening, then)
