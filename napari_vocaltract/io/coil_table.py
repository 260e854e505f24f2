"""The coil table: one row a sample."""

import numpy as np
import polars as pl

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import TextTable, read_table, write_table


def is_coil_header(columns: set[str]) -> bool:
    return any(name.endswith("_x") and name[:-1] + "y" in columns for name in columns)


def read_coil_table(path: PathLike, rate: float | None = None) -> Recording:
    """Read a coil table. `rate`, in samples a second, stands in for a missing time column."""
    wanted = "a coil table, which has the columns time, NAME_x and NAME_y"
    return parse_coil_table(read_table(path, is_coil_header, wanted), rate)


def parse_coil_table(table: TextTable, rate: float | None = None) -> Recording:
    if "time" in table:
        times = table.numbers("time")
        table.refuse(np.isnan(times), "time", "is missing")
        table.refuse(np.diff(times, prepend=-np.inf) < 0, "time", "is before the row above")
    elif rate is not None and rate > 0:
        times = np.arange(len(table.cells)) / rate
    else:
        raise FileError(table.path, "has no time column, so give its sampling rate")
    coils = {}
    for column, heading in table.headings.items():
        if column.endswith(("_x", "_y")):
            x, y = column[:-1] + "x", column[:-1] + "y"
            if x not in table or y not in table:
                raise FileError(table.path, f"has {heading} without its other coordinate")
            if column == x:
                positions = np.column_stack([table.numbers(x), table.numbers(y)])
                positions[np.isnan(positions).any(axis=1)] = np.nan
                coils[standard_name(heading[:-2])] = positions
    with blaming(table.path):
        return Recording(times, coils)


def write_recording(path: PathLike, recording: Recording) -> None:
    """Write a coil table."""
    columns = {"time": recording.times}
    for name, positions in recording.coils.items():
        columns[f"{name}_x"], columns[f"{name}_y"] = positions.T
    write_table(path, [pl.DataFrame(columns)])
