"""What commands print: notes, tables and progress."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

from napari_vocaltract.progress import Progress


def tell(lines: Iterable[str]) -> None:
    """Print notes on standard error, apart from any result."""
    for line in lines:
        typer.echo(line, err=True)


def exit_naming(failures: Sequence[str]) -> None:
    """End with status 2 and a line for each failure, if there is any."""
    if failures:
        tell(f"vocaltract: {failure}" for failure in failures)
        raise typer.Exit(2)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) + 2 for cells in zip(*rows, strict=True)]
    for name, *figures in rows:
        typer.echo(
            name.ljust(widths[0]) + "".join(map(str.rjust, figures, widths[1:], strict=True))
        )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error, if that is a terminal and the work takes a while."""
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, delay=0.5) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
