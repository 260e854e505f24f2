"""The measure table: one row a frame."""

import numpy as np
import polars as pl

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.text_table import read_table
from napari_vocaltract.measures.columns import Measures

_KEYS = {"frame", "time", "source"}
_NOT_MEASURES = {*_KEYS, "speaker", "scan", "token_in_tier", "label", "palate_lower_bound"}
DECIMALS = 4


def measure_rows(measures: Measures) -> pl.DataFrame:
    columns = {name: values.round(DECIMALS) for name, values in measures.columns.items()}
    table = pl.DataFrame({"frame": measures.frames, "time": measures.times, **columns})
    bound = {"palate_lower_bound": pl.lit(1)} if measures.lower_bound else {}
    return table.with_columns(source=pl.lit(measures.source), **bound)


def is_measure_table(path: PathLike) -> bool:
    return Head.of(path).has_columns(is_measure_header)


def read_measures(path: PathLike) -> Measures:
    """Read the measures of one scan or recording. Columns of remarks are passed over."""
    table = read_table(path, is_measure_header, "a table of measures")
    if "scan" in table and table.texts("scan").n_unique() > 1:
        raise FileError(path, "holds several scans, whose times overlap; measure one at a time")
    frames, rows = np.unique(table.indices("frame"), return_index=True)
    columns = {
        heading: table.numbers(name)[rows]
        for name, heading in table.headings.items()
        if heading and name not in _NOT_MEASURES and not table.is_text(name)
    }
    times = table.required_numbers("time")[rows]
    if (backwards := np.diff(times) < 0).any():
        raise FileError(path, f"its times run backwards after frame {frames[backwards.argmax()]}")
    return Measures(frames, times, columns, table.texts("source")[0])


def is_measure_header(columns: set[str]) -> bool:
    return columns >= _KEYS and "structure" not in columns
