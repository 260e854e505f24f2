"""Traced, reconstructed and animated frames, brought into one form for measuring."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.model_parts import rows_of
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.reconstruction import Reconstruction
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.stacking import bridged, stacked
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Shape, Shapes
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.motion_table import inferred_points
from napari_vocaltract.measures.columns import Doubt
from napari_vocaltract.measures.constrictions import WALLS
from napari_vocaltract.measures.tract import Tract

Rows = NDArray[np.intp]

_MEASURED = ("tongue", *WALLS, "upper_lip", "lower_lip", "epiglottis", "UL", "LL")
_STEADY = ("hard_palate", "pharynx_wall")
# Small enough for the processor's cache.
_FRAMES_A_BLOCK = 512


@dataclass(frozen=True)
class Frames:
    numbers: Rows
    times: Floats
    groups: Sequence[Rows]
    """Rows that have the same structures, with the same numbers of points and gaps."""
    tract: Callable[[Rows], Tract]
    source: str
    doubt: Doubt | None = None
    notes: tuple[str, ...] = ()
    lower_bound: bool = False
    recording: Recording | None = None

    def blocks(self) -> Iterator[tuple[Rows, Tract]]:
        for group in self.groups:
            for start in range(0, len(group), _FRAMES_A_BLOCK):
                rows = group[start : start + _FRAMES_A_BLOCK]
                yield rows, self.tract(rows)


def contour_frames(contours: Contours, palate: Shape | None = None) -> Frames:
    """`palate` stands for the same structures in every frame."""
    if not contours.millimetres:
        raise VocalTractError("is in pixels; measures need both --mm-per-pixel and --facing")
    numbers, given = sorted(contours.millimetres), _still(palate or {})
    curves = _curves(contours, numbers, given.keys())
    notes = [
        f"Frames with no {name} take one from another frame of their scan."
        for name in _STEADY
        if name in curves and _lend(curves[name], [contours.scans.get(n) for n in numbers])
    ]
    counts = ([0 if each is None else len(each) for each in known] for known in curves.values())
    blanks = (contours.blanks.get(number, {}).get("hard_palate") for number in numbers)
    gaps = (None if blank is None else blank.tobytes() for blank in blanks)
    groups = defaultdict(list)
    for row, key in enumerate(zip(gaps, *counts, strict=True)):
        groups[key].append(row)
    inferred = _with_bridges(contours)
    tracked = any(e.any() for errors in contours.errors.values() for e in errors.values())

    def tract(rows: Rows) -> Tract:
        points = {
            name: _stack([known[row] for row in rows.tolist()])
            for name, known in curves.items()
            if known[rows[0]] is not None
        }
        frames = [numbers[row] for row in rows.tolist()]
        marks = (_marks(m, frames, points) for m in (contours.bands or contours.errors, inferred))
        return Tract(points | given, *marks)

    return Frames(
        np.array(numbers),
        np.array([contours.times.get(number, np.nan) for number in numbers]),
        [np.array(rows) for rows in groups.values()],
        tract,
        "model" if contours.bands else "tracked" if tracked else "traced",
        "band" if contours.bands else "error" if tracked else None,
        tuple(notes),
        contours.lower_bound,
    )


def coil_frames(recording: Recording, *notes: str) -> Frames:
    samples = np.arange(len(recording.times))

    def tract(rows: Rows) -> Tract:
        return Tract({name: xy[rows, None] for name, xy in recording.coils.items()})

    return Frames(
        samples, recording.times, [samples], tract, "coils", None, notes, False, recording
    )


def frames_from_coils(
    recording: Recording, reconstruct: Callable[[], Reconstruction], outlines: Shape
) -> Frames:
    """Where no tongue coil is seen the model gives its mean, which is not measured."""
    try:
        found = reconstruct()
    except VocalTractError as error:
        return coil_frames(recording, f"No tongue could be made: {error}.")
    coils, tongues = coil_frames(found.recording, *found.notes()), found.tongues
    driving = bridged(found.times, stacked(found.recording, found.fit.coils))
    seen = np.isfinite(driving).sum(axis=(1, 2)) > 0

    def tract(rows: Rows) -> Tract:
        if not seen[rows[0]]:
            return coils.tract(rows)
        return Tract(
            {**coils.tract(rows).points, **_still(outlines), "tongue": tongues.points[rows, :, :2]},
            {"tongue": tongues.band_mm[rows]},
            {"tongue": tongues.beyond_coils[None].astype(float)},
        )

    return replace(
        coils,
        groups=[np.flatnonzero(seen), np.flatnonzero(~seen)],
        tract=tract,
        source="reconstructed",
        doubt="band",
        lower_bound=found.estimated_palate,
    )


def animated_frames(animation: Animation) -> Frames:
    """Samples in which nothing was seen are not measured."""
    places, inferred = rows_of(animation.model), inferred_points(animation)[None].astype(float)

    def tract(rows: Rows) -> Tract:
        points = replace(animation, weights=animation.weights[rows]).points(slice(None))
        parts = points, animation.bands[animation.kinds[rows]], inferred
        return Tract(*({name: part[:, at] for name, at in places.items()} for part in parts))

    return replace(
        coil_frames(animation.recording, *animation.notes()),
        groups=[np.flatnonzero(~animation.lost)],
        tract=tract,
        source="animated",
        doubt="band",
    )


def walls_in(contours: Contours, frame: int) -> Shape:
    """Return a frame's palate, velum and pharynx wall, with NaN in the palate's gaps."""
    walls = {name: xy for name, xy in contours.millimetres[frame].items() if name in WALLS}
    if (blank := contours.blanks.get(frame, {}).get("hard_palate")) is not None:
        whole = np.full((len(blank), 2), np.nan)
        whole[blank == 0] = walls.get("hard_palate", np.nan)
        walls |= {"hard_palate": whole} if "hard_palate" in walls else {}
    return walls


def _still(shape: Shape) -> dict[str, Floats]:
    return {name: xy[None] for name, xy in shape.items() if name in WALLS and np.isfinite(xy).any()}


def _curves(contours: Contours, numbers: list[int], given: Iterable[str]) -> dict[str, list]:
    """Return each structure's points, or None, in every frame."""
    shapes = [contours.millimetres[number] for number in numbers]
    for row, number in enumerate(numbers if contours.blanks else ()):
        if "hard_palate" in shapes[row]:
            shapes[row] = {**shapes[row], **walls_in(contours, number)}
    present = set().union(*shapes).difference(given)
    return {name: [shape.get(name) for shape in shapes] for name in _MEASURED if name in present}


