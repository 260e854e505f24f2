"""Our coil table, and other programs' tables of x, y and perhaps z."""

from dataclasses import replace

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io import coil_table
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.measure_table import is_measure_header
from napari_vocaltract.io.recordings.layouts import coil_axes
from napari_vocaltract.io.recordings.names import is_numbered, meaning_of
from napari_vocaltract.io.recordings.sensors import (
    Convention,
    Sensors,
    check_sensor_count,
    with_gaps,
)
from napari_vocaltract.io.text_table import TextTable, read_table

_SENSOR_COLUMNS = ("sensor", "coil", "channel", "pellet")
_CONTOUR_COLUMNS = {"point", "structure", "coords"}
_FLAT = Convention(axes=(("+x", "+y"),))
_SOLID = Convention(axes=(("+x", "+y"), ("+x", "+z")))


def recognises(head: Head) -> bool:
    return head.has_columns(_is_header)


def _is_header(columns: set[str]) -> bool:
    if columns & _CONTOUR_COLUMNS:
        return False
    if coil_table.is_coil_header(columns):
        return True
    if is_measure_header(columns):  # Its highest_x_mm and highest_y_mm would pass for a coil.
        return False
    coils = [name for name, parts in coil_table.group_channels(columns).items() if coil_axes(parts)]
    named = any(meaning_of(name).role != "unknown" or is_numbered(name) for name in coils)
    return named or (bool(coils) and coil_table.time_column(columns) is not None)


def read(head: Head, rate: float | None) -> Sensors:
    table = read_table(head.path, _is_header, "an EMA or microbeam recording in a known format")
    groups = coil_table.group_channels(table.headings)
    check_sensor_count(len(groups))
    column = next((column for column in _SENSOR_COLUMNS if column in table), None)
    long = column is not None and coil_axes(groups.get("", {}))
    written = (
        _spread(table, column) if column and long else coil_table.parse_coil_table(table, rate)
    )
    positions = dict(written.coils)
    for name, z in written.lateral.items():
        positions[name] = np.column_stack([positions[name], z])
    sensors = Sensors(head.path, "table", written.times, positions, quality=written.quality)
    unit = coil_table.stated_unit(table.headings)
    ours = coil_table.is_coil_header(set(table.headings)) and unit in (None, 1)
    if ours and (written.roles or not (written.lateral or any(map(_is_foreign, positions)))):
        roles = {name: written.role(name) for name in positions}
        convention = replace(_FLAT, mm_per_unit=1, fixed=True)
        return replace(sensors, format="coil table", convention=convention, roles=roles)
    sensors = replace(sensors, positions={name: with_gaps(xyz) for name, xyz in positions.items()})
    if written.lateral:
        return replace(sensors, convention=replace(_SOLID, mm_per_unit=unit))
    return replace(sensors, convention=replace(_FLAT, mm_per_unit=1 if ours else unit))


def _is_foreign(name: str) -> bool:
    """Say whether a name is another lab's for an articulator, as TT is, or a mere number."""
    meaning = meaning_of(name)
    articulator = meaning.role == "tongue" or bool(meaning.coil)
    return is_numbered(name) or (articulator and meaning.coil != name)


def _spread(table: TextTable, column: str) -> Recording:
    """Read a table that has a row for each sensor and time."""
    if coil_table.time_column(table.headings) is None:
        raise VocalTractError(f"has a row for each {column} but no time column")
    names = table.texts(column)
    check_sensor_count(names.n_unique())
    parts = {
        name or "coil": coil_table.parse_coil_table(
            replace(table, cells=table.cells.filter(names == name))
        )
        for name in names.unique(maintain_order=True)
    }
    times = np.unique(np.concatenate([part.times for part in parts.values()]))
    spread: list[dict[str, np.ndarray]] = [{}, {}, {}]
    for name, part in parts.items():
        if not np.diff(part.times).all():
            raise VocalTractError(f"has two rows for one {column} at one time")
        for found, series in zip(spread, (part.coils, part.lateral, part.quality), strict=True):
            if "coil" in series:
                found[name] = np.full((len(times), *series["coil"].shape[1:]), np.nan)
                found[name][np.searchsorted(times, part.times)] = series["coil"]
    return Recording(times, spread[0], spread[1], spread[2])
