"""NDI Wave's tab-separated exports, old and new."""

import re

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import read_text
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings.sensors import (
    Convention,
    Sensors,
    check_sensor_count,
    even_times,
    given_rate,
    with_gaps,
)
from napari_vocaltract.io.text_table import parse_numbers
from napari_vocaltract.wording import unused_name

_CONVENTION = Convention(1, (("+x", "+y"),))


def recognises(head: Head) -> bool:
    cells = {cell.strip().casefold() for cell in "".join(head.lines[:1]).split("\t")}
    return {"measid", "wavid"} <= cells or {"state", "q0", "tx"} <= cells


def read(head: Head, rate: float | None) -> Sensors:
    header, _, body = read_text(head.path).lstrip().partition("\n")
    headings = [cell.strip() for cell in header.split("\t")]
    sensors = _sensor_columns(headings)
    check_sensor_count(len(sensors))
    wanted = {0} | {x + axis for x, _ in sensors.values() for axis in range(3)}
    wanted |= {state for _, state in sensors.values() if state}
    cells = _cells(body, sorted(wanted))
    positions = {}
    for name, (x, state) in sensors.items():
        track = np.column_stack([_numbers(cells[x + axis]) for axis in range(3)])
        lost = (cells[state].str.strip_chars().ne_missing("OK")).to_numpy() if state else False
        positions[name] = with_gaps(track, lost)
    times = _numbers(cells[0])
    if len(times) > 1 and not times.any():
        # A recording made without sound has no clock.
        times = even_times(len(times), given_rate(head.path, rate))
    return Sensors(head.path, "NDI Wave", times, positions, _CONVENTION)


def _sensor_columns(headings: list[str]) -> dict[str, tuple[int, int | None]]:
    """Return each sensor's x column and, in the new dialect, its state column."""
    sensors: dict[str, tuple[int, int | None]] = {}
    for place, heading in enumerate(headings):
        if heading.casefold() == "state" and place > 2:
            sensors[unused_name(headings[place - 2], sensors)] = (place + 5, place)
        elif old := re.fullmatch(r"(?:sensor ?)?(.{0,40}?) ?status", heading, re.IGNORECASE):
            label = old[1] or str(len(sensors) + 1)
            name = f"S{label}" if label.isdecimal() else label
            sensors[unused_name(name, sensors)] = (place + 1, None)
    return sensors


def _cells(body: str, columns: list[int]) -> dict[int, pl.Series]:
    rows = body.strip("\r\n")
    if not rows:
        raise VocalTractError("holds no samples")
    first, last = rows.partition("\n")[0], rows.rpartition("\n")[2]
    if not body.endswith("\n") and last.count("\t") < max(first.count("\t"), columns[-1]):
        raise VocalTractError("is cut off: its last row is incomplete")
    # Rows whose last sensors are missing may stop short, so the first row sets no width.
    width = max(first.count("\t"), columns[-1]) + 1
    names = "\t".join(map(str, range(width)))
    try:
        table = pl.read_csv(
            f"{names}\n{rows}".encode(),
            separator="\t",
            columns=columns,
            infer_schema=False,
            quote_char=None,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise VocalTractError("has rows that do not match its header") from error
    table = table.filter(pl.col("0").str.strip_chars() != "")
    return {column: table[str(column)] for column in columns}


def _numbers(cells: pl.Series) -> Floats:
    values, words = parse_numbers(cells)
    if words.any():
        raise VocalTractError(f"column {int(cells.name) + 1} has a cell that is no number")
    return values
