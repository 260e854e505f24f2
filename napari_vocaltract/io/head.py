"""The start of a file, by which contour files and recordings are recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import PathLike, checked_file, head_of

MAX_BYTES = 2 * 2**30
SEPARATORS = ",;\t|"
HEAD_LINES = 50
"""A table's header is sought this far down."""
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class Head:
    """The start of a file, which is enough to tell its format."""

    path: Path
    data: bytes

    @classmethod
    def of(cls, path: PathLike) -> Head:
        return cls(Path(path), head_of(checked_file(path), _HEAD_BYTES))

    @cached_property
    def text(self) -> str:
        """The ASCII, in which every format's marks are written, with U+FFFD for other bytes."""
        return self.data.replace(b"\0", b"").decode("ascii", "replace").lstrip("\ufffd")

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are not blank. Only their ASCII is kept, in any encoding."""
        lines = self.text.replace("\ufffd", "").splitlines()
        return [line for line in lines if line.strip()][:HEAD_LINES]

    @cached_property
    def numbers(self) -> Floats:
        """The first rows of a file of nothing but numbers; for any other file, no rows."""
        try:
            # The last line may be cut, by the end of the head or by damage.
            return number_rows("\n".join(self.lines[:-1] or self.lines) + "\n")
        except VocalTractError:
            return np.empty((0, 0))

    def has_columns(self, is_header: Callable[[set[str]], bool]) -> bool:
        """Say whether one of the first lines has the wanted lower-case cells."""
        rows = (re.split(f"[{SEPARATORS}]", line.casefold()) for line in self.lines)
        return any(is_header({cell.strip(' "') for cell in row}) for row in rows)

    def header(self, end: bytes) -> tuple[list[str], int]:
        """Return the lines before the one that holds `end`, and the offset after that one."""
        stop = self.data.find(end)
        offset = self.data.find(b"\n", stop) + 1
        if stop < 0 or not offset:
            raise VocalTractError("is cut off or damaged: its header does not end")
        return self.data[:stop].decode("latin-1").splitlines(), offset


def number_rows(text: str) -> Floats:
    """Return (rows, columns) from text with no header."""
    commas_are_decimal = "\t" in text[:4096] or ";" in text[:4096]
    spaced = text.replace(",", "." if commas_are_decimal else " ").replace(";", " ")
    lines = [line for line in spaced.splitlines() if line.strip()]
    if not lines:
        raise VocalTractError("holds no samples")
    if len(lines[-1].split()) < len(lines[0].split()) or _ends_in_a_number(spaced, lines):
        raise VocalTractError("is cut off: its last row is incomplete")
    try:
        return np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError as error:
        raise VocalTractError("has a row of another length, or a cell that is no number") from error


def _ends_in_a_number(text: str, lines: list[str]) -> bool:
    """Say whether the text stops in a cell that is shorter than the hundred above it."""
    *above, last = (len(line.split()[-1]) for line in lines[-101:])
    return not text[-1].isspace() and len(above) == 100 and last < min(above)
