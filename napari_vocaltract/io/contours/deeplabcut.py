"""DeepLabCut's labels and predictions: a row a picture, under three or four header rows."""

import csv
import re
from collections import Counter
from pathlib import Path, PureWindowsPath

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import cells
from napari_vocaltract.io.contours.structures import (
    gathered,
    is_known_curve,
    padded,
    structure_name,
)
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.text_table import guarded, unguarded

# The speech models' tongue, from tip to root.
_TONGUE = [
    *(f"tongue{part}{n}" for part in ("Tip", "Blade", "Dorsum", "Body", "Root") for n in (2, 1)),
    "vallecula",
]
_TONGUE_PLACES = {part.casefold(): place for place, part in enumerate(_TONGUE)}
_FIRST_LINE = re.compile(r'"?scorer"?([,;\t])', re.IGNORECASE)
_EXTRACTED = re.compile(r"img(\d{1,9})\.\w+")


def recognises(head: Head) -> bool:
    return bool(_FIRST_LINE.match(head.lines[0]))


def read(path: PathLike) -> Contours:
    lines = cells.read_lines(path)
    separator = found[1] if (found := _FIRST_LINE.match(lines[0])) else ","
    rows = list(csv.reader(lines, delimiter=separator))
    titles = [row[0].strip().casefold() for row in rows[:4]]
    if "bodyparts" not in titles or "coords" not in titles[titles.index("bodyparts") :]:
        raise VocalTractError("lacks DeepLabCut's bodyparts and coords rows")
    depth = titles.index("coords") + 1
    header, rows = dict(zip(titles[:depth], rows, strict=False)), rows[depth:]
    axes = [cell.strip().casefold() for cell in header["coords"]]
    if "x" not in axes or any(len(row) != len(axes) for row in header.values()):
        raise VocalTractError("has DeepLabCut header rows that do not match each other")
    if "z" in axes:
        raise VocalTractError("holds triangulated 3-D points, which lie on no picture")
    cells.check_widths(rows, len(axes))

    index = [PureWindowsPath(*row[: axes.index("x")]) for row in rows]
    digits = [_EXTRACTED.fullmatch(each.name) for each in index]
    predicted = all(re.fullmatch("[0-9]{1,9}", str(each)) for each in index)
    frames = [int(str(each)) for each in index] if predicted else [int(d[1]) for d in digits if d]
    folders = {folder: str(n) for n, folder in enumerate(Counter(e.parent for e in index), 1)}
    if not (numbered := len(set(frames)) == len(rows) and len(folders) == 1):
        frames = list(range(len(rows)))
    pixels, confidence = gathered(frames, _blocks(rows, header, axes))
    named = {} if predicted else dict(zip(frames, index, strict=True))
    return Contours(
        pixels,
        confidence=confidence,
        pictures={frame: each.name for frame, each in named.items()},
        recordings={f: folders[e.parent] for f, e in named.items()} if len(folders) > 1 else {},
        numbered=numbered,
    ).renumbered({frame: frame for frame in pixels})


def _blocks(
    rows: list[list[str]], header: dict[str, list[str]], axes: list[str]
) -> dict[str, Floats]:
    wanted = ["x", "y", "likelihood"] if "likelihood" in axes else ["x", "y"]
    individuals = header.get("individuals", [""] * len(axes))
    curves: dict[tuple[str, str], dict[int, int]] = {}
    for column in (column for column, axis in enumerate(axes) if axis == "x"):
        part = unguarded(header["bodyparts"][column].strip())
        name, place = _place_of(part)
        places = curves.setdefault((individuals[column], name), {})
        if axes[column : column + len(wanted)] != wanted or place in places or not name:
            raise VocalTractError(f"has missing or repeated columns for body part {part[:40]!r}")
        places[place] = column
    blocks: dict[str, Floats] = {}
    for (individual, name), places in curves.items():
        columns = [places[place] + axis for place in sorted(places) for axis in range(len(wanted))]
        block = cells.numbers(rows, columns).reshape(len(rows), len(places), -1)
        if np.isfinite(block).any():
            blocks[f"{name} ({individual})" if name in blocks else name] = block
    return blocks


def _place_of(part: str) -> tuple[str, int]:
    """Return the structure to which a body part belongs, and its place along it."""
    if part.casefold() in _TONGUE_PLACES:
        return "tongue", _TONGUE_PLACES[part.casefold()]
    found = re.fullmatch(r"(.+?)(_p|[ _-]?)(\d{1,6})", part)
    if found and (found[2] == "_p" or is_known_curve(found[1])):
        return structure_name(found[1]), int(found[3])
    return structure_name(part), 0


def write(path: PathLike, contours: Contours) -> list[str]:
    """Write labels. DeepLabCut wants them as labeled-data/VIDEO/CollectedData_SCORER.csv."""
    blocks = padded(contours.pixels)
    parts = []
    for name, block in blocks.items():
        count = block.shape[1]
        if name == "tongue" and count == len(_TONGUE):
            parts += _TONGUE[::-1]
            blocks[name] = block[:, ::-1]
        else:
            parts += [f"{name}_p{point}" for point in range(count)] if count > 1 else [name]
    target = Path(path).absolute()
    scorer = found[1] if (found := re.match("CollectedData_(.+)", target.stem)) else "vocaltract"
    folder = target.parent.name if target.parent.parent.name == "labeled-data" else "video"
    frames = sorted(contours.pixels)
    pictures = [contours.pictures.get(frame, f"img{frame:03}.png") for frame in frames]
    values = np.concatenate(list(blocks.values()), axis=1)
    rows = [
        ["scorer", *[guarded(scorer)] * (2 * len(parts))],
        ["bodyparts", *(guarded(part) for part in parts for _ in "xy")],
        ["coords", *"xy" * len(parts)],
        *(
            [f"labeled-data/{folder}/{picture}", *cells.number_cells(points, "")]
            for picture, points in zip(pictures, values, strict=True)
        ),
    ]
    cells.write_rows(path, rows, ",")
    if "tongue" in blocks and _TONGUE[0] not in parts:
        return [
            f"The tongue does not have the {len(_TONGUE)} points of DeepLabCut's speech models."
        ]
    return []
