"""Making shapes comparable point by point."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.anatomy import STRUCTURES, Structure, structure_for
from napari_vocaltract.geometry.curves import one_way, resample_all
from napari_vocaltract.geometry.types import Floats, Mask, Shapes
from napari_vocaltract.progress import Progress, reporting, unreported


@dataclass(frozen=True)
class Stack:
    """One structure in every shape, resampled to its fixed count and running the same way."""

    structure: Structure
    points: Floats
    """(shapes, count, 2), NaN for a shape that lacks the structure."""

    @property
    def present(self) -> Mask:
        return ~np.isnan(self.points[:, 0, 0])


def describe_structures(
    shapes: Shapes, known: Mapping[str, Structure] | None = None
) -> dict[str, Structure]:
    """Describe every structure that the shapes hold, the built-in ones first."""
    sizes: dict[str, int] = {}
    for shape in shapes.values():
        for name, points in shape.items():
            sizes[name] = max(sizes.get(name, 0), len(points))
    names = [name for name in dict.fromkeys([*STRUCTURES, *sizes]) if name in sizes]
    return {name: (known or {}).get(name) or structure_for(name, sizes[name]) for name in names}


def stack_structure(shapes: Shapes, structure: Structure) -> Stack:
    """Resample one structure in every shape. Curves take the direction of the majority."""
    traced = [shape.get(structure.name, np.zeros((0, 2))) for shape in shapes.values()]
    sizes = np.array([len(points) for points in traced])
    rows = np.flatnonzero(sizes == 1 if structure.count == 1 else sizes > 1)
    points = np.full((len(shapes), structure.count, 2), np.nan)
    if len(rows):
        points[rows] = one_way(resample_all([traced[row] for row in rows], structure.count))
    return Stack(structure, points)


def stack_shapes(
    shapes: Shapes, known: Mapping[str, Structure] | None = None, progress: Progress = unreported
) -> dict[str, Stack]:
    """Resample every structure of every shape."""
    structures = reporting(describe_structures(shapes, known).items(), progress)
    return {name: stack_structure(shapes, structure) for name, structure in structures}
