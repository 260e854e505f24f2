"""GetContours: its MATLAB file and its text export. Both count pixels and frames from 1."""

from typing import Any

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io import matlab
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import cells
from napari_vocaltract.io.contours.structures import from_the_right
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.text_table import read_table

_FIELDS = ("XY", "FRAME")


def recognises_mat(head: Head) -> bool:
    return matlab.has_struct(head, _FIELDS)


def read_mat(path: PathLike) -> Contours:
    records = np.ravel(matlab.read_struct(Head.of(path), _FIELDS))
    pixels, times, labels = {}, {}, {}
    try:
        for record in records:
            curves = [record[name] for name in ("XY", "ANCHORS") if name in record.dtype.names]
            points = next((np.asarray(curve, float) for curve in curves if np.size(curve)), None)
            if points is None:
                continue
            [frame] = cells.frame_numbers(np.asarray(record["FRAME"], float).ravel(), 1)
            points = points.reshape(len(points), 2)
            points = points[(np.abs(points) < cells.LARGEST_NUMBER).all(axis=1)]
            if frame in pixels:
                raise VocalTractError(f"has two contours for its frame {frame + 1}")
            if len(points):
                pixels[frame] = {"tongue": from_the_right(points - 1)}
                if np.isfinite(time := float(_single(record, "TIME", np.nan))):
                    times[frame] = time
                if note := str(_single(record, "NOTE", "")).strip():
                    labels[frame] = note
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise VocalTractError("does not hold contours as GetContours writes them") from error
    return Contours(dict(sorted(pixels.items())), times=times, labels=labels, directed=False)


def _single(record: np.void, field: str, default: Any) -> Any:
    values = np.ravel(record[field] if field in (record.dtype.names or ()) else [])
    return values[0] if len(values) else default


def is_header(columns: set[str]) -> bool:
    return {"frame", "point", "x", "y"} <= columns


def read_text_export(path: PathLike) -> Contours:
    table = read_table(path, is_header, "a GetContours export")
    frames = np.array(cells.frame_numbers(table.numbers("frame"), 1))
    places = np.column_stack([table.numbers("x"), table.numbers("y")]) - 1
    if scaled := "mmx" in table and "mmy" in table:
        places = np.column_stack([places, table.numbers("mmx"), table.numbers("mmy")])
    rows = np.lexsort((table.indices("point"), frames))
    rows = rows[np.isfinite(places[rows, :2]).all(axis=1)]
    if not len(rows):
        return Contours()
    if scaled := scaled and bool(np.isfinite(places[rows]).all()):
        places[:, 3] *= _upwards(places[rows, 1], places[rows, 3])
    traced, starts = np.unique(frames[rows], return_index=True)
    parts = dict(zip(traced.tolist(), np.split(rows, starts[1:]), strict=True))
    curves = {frame: from_the_right(places[part]) for frame, part in parts.items()}
    times = table.numbers("time") if "time" in table else np.full(len(frames), np.nan)
    notes = table.texts("note").to_list() if "note" in table else [""] * len(frames)
    return Contours(
        {frame: {"tongue": curve[:, :2]} for frame, curve in curves.items()},
        {frame: {"tongue": curve[:, 2:]} for frame, curve in curves.items()} if scaled else {},
        times={f: float(times[p[0]]) for f, p in parts.items() if np.isfinite(times[p[0]])},
        labels={f: notes[p[0]] for f, p in parts.items() if notes[p[0]]},
        directed=False,
    )


def _upwards(pixel_y: Floats, millimetre_y: Floats) -> int:
    """Return the sign that makes the millimetres grow as the picture's rows fall."""
    return -1 if (pixel_y - pixel_y.mean()) @ millimetre_y > 0 else 1
