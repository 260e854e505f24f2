"""The palate and pharynx outlines that come with EMA and microbeam recordings."""

import re

import numpy as np

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.files import PathLike, checked_file, read_text
from napari_vocaltract.io.head import Head, number_rows
from napari_vocaltract.io.recordings import ssff, xrmb
from napari_vocaltract.io.recordings.sensors import with_gaps
from napari_vocaltract.io.text_table import read_table
from napari_vocaltract.wording import listed

_MAX_BYTES = 64 * 2**20
_SIZES_MM = (12, 150)
_ENVELOPE_STEP_MM = 2
NAMED = re.compile(r"(?<![a-z])(?:pal(?:ate|xyz)?|pha(?:rynx)?)(?![a-z])", re.IGNORECASE)


def is_outline(path: PathLike) -> bool:
    """Say whether a file is one of the systems' palate or pharynx outlines."""
    try:
        head = Head.of(path)
        if head.data.startswith(ssff.MAGIC):
            return ssff.Track.of(head).is_palate
    except VocalTractError:
        return False
    named = bool(NAMED.search(head.path.name))
    if head.has_columns(_is_header):
        return named or head.has_columns(lambda columns: "speaker" in columns)
    # One frame of EdgeTrak is two columns too, but its pixels are never negative.
    return head.numbers.shape[1] in (2, 3) and (named or bool((head.numbers < 0).any()))


def read_outline(path: PathLike, speaker: str | None = None) -> dict[str, Floats]:
    """Read an outline with no recording to say how it lies, as `hard_palate` or `pharynx_wall`.

    Its last axis points up, and it lies behind the origin, which is at the incisors.
    """
    with blaming(path):
        points = outline_points(path, speaker)
        if points.shape[1] == 3:
            points = np.delete(points, np.ptp(points, axis=0).argmin(), axis=1)
        points = points * outline_unit(points, 0.001 if (points % 1 == 0).all() else 1)
        return as_structure(points * [-1 if points[:, 0].mean() > 0 else 1, 1])


def outline_points(path: PathLike, speaker: str | None) -> Floats:
    """Return (points, 2 or 3) as written."""
    head = Head.of(checked_file(path, _MAX_BYTES))
    with np.errstate(all="ignore"):
        if head.data.startswith(ssff.MAGIC) and (track := ssff.Track.of(head)).is_palate:
            points = next(iter(track.read()[1].values()))
        elif head.numbers.shape[1] in (2, 3):
            points = number_rows(read_text(path))
        else:
            points = _table_points(path, speaker)
        points = with_gaps(points, (points == xrmb.MISSING).any(axis=1)).astype(float)
    points = points[~np.isnan(points[:, 0])]
    if len(points) < 2:
        raise FileError(path, "has fewer than two points")
    return points


def outline_unit(points: Floats, mm_per_unit: float) -> float:
    """Return the system's unit, or 1 for an outline in millimetres. Only one can fit a mouth."""
    size = np.ptp(points, axis=0).max()
    for unit in (mm_per_unit, 1.0):
        if _SIZES_MM[0] <= size * unit <= _SIZES_MM[1]:
            return unit
    raise VocalTractError(f"is {size:g} units long, which is no palate or pharynx in a known unit")


def as_structure(points: Floats) -> dict[str, Floats]:
    """Name an outline in anatomical millimetres, and run it front to back or downwards."""
    width, height = np.ptp(points, axis=0)
    along = int(height > width * 1.5)
    steps = np.diff(points[:, along])
    if np.abs(steps).sum() > 1.5 * (width, height)[along]:
        # A probe swept to and fro leaves the wall at times, so the outermost points count.
        outward = -points[:, 0] if along else points[:, 1]
        order = np.argsort(-outward)
        bins = np.floor(points[order, along] / _ENVELOPE_STEP_MM)
        points = points[order[np.unique(bins, return_index=True)[1]]]
    if points[0, along] < points[-1, along]:
        points = points[::-1]
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    return {"pharynx_wall" if along else "hard_palate": points[moved]}


def _is_header(columns: set[str]) -> bool:
    return columns <= {"", "speaker", "x", "y", "z"} and len(columns & set("xyz")) > 1


def _table_points(path: PathLike, speaker: str | None) -> Floats:
    table = read_table(path, _is_header, "a palate or pharynx outline")
    points = np.column_stack([table.numbers(axis) for axis in "xyz" if axis in table])
    if "speaker" not in table:
        return points
    owners = table.texts("speaker")
    known = owners.unique(maintain_order=True).to_list()
    # A recording's name, such as F01_B01_S01, stands for its speaker.
    wanted = f"{speaker}_".casefold()
    chosen = [name for name in known if re.match(re.escape(name.casefold()) + r"[\W_]", wanted)]
    if speaker is None and len(known) == 1:
        return points
    if speaker is None or not chosen:
        raise FileError(path, f"holds the palates of {listed(known)}; say which speaker's to take")
    return points[(owners == max(chosen, key=len)).to_numpy()]
