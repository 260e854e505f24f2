"""Spline exports of Articulate Assistant Advanced, Cartesian and polar: a row a frame."""

import csv
import re
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import aaa_columns, cells
from napari_vocaltract.io.contours.aaa_columns import FRAME, LABEL, TIME, Columns
from napari_vocaltract.io.contours.structures import gathered, padded, structure_name
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.text_table import guarded, unguarded
from napari_vocaltract.wording import unused_name

# AAA exports DeepLabCut's three landmarks as two lines.
_LANDMARK_LINES = {
    "dlc_hyoidmandible": ("hyoid", "mandible"),
    "dlc_shorttendonmandible": ("shortTendon", "mandible"),
}


def recognises(head: Head) -> bool:
    row = _split(head.lines[0].rstrip())
    return aaa_columns.is_header(row) or aaa_columns.is_bare_row(row)


def _split(line: str) -> list[str]:
    # AAA quotes nothing, so a prompt may hold a lone quotation mark; R quotes whole cells.
    if line.count('"') % 2:
        return line.split("\t")
    return next(csv.reader([line], delimiter="\t"))


def read(path: PathLike) -> Contours:
    lines = cells.read_lines(path)
    first = _split(lines[0].rstrip())
    if aaa_columns.is_header(first):
        rows = [_split(line) for line in lines[1:]]
        columns = aaa_columns.from_header(first, _fullest(rows))
        rows = [_filled_if_untraced(row, columns) for row in rows]
        cells.check_widths(rows, columns.width)
    else:
        rows = [first, *map(_split, lines[1:])]
        is_palate = re.search("palat|roof", Path(path).stem, re.IGNORECASE)
        columns = aaa_columns.from_rows(rows, "hard_palate" if is_palate else "tongue")

    roles = columns.roles
    frames = list(range(len(rows)))
    if numbered := "frame" in roles:
        frames = cells.frame_numbers(cells.numbers(rows, [roles["frame"]])[:, 0], 0)
        if len(set(frames)) < len(frames):
            raise VocalTractError("has two rows for one frame")
    millimetres, confidence = gathered(frames, _blocks(rows, columns))
    times = cells.numbers(rows, [roles["time"]])[:, 0].tolist() if "time" in roles else []
    labels = [unguarded(row[roles["label"]].strip()) for row in rows] if "label" in roles else []
    polar = all("r" in parts for parts in columns.splines.values())
    return Contours(
        millimetres=millimetres,
        confidence=confidence,
        times={f: time for f, time in zip(frames, times, strict=False) if np.isfinite(time)},
        labels={f: label for f, label in zip(frames, labels, strict=False) if label},
        recordings={} if numbered else dict(enumerate(_recordings(rows, columns))),
        numbered=numbered,
        directed=not polar,
        about_apex=polar,
    ).renumbered({frame: frame for frame in millimetres})


def _fullest(rows: list[list[str]]) -> list[str]:
    if not rows:
        raise VocalTractError("has a header but no rows")
    return max(rows, key=lambda row: sum(map(bool, row)))


def _filled_if_untraced(row: list[str], columns: Columns) -> list[str]:
    """Where a frame has no spline, each block is one empty cell."""
    starts = [part[0] for parts in columns.splines.values() for part in parts.values()]
    rest = row[min(starts, default=0) :]
    return row + [""] * (columns.width - len(row)) if rest and not any(rest) else row


def _blocks(rows: list[list[str]], columns: Columns) -> dict[str, Floats]:
    blocks: dict[str, Floats] = {}
    for title, parts in columns.splines.items():
        block = _spline(title, {kind: cells.numbers(rows, part) for kind, part in parts.items()})
        landmarks = _LANDMARK_LINES.get(title.casefold(), ())
        if len(landmarks) == block.shape[1]:
            blocks |= {name: block[:, [place]] for place, name in enumerate(landmarks)}
            continue
        name = structure_name(title)
        if title.casefold() == "dlc_tongue" or (
            name == "tongue" and "frame" not in columns.roles and _runs_forwards(block)
        ):
            block = block[:, ::-1]
        blocks[unused_name(title, blocks) if name in blocks else name] = block
    return blocks


def _runs_forwards(block: Floats) -> bool:
    return bool(np.nansum(np.diff(block[..., 0])) > 0)


def _spline(title: str, parts: dict[str, Floats]) -> Floats:
    """Return (rows, points, 2), with confidence as a third value if there is any."""
    whole = {"x", "y"} <= parts.keys() or {"r", "angle"} <= parts.keys()
    if not whole or len({part.shape for part in parts.values()}) > 1:
        raise VocalTractError(f"lacks some of the columns of the spline {title}")
    if {"x", "y"} <= parts.keys():
        values = [parts["x"], parts["y"]]
    else:
        radii = np.where(parts["r"] > 0, parts["r"], np.nan)
        values = [radii * np.sin(parts["angle"]), radii * np.cos(parts["angle"])]
    if (confidence := parts.get("confidence")) is not None:
        values.append(confidence / (255 if (confidence > 100).any() else 100))
    block = np.stack(values, axis=2)
    if block.shape[1] > 1:
        block[(block[..., :2] == 0).all(axis=(1, 2))] = np.nan
    return block


def _recordings(rows: list[list[str]], columns: Columns) -> list[str]:
    """Name each row's recording by its number in the file and its prompt."""
    names: dict[tuple[str, ...], str] = {}
    found = []
    for row in rows:
        prompt = " ".join(row[columns.roles["prompt"]].split()) if "prompt" in columns.roles else ""
        key = (prompt, *(row[column] for column in columns.identity))
        found.append(names.setdefault(key, f"{len(names) + 1}: {prompt}".removesuffix(": ")))
    return found


def write(path: PathLike, contours: Contours) -> list[str]:
    blocks = padded(contours.millimetres)
    header = [FRAME, TIME, LABEL] + [
        f"{axis}{point} {'Tongue' if name == 'tongue' else name}"
        for name, block in blocks.items()
        for point in range(block.shape[1])
        for axis in "XY"
    ]
    values = np.concatenate(list(blocks.values()), axis=1)
    rows = [
        [
            str(frame),
            *cells.number_cells(np.array(contours.times.get(frame, np.nan)), ""),
            guarded(" ".join(contours.labels.get(frame, "").split())),
            *cells.number_cells(points, "*"),
        ]
        for frame, points in zip(sorted(contours.millimetres), values, strict=True)
    ]
    # Row numbers must not come back as frame numbers.
    start = 0 if contours.numbered else 1
    cells.write_rows(path, (row[start:] for row in [header, *rows]), "\t")
    return []
