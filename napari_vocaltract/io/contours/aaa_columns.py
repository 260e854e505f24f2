"""Which columns of an Articulate Assistant Advanced export hold what."""

import re
from dataclasses import dataclass, field

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.contours import cells

FAN_LINES = 42
FRAME, TIME, LABEL = "Frame from 0", "Time of sample in recording", "Annotation Title"

# One heading for one column, such as `X0 Tongue`, or for a whole block of them.
_SINGLE = re.compile(r"(x|y|confidence) ?(\d+) (.+)", re.IGNORECASE)
_BLOCK = re.compile(
    r"(number of points|x, ?y|r|angle|confidence)\b.*?\bof spline\W*?\"+([^\"]+)", re.IGNORECASE
)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]+\d\d?[:.]\d\d")
_ROLES = {
    "frame": FRAME.casefold(),
    "time": TIME.casefold(),
    "label": "annotation (title|label)|annotation$",
    "prompt": "prompt",
}


@dataclass
class Columns:
    """Column numbers by what they hold."""

    width: int = 0
    roles: dict[str, int] = field(default_factory=dict)
    """Those of frame, time, label and prompt that there are."""
    identity: list[int] = field(default_factory=list)
    """The client and the date, which tell recordings apart and are not kept."""
    splines: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    """Each spline's x and y, or r and angle, and perhaps its confidence."""


def is_header(row: list[str]) -> bool:
    singles = {found[1].lower() for cell in row if (found := _SINGLE.fullmatch(cell))}
    return {"x", "y"} <= singles or any(_BLOCK.match(cell) for cell in row)


def is_bare_row(row: list[str]) -> bool:
    """Say whether a row is a fan spline. EMA exports as wide as this hold numbers alone."""
    leading, points = row[: -2 * FAN_LINES], row[-2 * FAN_LINES :]
    marked = "*" in points or any(_DATE.match(cell) for cell in leading)
    return (
        len(points) == 2 * FAN_LINES
        and cells.are_numbers(points)
        and (marked or not cells.are_numbers(leading))
    )


def from_header(header: list[str], row: list[str]) -> Columns:
    """Lay the headings over one row, which says how long its blocks are."""
    columns = Columns()
    counts: dict[str, int] = {}
    for heading in header:
        start, size = columns.width, 1
        if block := _BLOCK.match(heading):
            kind, name = block[1].lower(), block[2]
            if kind == "number of points":
                counts[name] = _count(row, start)
            else:
                size = counts.get(name) or _unstated_count(header, row)
                parts = columns.splines.setdefault(name, {})
                if kind.startswith("x"):
                    size *= 2
                    parts["x"] = list(range(start, start + size, 2))
                    parts["y"] = list(range(start + 1, start + size, 2))
                else:
                    parts[kind] = list(range(start, start + size))
        elif single := _SINGLE.fullmatch(heading):
            parts = columns.splines.setdefault(single[3], {})
            parts.setdefault(single[1].lower(), []).append(start)
        elif heading.casefold().startswith(("client", "date")):
            columns.identity.append(start)
        for role, pattern in _ROLES.items():
            if re.match(pattern, heading, re.IGNORECASE):
                columns.roles.setdefault(role, start)
        columns.width += size
    return columns


def _count(row: list[str], column: int) -> int:
    text = row[column].strip() if column < len(row) else ""
    if not text.isdecimal() or len(text) > 6 or not 0 < int(text) < len(row):
        raise VocalTractError("is cut off or damaged: a spline's point count does not fit its row")
    return int(text)


def _unstated_count(header: list[str], row: list[str]) -> int:
    """Share the row's spare cells among the blocks, or else take them for fan splines."""
    kinds = [block[1].lower() for heading in header if (block := _BLOCK.match(heading))]
    kinds = [kind for kind in kinds if kind != "number of points"]
    shares = sum(2 if kind.startswith("x") else 1 for kind in kinds)
    count, spare = divmod(len(row) - len(header) + len(kinds), shares)
    return count if count > 0 and not spare else FAN_LINES


def from_rows(rows: list[list[str]], name: str) -> Columns:
    """Find the one fan spline that ends each row of an export with no header."""
    first = rows[0]
    columns, end = Columns(len(first)), len(first)
    cells.check_widths(rows, end)
    parts = columns.splines[name] = {}
    if end >= 3 * FAN_LINES and all(cell.isdecimal() for cell in first[-FAN_LINES:]):
        end -= FAN_LINES
        parts["confidence"] = list(range(end, end + FAN_LINES))
    start, middle = end - 2 * FAN_LINES, end - FAN_LINES
    last = cells.numbers([first], range(middle, end))[0]
    if (np.abs(last) < np.pi).all() and abs(np.sign(np.diff(last)).sum()) == FAN_LINES - 1:
        parts |= {"r": list(range(start, middle)), "angle": list(range(middle, end))}
    else:
        parts |= {"x": list(range(start, end, 2)), "y": list(range(start + 1, end, 2))}

    numeric = [c for c in range(start) if cells.are_numbers(row[c] for row in rows)]
    times = [c for c in numeric if re.fullmatch(r"\d+[.,]\d+", first[c])]
    words = [c for c in range(start) if c not in numeric]
    if times and words and times[0] <= words[-1] + 1:
        columns.roles["time"] = times[0]
    # Text is kept only in AAA's usual order, where the client has come before the date.
    date = next((c for c in words if _DATE.match(first[c])), None)
    if date is not None and date != words[0]:
        columns.roles |= zip(("prompt", "label"), (c for c in words if c > date), strict=False)
    columns.identity = words if date is None else [c for c in words if c <= date]
    return columns
