"""How commands end when they have gone on past bad files."""

from collections.abc import Sequence

import typer

from napari_vocaltract.cli.options import tell


def exit_naming(failures: Sequence[str]) -> None:
    """End with status 2 and a line for each failure, if there is any."""
    if failures:
        tell(f"vocaltract: {failure}" for failure in failures)
        raise typer.Exit(2)
