"""Traced frames, and the one row of points that stands for all their structures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from napari_vocaltract.anatomy import Structure, structure_for
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, one_way, resample
from napari_vocaltract.geometry.types import Floats, Picture, Shape
from napari_vocaltract.tracing.snap import in_millimetres

HANDLE_MM = 4.0
_FEWEST_HANDLES, _MOST_HANDLES = 7, 64


@dataclass(frozen=True)
class Key:
    """A traced picture. Keys may differ in their structures, point counts and directions."""

    picture: Picture
    shape: Shape
    """In pixels."""
    frame: int | None = None
    """Its frame in the scan being tracked, if it is from that scan and that scan is a film."""


@dataclass(frozen=True)
class Part:
    """A structure and its place in the row of all points."""

    name: str
    structure: Structure
    span: slice

    @property
    def count(self) -> int:
        return int(self.span.stop - self.span.start)

    @property
    def is_curve(self) -> bool:
        return self.structure.kind == "curve" and self.count > 1


@cache
def along(count: int, sigma: float, fineness: int = 1) -> Floats:
    """Return the matrix that averages round each handle, over `sigma` handles.

    It takes values at `fineness` times the handles' rate.
    """
    places = np.arange((count - 1) * fineness + 1) / fineness
    weights = np.exp(-(((places - np.arange(count)[:, None]) / sigma) ** 2) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def lay_out(
    keys: Sequence[Key], mm_per_pixel: float, structures: Mapping[str, Structure]
) -> tuple[tuple[Part, ...], Floats]:
    """Return the parts, and (keys, points, 2) in millimetres with NaN where a key lacks one."""
    parts: list[Part] = []
    blocks: list[Floats] = []
    for name in dict.fromkeys(name for key in keys for name in key.shape):
        traced = dict(_tracings(keys, name, mm_per_pixel))
        if not traced:
            continue
        most = max(map(len, traced.values()))
        structure = structures.get(name) or structure_for(name, most)
        traced = {index: points for index, points in traced.items() if len(points) >= min(most, 2)}
        alike = _alike(list(traced.values()), structure)
        block = np.full((len(keys), *alike.shape[1:]), np.nan)
        block[list(traced)] = alike
        start = parts[-1].span.stop if parts else 0
        parts.append(Part(name, structure, slice(start, start + block.shape[1])))
        blocks.append(block)
    if not parts:
        raise VocalTractError("there is nothing to track from: trace at least one frame")
    return tuple(parts), np.concatenate(blocks, axis=1)


def _tracings(keys: Sequence[Key], name: str, mm_per_pixel: float) -> Iterator[tuple[int, Floats]]:
    for index, key in enumerate(keys):
        points = np.asarray(key.shape.get(name, ()), float)
        if not np.isfinite(points).all():
            raise VocalTractError(f"a traced {name} has a point without an x or a y")
        if len(points):
            yield (
                index,
                in_millimetres(points, mm_per_pixel) if len(points) > 1 else points * mm_per_pixel,
            )


def _alike(curves: list[Floats], structure: Structure) -> Floats:
    """Give the curves one count of points, and the direction that most of them have."""
    counts = {len(curve) for curve in curves}
    if counts == {1} or (structure.kind == "template" and len(counts) == 1):
        even = np.stack(curves)
    else:
        length = np.median([arc_lengths(curve)[-1] for curve in curves])
        count = int(np.clip(round(length / HANDLE_MM) + 1, _FEWEST_HANDLES, _MOST_HANDLES))
        even = np.stack([resample(curve, count) for curve in curves])
    return one_way(even)
