"""The nearest places on polylines, for many frames at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.geometry.splines import SAME_POINT
from napari_vocaltract.geometry.types import Floats

_Complex = NDArray[np.complexfloating[Any, Any]]

_PAIRS_A_BLOCK = 60_000
"""Of a place and a piece: few enough for the processor's cache."""


class Nearest(NamedTuple):
    """Each is (frames, places), and `points` has x and y too."""

    points: Floats
    piece: NDArray[np.intp]
    share: Floats
    """How far along that piece, from 0 to 1."""
    aside: Floats
    """The place's distance from that piece's straight line, positive where its normal points."""


def nearest_on_polylines(lines: Floats, places: Floats, handicaps: Floats | None = None) -> Nearest:
    """Match (frames, places, 2) to lines (frames, points, 2). Either may have one frame for all.

    `handicaps` (frames, places, pieces) are added to the squared distances. Single precision is
    kept, and is faster.
    """
    real = np.result_type(lines, places, np.float32)
    corners, spots = _as_complex(lines, real), _as_complex(places, real)
    starts = corners[:, :-1]
    steps = corners[:, 1:] - starts
    lengths = np.abs(steps)
    is_dot = lengths < SAME_POINT
    turns = (steps.conj() + is_dot) * (1 / (lengths + is_dot))
    # A piece reaches a hair past its end, so that rounding does not choose who has the corner.
    piece = _nearest_pieces(spots, turns, -starts * turns, (lengths + SAME_POINT) / 2, handicaps)
    at = piece + np.arange(0, steps.size, steps.shape[1])[:, None]
    start = starts.take(at)
    local = (spots - start) * turns.take(at)
    length = lengths.take(at)
    share = np.minimum(np.maximum(local.real, 0), length) / np.maximum(length, SAME_POINT)
    return Nearest((start + share * steps.take(at))[..., None].view(real), piece, share, local.imag)


def _as_complex(points: Floats, real: np.dtype[Any]) -> _Complex:
    return np.ascontiguousarray(points, real).view(np.result_type(real, np.complex64))[..., 0]


def _nearest_pieces(
    spots: _Complex, turns: _Complex, shifts: _Complex, halves: Floats, handicaps: Floats | None
) -> NDArray[np.intp]:
    """Search the pieces, each of which `turn * spot + shift` lays along x from zero."""
    # One matrix product gives every place's x from each piece's middle, and its y.
    maps = np.array(
        [[turns.real, -turns.imag, shifts.real - halves], [turns.imag, turns.real, shifts.imag]]
    ).swapaxes(1, 2)
    rows = np.ones((*spots.shape, 3), maps.dtype)
    rows[..., 0], rows[..., 1] = spots.real, spots.imag
    pieces = np.empty((max(len(turns), len(spots)), spots.shape[1]), np.intp)
    frames = _PAIRS_A_BLOCK // (pieces.shape[1] * turns.shape[1] + 1) + 1
    for first in range(0, len(pieces), frames):
        block = slice(first, first + frames)
        own = block if len(turns) > 1 else slice(None)
        beyond, aside = both = (rows[block] if len(rows) > 1 else rows) @ maps[:, own]
        np.abs(beyond, out=beyond)
        beyond -= halves[own, None]
        beyond.clip(0, np.inf, out=beyond)
        both *= both
        beyond += aside
        if handicaps is not None:
            beyond += handicaps[block]
        beyond.argmin(axis=2, out=pieces[block])
    return pieces
