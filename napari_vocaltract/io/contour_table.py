"""The contour table: one row a point."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Floats, Mask, Shapes
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import TextTable, read_table, write_table

# Only converted rows have this column, so it also says that their frames are row numbers.
_RECORDING = "source_recording"


@dataclass(frozen=True)
class Contours:
    """Shapes by frame, in pixels, in millimetres or in both, and what is known of each frame."""

    pixels: Shapes = field(default_factory=dict)
    millimetres: Shapes = field(default_factory=dict)
    confidence: Shapes = field(default_factory=dict)
    """One value a point, from 0 to 1."""
    times: Mapping[int, float] = field(default_factory=dict)
    scans: Mapping[int, str] = field(default_factory=dict)
    labels: Mapping[int, str] = field(default_factory=dict)
    scan_frames: Mapping[int, int] = field(default_factory=dict)
    """Each frame's number within its own scan, where the frames are those of a study."""
    fractions: Shapes = field(default_factory=dict)
    """Places as shares of the picture's width and height, from a file that gives no size."""
    pictures: Mapping[int, str] = field(default_factory=dict)
    """The name of the picture on which each frame was traced."""
    recordings: Mapping[int, str] = field(default_factory=dict)
    """The recording that each frame is from, where one file can hold several."""
    numbered: bool = True
    """False if the frames only count the file's rows."""
    directed: bool = True
    """False if the file does not say from which end its curves run."""
    about_apex: bool = False
    """Whether the millimetres are known to be measured from the ultrasound fan's apex."""
    errors: Shapes = field(default_factory=dict)
    """Each tracked point's expected error in millimetres."""
    inferred: Shapes = field(default_factory=dict)
    """1 for each point that was bridged and not seen, and otherwise 0."""
    blanks: Shapes = field(default_factory=dict)
    """If a table has rows with no coordinates: for every row of each curve, 1 if it is one."""
    notes: tuple[str, ...] = ()
    """What the reader assumed or left out."""
    bands: Shapes = field(default_factory=dict)
    """For a model's points: the half-width in millimetres of the 90% band."""
    lower_bound: bool = False
    """Whether its palate is only as high as the tongue was seen to go."""

    @property
    def shapes(self) -> Shapes:
        """The millimetres if there are any, or else the pixels."""
        return self.millimetres or self.pixels

    @property
    def traced(self) -> Shapes:
        """The shapes in whichever unit there is, for counting frames, structures and points."""
        return self.shapes or self.fractions

    @property
    def phones(self) -> Mapping[int, str]:
        """Each frame's label or, failing that, the name of its scan."""
        return self.labels or self.scans

    def is_tracked(self, frame: int, name: str) -> bool:
        """Say whether a curve came from tracking, as an expected error above zero shows."""
        return bool((self.errors.get(frame, {}).get(name, np.zeros(1)) > 0).any())

    def renumbered(self, frames: Mapping[int, int]) -> Contours:
        """Return only the given frames, each under its new number."""
        changes: dict[str, Any] = {
            name: {new: known[old] for old, new in frames.items() if old in known}
            for name, known in vars(self).items()
            if isinstance(known, Mapping)
        }
        return replace(self, **changes)

    def frame_title(self, frame: int) -> str:
        name = self.scans.get(frame) or self.labels.get(frame)
        return f"frame {frame} ({name})" if name else f"frame {frame}"

    def calibration(self) -> Calibration | None:
        """Return the scale and facing between the pixels and the millimetres, if it has both."""
        if not (self.pixels and self.millimetres):
            return None
        frame = next(iter(self.pixels))
        px, mm = (np.vstack(list(s[frame].values())) for s in (self.pixels, self.millimetres))
        px, mm = px - px.mean(axis=0), mm - mm.mean(axis=0)
        if not (size := np.linalg.norm(px)):
            return None
        facing: Facing = "right" if px[:, 0] @ mm[:, 0] > 0 else "left"
        return Calibration(round(float(np.linalg.norm(mm) / size), 6), facing)

    def calibrated(self, calibration: Calibration) -> Contours:
        """Return the same contours with millimetres worked out from the pixels."""
        millimetres = {frame: calibration.shape_to_mm(s) for frame, s in self.pixels.items()}
        return replace(self, millimetres=millimetres)


def is_contour_header(columns: set[str]) -> bool:
    return {"frame", "structure"} <= columns


def read_contour_table(path: PathLike) -> Contours:
    """Read a contour table. A row with no coordinates is a point that was not seen."""
    wanted = "a contour table, which has the columns frame, structure, point and coordinates"
    return parse_contour_table(read_table(path, is_contour_header, wanted))


