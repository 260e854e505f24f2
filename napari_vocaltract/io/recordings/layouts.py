"""What the formats share: a header of keys, then rows of numbers as text or as binary."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.files import checked_file
from napari_vocaltract.io.head import MAX_BYTES
from napari_vocaltract.io.recordings.sensors import quality_of, with_gaps


def header_number(header: Mapping[str, str], key: str) -> float:
    try:
        value = float(header[key])
    except KeyError, ValueError:
        value = np.nan
    if not abs(value) < 1e15:
        raise VocalTractError(f"its header has no valid {key}")
    return value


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
