"""UltraTrace's metadata.json: the traces of a whole folder of recordings."""

import json
import re

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import cells
from napari_vocaltract.io.contours.structures import from_the_right, structure_name
from napari_vocaltract.io.files import PathLike, checked_file, read_text
from napari_vocaltract.io.head import Head
from napari_vocaltract.wording import unused_name

_KEYS = re.compile(r'"(defaultTraceName|firstrun_path|_prev)"\s*:|"traces"\s*:\s*\{')
_FARTHEST = 10


def recognises(head: Head) -> bool:
    return head.lines[0].lstrip().startswith("{") and bool(_KEYS.search("".join(head.lines)))


def read(path: PathLike) -> dict[str, Contours]:
    """Return the contours of each recording that has any, by the name of its files."""
    recordings: dict[str, dict[int, dict[str, Floats]]] = {}
    try:
        traces = json.loads(read_text(checked_file(path, cells.MAX_BYTES)))["traces"]
        for title, trace in traces.items():
            for recording, frames in trace.get("files", {}).items():
                for number, marks in frames.items():
                    if marks:
                        [frame] = cells.frame_numbers(np.array([float(number)]), 1)
                        shape = recordings.setdefault(recording, {}).setdefault(frame, {})
                        name = unused_name(structure_name(title) or "curve", shape)
                        shape[name] = _curve(marks)
    except json.JSONDecodeError as error:
        raise VocalTractError(f"is cut off or damaged at line {error.lineno}") from error
    except (
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
        OverflowError,
        RecursionError,
    ) as error:
        raise VocalTractError("does not hold traces as UltraTrace writes them") from error
    return {
        recording: Contours(fractions=dict(sorted(shapes.items())), directed=False)
        for recording, shapes in sorted(recordings.items())
    }


def _curve(marks: list[dict[str, float]]) -> Floats:
    """Marks are stored as they were clicked, so a late one may belong in the middle."""
    points = np.array([(float(mark["x"]), float(mark["y"])) for mark in marks])
    if not (np.abs(points) < _FARTHEST).all():
        raise VocalTractError("has a point that is not a fraction of the picture")
    order = points[:, 0].argsort()
    across = points[order]
    return from_the_right(min(points, across, key=lambda curve: arc_lengths(curve)[-1]))
