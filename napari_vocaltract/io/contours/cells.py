"""Text with no header, or with one that does not name each column once."""

import csv
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.files import PathLike, checked_file, read_text
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.io.text_table import parse_numbers

MAX_BYTES = 256 * 2**20
LARGEST_NUMBER = 1e9
_MISSING = ["", "*", "na", "nan"]


def read_lines(path: PathLike) -> list[str]:
    """Return the lines that are not blank."""
    text = read_text(checked_file(path, MAX_BYTES)).replace("\r", "\n")
    return [line for line in text.split("\n") if line.strip(" \t,;")]


def _parsed(cells: Iterable[str]) -> tuple[Floats, Mask]:
    return parse_numbers(pl.Series(list(cells), dtype=pl.String), _MISSING)


def are_numbers(cells: Iterable[str]) -> bool:
    return not _parsed(cells)[1].any()


def numbers(rows: Sequence[Sequence[str]], columns: Sequence[int]) -> Floats:
    """Return these columns as (rows, columns). No error quotes a cell: it may be a name."""
    values, words = _parsed(row[column] for row in rows for column in columns)
    if (wrong := words | (np.abs(values) > LARGEST_NUMBER)).any():
        row, place = divmod(int(wrong.argmax()), len(columns))
        fault = "is not a number" if words[wrong.argmax()] else "is out of range"
        raise VocalTractError(f"row {row + 1}, column {columns[place] + 1} {fault}")
    return values.reshape(len(rows), len(columns))


def check_widths(rows: Sequence[Sequence[str]], width: int) -> None:
    """Refuse rows that are not `width` cells long, but for empty cells at their ends."""
    if not rows:
        raise VocalTractError("has a header but no rows")
    for number, row in enumerate(rows, 1):
        if len(row) < width or any(cell.strip() for cell in row[width:]):
            fault = "is cut off" if number == len(rows) and len(row) < width else "is uneven"
            raise VocalTractError(f"{fault}: row {number} has {len(row)} cells, not {width}")


def frame_numbers(values: Floats, first: int) -> list[int]:
    """Return frames from 0, given those of a file that counts from `first`."""
    if not ((values >= first) & (values <= LARGEST_NUMBER) & (values == np.floor(values))).all():
        raise VocalTractError(f"has a frame that is not a whole number from {first}")
    return (values.astype(np.int64) - first).tolist()


def number_cells(values: Floats, missing: str) -> list[str]:
    return [missing if np.isnan(value) else str(value) for value in np.round(values, 6).ravel()]


def write_rows(path: PathLike, rows: Iterable[Sequence[str]], separator: str) -> None:
    with atomic_output(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