def parse_contour_table(table: TextTable) -> Contours:
    pairs = _coordinates(table)
    frames = table.indices("frame")
    points = table.indices("point") if "point" in table else np.arange(len(frames))
    written = table.texts("structure")
    table.refuse((written == "").to_numpy(), "structure", "is empty")
    spellings = {text: standard_name(text) for text in written.unique(maintain_order=True)}
    names = list(dict.fromkeys(spellings.values()))
    codes = written.replace_strict({k: names.index(v) for k, v in spellings.items()}).to_numpy()

    rows = np.lexsort((points, codes, frames))
    blank = np.isnan(next(iter(pairs.values()))[:, 0])

    def starts_of(rows: np.ndarray) -> Mask:
        return (np.diff(frames[rows], prepend=-1) != 0) | (np.diff(codes[rows], prepend=0) != 0)

    def curves_of(rows: np.ndarray, values: Floats) -> Shapes:
        shapes: dict[int, dict[str, Floats]] = {}
        starts = np.flatnonzero(starts_of(rows))
        ordered, firsts = values.take(rows, axis=0), rows[starts]
        curves = (ordered[start:stop] for start, stop in pairwise([*starts.tolist(), len(rows)]))
        for frame, code, curve in zip(frames[firsts].tolist(), codes[firsts], curves, strict=True):
            shapes.setdefault(frame, {})[names[code]] = curve
        return shapes

    blanks = curves_of(rows, blank.astype(float)) if blank.any() else {}
    is_blank = blank[rows]
    rows = rows[~is_blank]
    starts_curve, by_frame = starts_of(rows), partial(curves_of, rows)
    repeated = np.zeros(len(frames), bool)
    repeated[rows] = ~starts_curve & (np.diff(points[rows], prepend=0) == 0)
    if "point" in table:
        table.refuse(repeated, "point", "stands twice in one frame and structure")
    firsts = rows[starts_curve]

    def of_frames(values: pl.Series) -> dict:
        known = zip(frames[firsts].tolist(), values.gather(firsts), strict=True)
        return {frame: value for frame, value in known if value not in (None, "")}

    return Contours(
        by_frame(pairs["px"]) if "px" in pairs else {},
        by_frame(pairs["mm"]) if "mm" in pairs else {},
        by_frame(table.numbers("confidence")) if "confidence" in table else {},
        of_frames(pl.Series(table.numbers("time"), nan_to_null=True)) if "time" in table else {},
        of_frames(table.texts("scan")) if "scan" in table else {},
        of_frames(table.texts("label")) if "label" in table else {},
        of_frames(pl.Series(table.indices("scan_frame"))) if "scan_frame" in table else {},
        pictures=of_frames(table.texts("picture")) if "picture" in table else {},
        recordings=of_frames(table.texts(_RECORDING)) if _RECORDING in table else {},
        numbered=_RECORDING not in table,
        errors=by_frame(table.numbers("error_mm")) if "error_mm" in table else {},
        inferred=by_frame(np.nan_to_num(table.numbers("inferred"))) if "inferred" in table else {},
        blanks=blanks,
        bands=by_frame(table.numbers("band_mm")) if "band_mm" in table else {},
        lower_bound="lower_bound" in table and bool((table.numbers("lower_bound") > 0).any()),
    )


def _coordinates(table: TextTable) -> dict[str, Floats]:
    """Return the pairs of columns that hold every point of the table."""
    pairs = {}
    for unit in ("px", "mm"):
        x, y = f"x_{unit}", f"y_{unit}"
        if x in table and y in table:
            pairs[unit] = np.column_stack([table.numbers(x), table.numbers(y)])
            no_x, no_y = np.isnan(pairs[unit]).T
            for column, lacking in ((x, no_x & ~no_y), (y, no_y & ~no_x)):
                table.refuse(lacking, column, "is missing from its pair")
    if not pairs:
        raise FileError(table.path, "has neither x_px and y_px nor x_mm and y_mm columns")
    filled = {unit: ~np.isnan(pair[:, 0]) for unit, pair in pairs.items()}
    seen = np.any(list(filled.values()), axis=0)
    if not seen.any():
        raise FileError(table.path, "has no coordinates in any row")
    whole = {unit: pair for unit, pair in pairs.items() if filled[unit][seen].all()}
    if not whole:
        raise FileError(table.path, "has some points in pixels only, others in millimetres only")
    return whole


def require_coordinates(path: PathLike, contours: Contours) -> None:
    """Refuse to write contours that have neither pixels nor millimetres."""
    if contours.fractions and not contours.shapes:
        cause = "the contours are fractions of a picture of unknown size; give their scan too"
        raise FileError(path, f"cannot be written: {cause}")
    if not any(contours.shapes.values()):
        raise FileError(path, "cannot be written: there are no contours")


def write_contour_table(path: PathLike, contours: Contours) -> None:
    """Write a contour table."""
    require_coordinates(path, contours)
    shapes = contours.shapes
    keys = [(frame, name) for frame in sorted(shapes) for name in shapes[frame]]
    counts = np.array([len(shapes[frame][name]) for frame, name in keys])
    curve = np.repeat(np.arange(len(keys)), counts)
    columns: dict[str, Any] = {
        "frame": np.array([frame for frame, _ in keys])[curve],
        "structure": pl.Series([name for _, name in keys]).gather(curve),
        "point": np.arange(len(curve)) - (np.cumsum(counts) - counts)[curve],
    }
    for unit, source in (("px", contours.pixels), ("mm", contours.millimetres)):
        if source:
            points = np.concatenate([source[frame][name] for frame, name in keys], dtype=float)
            columns[f"x_{unit}"], columns[f"y_{unit}"] = points.T
    of_points = {
        "confidence": contours.confidence,
        "error_mm": contours.errors,
        "band_mm": contours.bands,
        "inferred": contours.inferred,
    }
    for column, source in of_points.items():
        if source:
            known = (source.get(frame, {}).get(name) for frame, name in keys)
            values = [
                np.full(count, np.nan) if own is None else own
                for own, count in zip(known, counts, strict=True)
            ]
            columns[column] = np.concatenate(values, dtype=float)
    if contours.inferred:
        columns["inferred"] = np.nan_to_num(columns["inferred"]).astype(int)
    notes: dict[str, Mapping] = {
        "time": contours.times,
        "scan": contours.scans,
        "scan_frame": contours.scan_frames,
        "label": contours.labels,
        "picture": contours.pictures,
        _RECORDING: contours.recordings,
    }
    for column, note in notes.items():
        if note:
            columns[column] = pl.Series([note.get(frame) for frame, _ in keys]).gather(curve)
    if contours.lower_bound:
        columns["lower_bound"] = np.ones(len(curve), int)
    write_table(path, [pl.DataFrame(columns)])
