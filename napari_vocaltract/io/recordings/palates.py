"""A recording's own palate, in that recording's coordinates."""

import re
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import blaming
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.recordings.outlines import (
    NAMED,
    as_structure,
    is_outline,
    outline_points,
    outline_unit,
)
from napari_vocaltract.io.recordings.setup import Setup


def palate_beside(path: PathLike) -> Path | None:
    """Return the palate outline in a recording's folder whose name suits it best, if any."""
    return _beside(Path(path), "pal")


def read_palate(path: PathLike, setup: Setup, speaker: str | None = None) -> dict[str, Floats]:
    """Return `hard_palate`, and `pharynx_wall` if one lies beside it, as `arrange` places coils.

    `speaker`, or a recording's name that starts with it, picks from a file of several palates.
    """
    found = _placed(Path(path), setup, speaker)
    if pharynx := _beside(Path(path), "pha"):
        found = _placed(pharynx, setup, speaker) | found
    return dict(sorted(found.items()))


def _placed(path: Path, setup: Setup, speaker: str | None) -> dict[str, Floats]:
    with blaming(path):
        points = outline_points(path, speaker)
        points = points * outline_unit(points, setup.mm_per_unit)
        origin, axes = setup.frame()
    if points.shape[1] == 2:
        # The two columns are the midsagittal axes, in the file's order.
        lateral = next(n for n, axis in enumerate("xyz") if axis not in setup.front + setup.up)
        points = np.insert(points, lateral, origin[lateral], axis=1)
    return as_structure((points - origin) @ axes[:2].T)


def _beside(path: Path, kind: str) -> Path | None:
    """Another speaker's outline has a word in its name that this file's name lacks."""
    with blaming(path):
        files = sorted(path.parent.iterdir())
    suited = [
        file
        for file in files
        if any(word.casefold().startswith(kind) for word in NAMED.findall(file.name))
        and file != path
        and _words(file) <= _words(path)
        and is_outline(file)
    ]
    return max(suited, key=lambda file: len(_words(file)), default=None)


def _words(path: Path) -> set[str]:
    return set(re.findall(r"[^\W_]+", NAMED.sub(" ", path.stem).casefold())) - {"trace"}
