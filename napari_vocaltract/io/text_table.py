"""Delimited text as people and spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice, product

import numpy as np
import polars as pl

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.files import PathLike, read_text
from napari_vocaltract.io.head import HEAD_LINES, SEPARATORS
from napari_vocaltract.io.output import atomic_output

_MISSING = ["", "na", "nan", "n/a", "#n/a", "null", "none"]
_LARGEST_NUMBER = 1e12
_LINE = "\0line"
# A spreadsheet would run such a cell. A lone "@", which is schwa in SAMPA, is harmless.
_FORMULA = r"'*[=+\-@\t\r](?s:.)"


@dataclass(frozen=True)
class TextTable:
    """A table's cells as text, under lower-case column names."""

    path: PathLike
    headings: dict[str, str]
    """Each column's name as it was written."""
    cells: pl.DataFrame

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def texts(self, column: str) -> pl.Series:
        return self.cells[column].str.strip_chars().str.replace(f"^'({_FORMULA})", "$1")

    def numbers(self, column: str) -> Floats:
        """Return a column with NaN for its empty cells, or refuse a cell that is no number."""
        numbers, words = parse_numbers(self.cells[column])
        self.refuse(words, column, "is not a number")
        self.refuse(np.abs(numbers) > _LARGEST_NUMBER, column, "is out of range")
        return numbers

    def required_numbers(self, column: str) -> Floats:
        numbers = self.numbers(column)
        self.refuse(np.isnan(numbers), column, "is missing")
        return numbers

    def is_text(self, column: str) -> bool:
        """Say whether a column holds words and not one number."""
        numbers, words = parse_numbers(self.cells[column])
        return bool(words.any() and np.isnan(numbers).all())

    def indices(self, column: str) -> np.ndarray:
        """Return a column that must hold a whole number from 0 in every row."""
        grouped = self.cells[column].str.contains(r"^\s*\d{1,3}[.,]\d{3}\s*$").to_numpy()
        if not grouped.all():
            self.refuse(grouped, column, "is ambiguous; save it with no thousands separator")
        numbers = self.numbers(column)
        self.refuse(~(numbers >= 0) | (numbers % 1 != 0), column, "is not a whole number from 0")
        return numbers.astype(np.int64)

    def refuse(self, rows: np.ndarray, column: str, fault: str) -> None:
        """Raise an error for the first of the marked rows, if any is marked."""
        if rows.any():
            row = self.cells.row(int(rows.argmax()), named=True)
            cell = f"{self.headings[column]} {row[column][:40]!r}"
            raise FileError(self.path, f"line {row[_LINE]}: {cell} {fault}")


def parse_numbers(cells: pl.Series, missing: Sequence[str] = _MISSING) -> tuple[Floats, Mask]:
    """Return the cells' values, and which cells are neither a number nor marked as missing."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values.to_numpy(), np.zeros(len(cells), bool)
    texts = cells.fill_null("").str.strip_chars(' \t\r\n\xa0"')
    values = texts.str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
    words = values.is_null() & ~texts.str.to_lowercase().is_in(missing)
    return values.to_numpy(), words.to_numpy()


def guarded(text: str) -> str:
    """Return text as a cell that no spreadsheet runs as a formula."""
    return re.sub(f"^({_FORMULA})", r"'\1", text)


def unguarded(cell: str) -> str:
    return re.sub(f"^'({_FORMULA})", r"\1", cell)


def read_table(path: PathLike, is_header: Callable[[set[str]], bool], wanted: str) -> TextTable:
    """Read the table under the first row whose lower-case cells satisfy `is_header`."""
    text = re.sub(r"\r\n?", "\n", read_text(path))
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    for (number, line), separator in product(enumerate(lines), SEPARATORS):
        headings = [cell.strip() for cell in _cells(line, separator)]
        if is_header({heading.casefold() for heading in headings}):
            body = text[sum(len(title) + 1 for title in lines[:number]) :]
            return _parse(path, body, separator, headings, number + 1)
    raise FileError(path, f"is not {wanted}")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])


def _parse(
    path: PathLike, body: str, separator: str, headings: list[str], first_line: int
) -> TextTable:
    names = [heading.casefold() or f"\0{place}" for place, heading in enumerate(headings)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise FileError(path, f"has two columns called {twice[0]!r}")
    unfinished = body[body.rfind("\n") + 1 :]
    if unfinished.strip() and len(_cells(unfinished, separator)) < len(names):
        raise FileError(path, "is cut off: its last row is incomplete")
    try:
        cells = pl.read_csv(body.encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise FileError(path, _ragged_row(body, separator, len(names), first_line)) from error
    cells.columns = names
    cells = (
        cells.fill_null("")
        .with_row_index(_LINE, first_line + 1)
        .filter(pl.any_horizontal(pl.exclude(_LINE).str.strip_chars() != ""))
    )
    if cells.is_empty():
        raise FileError(path, "has a header but no rows")
    return TextTable(path, dict(zip(names, headings, strict=True)), cells)


def _ragged_row(body: str, separator: str, width: int, first_line: int) -> str:
    for number, line in islice(enumerate(StringIO(body), first_line), 1, None):
        if (count := len(_cells(line, separator))) > width:
            return f"line {number} has {count} cells under a header of {width}"
    return "has a quotation mark that is never closed"


def write_table(path: PathLike, parts: Iterable[pl.DataFrame]) -> None:
    """Write rows as CSV, a part at a time. NaN is left empty, and text stays text."""
    with atomic_output(path) as scratch, scratch.open("wb") as file:
        for number, part in enumerate(parts):
            part.with_columns(
                pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"),
                pl.col(pl.Float64).fill_nan(None).round(6) + 0.0,
            ).rename(guarded).write_csv(file, include_header=number == 0)
