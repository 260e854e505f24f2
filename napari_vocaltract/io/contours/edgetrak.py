"""EdgeTrak's .con: a row a point, and an x and a y column a frame."""

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import resample
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import cells
from napari_vocaltract.io.contours.structures import gathered
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings.outlines import is_outline
from napari_vocaltract.wording import counted

_LARGEST_PIXEL = 5000
_MOST_CELLS = 20_000_000


def recognises(head: Head) -> bool:
    """Tell pixels from EMA text, which has times, flags, angles and negative places."""
    rows = [line.split() for line in head.lines[:2]]
    first = rows[0][:200]
    if len(first) < 2 or not cells.are_numbers(first):
        return False
    if head.path.suffix.lower() == ".con":
        return True
    if (len(rows) > 1 and len(rows[0]) % 2) or is_outline(head.path):
        return False
    values = cells.numbers([first], range(len(first) // 2 * 2)).reshape(-1, 2)
    traced = values[~(np.isnan(values) | (values == 0) | (values == -1)).all(axis=1)]
    return len(traced) > 0 and bool(((traced > 1) & (traced < _LARGEST_PIXEL)).all())


def read(path: PathLike) -> Contours:
    rows = [line.split() for line in cells.read_lines(path)]
    width = len(rows[0])
    cells.check_widths(rows, width)
    if width % 2 or len(rows) < 2:
        raise VocalTractError("is cut off: it needs an x and a y column a frame, and two rows")
    # Its points run from the root, which is on the left by custom.
    curves = cells.numbers(rows, range(width)).reshape(len(rows), -1, 2).swapaxes(0, 1)[:, ::-1]
    untraced = ((curves == 0) | (curves == -1)).all(axis=(1, 2), keepdims=True)
    pixels, _ = gathered(range(len(curves)), {"tongue": np.where(untraced, np.nan, curves)})
    return Contours(pixels, directed=False)


def write(path: PathLike, contours: Contours) -> list[str]:
    """Write the tongues, each in the columns of its frame, with zeros in the frames between."""
    shapes = contours.pixels
    tongues = {f: s["tongue"] for f, s in shapes.items() if len(s.get("tongue", ())) > 1}
    if not tongues:
        raise VocalTractError("cannot be written: EdgeTrak holds only tongues, and there is none")
    count, frames = max(map(len, tongues.values())), max(tongues) + 1
    if count * frames * 2 > _MOST_CELLS:
        raise VocalTractError(f"cannot be written: frame {frames - 1} is too late for EdgeTrak")
    columns = np.zeros((count, frames, 2))
    for frame, points in tongues.items():
        columns[::-1, frame] = points if len(points) == count else resample(points, count)
    cells.write_rows(path, (cells.number_cells(row, "0") for row in columns), "\t")
    notes = []
    if any(name != "tongue" for shape in shapes.values() for name in shape):
        notes.append("EdgeTrak holds only the tongue; the other structures were left out.")
    if short := sum(len(points) != count for points in tongues.values()):
        notes.append(f"Resampled {counted(short, 'tongue')} to the {count} points of the longest.")
    if gaps := frames - len(tongues):
        notes.append(f"Wrote zeros for {counted(gaps, 'frame')} with no tongue.")
    return notes