def _lend(curves: list[Floats | None], scans: list[str | None]) -> bool:
    """Fill in a steady structure within each scan, and say whether any frame lacked it."""
    pairs = list(zip(scans, curves, strict=True))
    latest, lent = {scan: curve for scan, curve in reversed(pairs) if curve is not None}, False
    for row, (scan, curve) in enumerate(pairs):
        if curve is not None:
            latest[scan] = curve
        elif scan in latest:
            curves[row], lent = latest[scan], True
    return lent


def _with_bridges(contours: Contours) -> Shapes:
    """Also count as inferred the two points between which a tongue's blank rows are bridged."""
    inferred = dict(contours.inferred)
    for frame, blanks in contours.blanks.items():
        if (
            "tongue" in blanks
            and (gaps := np.diff(np.flatnonzero(blanks["tongue"] == 0)) > 1).any()
        ):
            marks = inferred.get(frame, {})
            beside = np.append(gaps, False) | np.append(False, gaps)
            inferred[frame] = {**marks, "tongue": np.where(beside, 1.0, marks.get("tongue", 0.0))}
    return inferred


def _stack(curves: list[Floats]) -> Floats:
    is_still = all(curve is curves[0] for curve in curves)
    return np.array(curves[:1] if is_still else curves, float)


def _marks(known: Shapes, frames: list[int], points: Shape) -> dict[str, Floats]:
    """Stack what is known of each point. A curve that was lent or has gaps counts as exact."""
    found = {}
    for name, curves in points.items() if known else ():
        exact = np.zeros(curves.shape[1])
        marks = [known.get(frame, {}).get(name, exact) for frame in frames[: len(curves)]]
        found[name] = np.array([m if len(m) == len(exact) else exact for m in marks], float)
    return found
