"""What the formats share: a header of keys, then rows of numbers as text or as binary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.files import PathLike, checked_file
from napari_vocaltract.io.recordings.sensors import MAX_BYTES, quality_of, with_gaps

_HEAD_BYTES = 2**16
_HEAD_LINES = 50


@dataclass(frozen=True)
class Head:
    """The start of a file, which is enough to tell its format."""

    path: Path
    data: bytes

    @classmethod
    def of(cls, path: PathLike) -> "Head":
        with blaming(path), checked_file(path).open("rb") as file:
            return cls(Path(path), file.read(_HEAD_BYTES))

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are not blank. Only their ASCII is kept, in any encoding."""
        text = self.data.replace(b"\0", b"").decode("ascii", "ignore")
        return [line for line in text.splitlines() if line.strip()][:_HEAD_LINES]

    @cached_property
    def numbers(self) -> Floats:
        """The first rows of a file of nothing but numbers; for any other file, no rows."""
        try:
            # The last line may be cut, by the end of the head or by damage.
            return number_rows("\n".join(self.lines[:-1] or self.lines) + "\n")
        except VocalTractError:
            return np.empty((0, 0))

    def header(self, end: bytes) -> tuple[list[str], int]:
        """Return the lines before the one that holds `end`, and the offset after that one."""
        stop = self.data.find(end)
        offset = self.data.find(b"\n", stop) + 1
        if stop < 0 or not offset:
            raise VocalTractError("is cut off or damaged: its header does not end")
        return self.data[:stop].decode("latin-1").splitlines(), offset


def header_number(header: Mapping[str, str], key: str) -> float:
    try:
        value = float(header[key])
    except (KeyError, ValueError):
        value = np.nan
    if not abs(value) < 1e15:
        raise VocalTractError(f"its header has no valid {key}")
    return value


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


def binary_rows(path: Path, offset: int, row: np.dtype, claimed: float | None = None) -> np.ndarray:
    """Map the rows that fill a file from `offset`. `claimed` is the header's count of them."""
    size = checked_file(path, MAX_BYTES).stat().st_size
    count, spare = divmod(size - offset, row.itemsize)
    check_row_count(max(count, 0), claimed)
    if count < 0 or (spare and claimed is None):
        raise VocalTractError("is cut off: its last sample is incomplete")
    if not count:
        raise VocalTractError("holds no samples")
    return np.asarray(np.memmap(path, row, "r", offset, (count,)))


def check_row_count(count: int, claimed: float | None) -> None:
    if claimed is not None and claimed != count:
        fault = "is cut off" if claimed > count else "is damaged"
        raise VocalTractError(f"{fault}: it claims {claimed:,.0f} samples and holds {count:,}")


def coil_axes(parts: Mapping[str, int]) -> list[int]:
    """Return the places of a coil's coordinates, or none if it has fewer than two."""
    places = [parts[axis] for axis in "xyz" if axis in parts]
    return places if len(places) > 1 else []


def coil_tracks(
    channels: Sequence[Floats], coils: Mapping[str, Mapping[str, int]], missing: Mask | bool = False
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return each coil's positions and quality. One with only y and z keeps those letters."""
    positions, quality = {}, {}
    for name, parts in coils.items():
        axes = "xyz" if "z" in parts else "xy"
        track = [channels[parts[a]] if a in parts else np.zeros(len(channels[0])) for a in axes]
        positions[name] = with_gaps(np.column_stack(track), missing)
        if "quality" in parts:
            quality[name] = quality_of(channels[parts["quality"]])
    return positions, quality
