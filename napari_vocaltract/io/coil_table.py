"""The coil table: one row a sample."""

import re
from collections.abc import Iterable, Sequence
from typing import cast, get_args

import numpy as np
import polars as pl

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.animation.recording import Recording, Role, usual_role
from napari_vocaltract.errors import FileError, UnknownRateError, blaming
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import TextTable, write_table

_UNIT = r"(?:[ _]*[\[(]?(?P<unit>{})[\])]?)?"
_CHANNEL = re.compile(
    r"(?P<coil>.*?)(?:[_. ](?:pos_?|p)?|pos)?(?P<part>[xyz]|rms|quality|role)"
    + _UNIT.format("mm|cm"),
    re.IGNORECASE,
)
_TIME = re.compile(r"(?:t|time|times|timestamp|seconds)" + _UNIT.format("s|sec|ms"))
_LONGEST_NAME = 100


def group_channels(names: Iterable[str]) -> dict[str, dict[str, int]]:
    """Sort channels such as `tt_x`, `T1_py`, `ULz` and `jaw_rms` by coil.

    Each coil has the places of its "x", "y", "z", "quality" and "role", as far as they exist.
    """
    spellings: dict[str, str] = {}
    groups: dict[str, dict[str, int]] = {}
    for place, name in enumerate(names):
        if match := _channel(name):
            coil = spellings.setdefault(match["coil"].casefold(), match["coil"])
            part = match["part"].lower().replace("rms", "quality")
            groups.setdefault(coil, {}).setdefault(part, place)
    # Orientations and derivatives are named like positions: tt_orix, T1_ox, TT_vel_x.
    derived = re.compile(r"(.+?)[_. ](?:o|ori|q|v|vel|a|acc)", re.IGNORECASE)
    return {
        coil: parts
        for coil, parts in groups.items()
        if not ((base := derived.fullmatch(coil)) and base[1].casefold() in spellings)
    }


def _channel(name: str) -> re.Match[str] | None:
    return _CHANNEL.fullmatch(name.strip()) if len(name) <= _LONGEST_NAME else None


def stated_unit(headings: Iterable[str]) -> float | None:
    """Return the millimetres in a unit, if headings such as `TT_x [cm]` name one."""
    units = {(match["unit"] or "").lower() for match in map(_channel, headings) if match} - {""}
    return {"mm": 1.0, "cm": 10.0}[units.pop()] if len(units) == 1 else None


def time_column(columns: Iterable[str]) -> str | None:
    found = [column for column in columns if _TIME.fullmatch(column)]
    return "time" if "time" in found else next(iter(found), None)


def is_coil_header(columns: set[str]) -> bool:
    return any(name.endswith("_x") and name[:-1] + "y" in columns for name in columns)


def parse_coil_table(table: TextTable, rate: float | None = None) -> Recording:
    """Return a table's columns as they stand, with z as the lateral coordinate."""
    times = table_times(table, rate)
    columns = list(table.headings)
    coils, lateral, quality, roles = {}, {}, {}, {}
    for written, places in group_channels(table.headings.values()).items():
        parts = {part: columns[place] for part, place in places.items()}
        axes = [parts[axis] for axis in "xyz" if axis in parts]
        if len(axes) == 1 and axes[0].endswith(("_x", "_y")):
            heading = table.headings[axes[0]]
            raise FileError(table.path, f"has {heading} without its other coordinate")
        if len(axes) < 2:
            continue
        name = standard_name(written) or "coil"
        if name in coils:
            raise FileError(table.path, f"has two coils called {name}")
        coils[name] = np.column_stack([table.numbers(axis) for axis in axes[:2]])
        coils[name][np.isnan(coils[name].sum(axis=1))] = np.nan
        if len(axes) == 3:
            lateral[name] = table.numbers(axes[2])
        if "quality" in parts:
            quality[name] = table.numbers(parts["quality"])
        if "role" in parts:
            roles[name] = _role(table, parts["role"], name)
    with blaming(table.path):
        return Recording(times, coils, lateral, quality, roles)


def table_times(table: TextTable, rate: float | None) -> Floats:
    """Return each row's seconds."""
    if column := time_column(table.headings):
        times = table.required_numbers(column)
        table.refuse(np.diff(times, prepend=-np.inf) < 0, column, "is before the row above")
        return times / 1000 if column.rstrip("])").endswith("ms") else times
    if rate is None or not rate > 0:
        raise UnknownRateError(table.path)
    return np.arange(len(table.cells)) / rate


def _role(table: TextTable, column: str, coil: str) -> Role:
    cells = table.cells[column].str.strip_chars().str.to_lowercase()
    stated: Sequence[str] = cells.filter(cells.is_in(get_args(Role))).head(1).to_list()
    return cast(Role, stated[0]) if stated else usual_role(coil)


def write_recording(path: PathLike, recording: Recording) -> None:
    """Write a coil table. Roles, where names do not tell them all, stand in the first row."""
    columns = {"time": recording.times}
    for name, positions in recording.coils.items():
        columns[f"{name}_x"], columns[f"{name}_y"] = positions.T
    columns |= {f"{name}_z": values for name, values in recording.lateral.items()}
    columns |= {f"{name}_quality": values for name, values in recording.quality.items()}
    rows = pl.DataFrame(columns)
    roles = {name: recording.role(name) for name in recording.coils}
    # Role columns also tell this table from another program's, whose z may point up.
    if recording.lateral or any(role != usual_role(name) for name, role in roles.items()):
        first = pl.when(pl.int_range(pl.len()) == 0)
        rows = rows.with_columns(
            first.then(pl.lit(role)).alias(f"{name}_role") for name, role in roles.items()
        )
    write_table(path, [rows])
