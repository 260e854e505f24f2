"""Traced tongues as one array in which the points correspond."""

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, nearest_on_polyline, resample_all
from napari_vocaltract.geometry.types import Floats, Mask, Shapes

DEFAULT_POINTS = 24
# A whole tongue's length varies by about 6%, so a curve this much shorter has lost an end.
_LEAST_MISSING = 0.15
_WHOLE_QUANTILE = 0.6


def tongue_stack(
    shapes: Shapes, count: int | None = None, inferred: Shapes | None = None
) -> tuple[list[int], Floats]:
    """Return the frames that have a tongue, and those tongues as (n, points, 2).

    Curves of one size keep their points. Others are resampled, with NaN for an end that they
    clearly lack. Points marked in `inferred` are NaN too. All run the way that most were drawn.
    """
    frames = sorted(frame for frame, shape in shapes.items() if len(shape.get("tongue", ())) > 1)
    if not frames:
        raise VocalTractError("there is no tongue contour")
    curves = [shapes[frame]["tongue"] for frame in frames]
    marks = [(inferred or {}).get(frame, {}).get("tongue") for frame in frames]
    sizes = set(map(len, curves))
    kept = len(sizes) == 1 and count in (None, *sizes)
    stack = np.array(curves, dtype=float) if kept else resample_all(curves, count or DEFAULT_POINTS)
    even, hidden = np.linspace(0, 1, stack.shape[1]), np.zeros(stack.shape[:2], dtype=bool)
    for row, (curve, marked) in enumerate(zip(curves, marks, strict=True)):
        if marked is not None and marked.any():
            along = arc_lengths(curve)
            hidden[row] = (marked if kept else np.interp(even * along[-1], along, marked)) >= 0.5
    backwards = _backwards(stack)
    stack[backwards], hidden[backwards] = stack[backwards, ::-1], hidden[backwards, ::-1]
    if not kept:
        for row, (first, last) in _partial(stack).items():
            own = first + even * (last - first)
            stack[row] = np.transpose([np.interp(even, own, axis) for axis in stack[row].T])
            hidden[row] = np.interp(even, own, hidden[row], left=1, right=1) >= 0.5
    stack[hidden] = np.nan
    return frames, stack


def _backwards(stack: Floats) -> Mask:
    chords = np.nan_to_num(stack[:, -1] - stack[:, 0])
    along = chords @ np.linalg.eigh(chords.T @ chords)[1][:, -1]
    # A tie goes to the first curve.
    return along * (np.sign(along).sum() + np.sign(along[0]) / 2) < 0


def _partial(stack: Floats) -> dict[int, tuple[float, float]]:
    """Return, for the curves that lack an end, the shares of the tongue between which they run.

    Such a curve is short, and also stops short of the usual tongue's ends.
    """
    lengths = arc_lengths(stack)[:, -1]
    whole = np.quantile(lengths, _WHOLE_QUANTILE)
    rows = np.flatnonzero(lengths < (1 - _LEAST_MISSING) * whole)
    usual = np.median(np.delete(stack, rows, axis=0), axis=0)
    ends = nearest_on_polyline(usual, stack[rows][:, [0, -1]].reshape(-1, 2))[1] / (len(usual) - 1)
    front, back = ends[::2], 1 - ends[1::2]
    short_by = front + back
    scale = (1 - lengths[rows] / whole) / np.maximum(short_by, _LEAST_MISSING)
    # An end that is less than half a point short is there.
    front, back = (np.where(e * scale * len(usual) < 0.5, 0, e * scale) for e in (front, back))
    partial = (short_by > _LEAST_MISSING) & (short_by < 1)
    return dict(
        zip(rows[partial], zip(front[partial], 1 - back[partial], strict=True), strict=True)
    )
