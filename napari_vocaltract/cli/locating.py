"""The command for a project whose files have moved or changed."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import napari_vocaltract as vt
from napari_vocaltract.cli.corpus import exit_naming
from napari_vocaltract.cli.options import progress_bar
from napari_vocaltract.cli.study import ProjectFile
from napari_vocaltract.errors import blaming
from napari_vocaltract.wording import counted


def locate(
    project: ProjectFile,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to look in.")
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
