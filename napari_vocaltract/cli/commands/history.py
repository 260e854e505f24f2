"""Commands that step through a project's changes."""

from typing import TYPE_CHECKING

import typer

import napari_vocaltract as vt
from napari_vocaltract.cli.options import ProjectFile

if TYPE_CHECKING:
    from napari_vocaltract.project.history import Edit


def undo(project: ProjectFile) -> None:
    """Take back the last change, whether made here or in the panel."""
    with vt.Project(project) as opened:
        _report("undo", opened.undo())


def redo(project: ProjectFile) -> None:
    """Make the last undone change again."""
    with vt.Project(project) as opened:
        _report("redo", opened.redo())


def _report(verb: str, edit: Edit | None) -> None:
    typer.echo(f"{verb.title()}: {edit.name}" if edit else f"Nothing to {verb}.")
