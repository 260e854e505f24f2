"""The semi-implicit snake of Kass, Witkin and Terzopoulos (1988), on an open curve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

from napari_vocaltract.geometry.curves import normals
from napari_vocaltract.geometry.types import Floats, Mask

_HELD = 1e9
_STILL = 1e-3
_MOST_STEPS = 100


@dataclass(frozen=True)
class Elasticity:
    """How a snake resists the picture."""

    tension: float
    """Alpha: the resistance to first differences."""
    rigidity: float
    """Beta: the resistance to second differences."""
    anchoring: float = 0.0
    """The pull of each point back to its start."""
    relaxed: bool = False
    """Whether it rests in its starting shape. The textbook snake rests when short and straight."""


def settle(
    start: Floats, force: Callable[[Floats], Floats], held: Mask, elasticity: Elasticity
) -> Floats:
    """Move evenly spaced points (n, 2) until `force` balances the curve's own resistance.

    `force` gives the move that the picture asks of each point in one step. Only its part across
    the curve acts, so points do not bunch and free ends do not creep along an edge. `held`
    points stay where they are.
    """
    tension, rigidity = elasticity.tension, elasticity.rigidity
    bands = _stiffness(len(start), tension, rigidity)
    bands[-1] += 1 + elasticity.anchoring + _HELD * held
    factor = cholesky_banded(bands), False
    strain = 0.0 if elasticity.relaxed else _resistance(start, tension, rigidity)
    moved = np.zeros_like(start)
    for _ in range(_MOST_STEPS):
        points = start + moved
        across = normals(points)
        push = across * (force(points) * across).sum(axis=1, keepdims=True)
        before, moved = moved, cho_solve_banded(factor, moved + push - strain, check_finite=False)
        if np.abs(moved - before).max() < _STILL:
            break
    return np.where(held[:, None], start, start + moved)


def _stiffness(count: int, tension: float, rigidity: float) -> Floats:
    """Return the internal energy's matrix, with free ends, as its three upper bands."""
    bands = np.zeros((3, count))
    for weight, stencil in (tension, (-1, 1)), (rigidity, (1, -2, 1)):
        fits = count - len(stencil) + 1
        for row, first in enumerate(stencil):
            for column, second in enumerate(stencil[row:], row):
                bands[2 - column + row, column : column + fits] += weight * first * second
    return bands


def _resistance(points: Floats, tension: float, rigidity: float) -> Floats:
    """Return the internal energy's gradient."""
    stretch = np.pad(np.diff(points, axis=0), ((1, 1), (0, 0)))
    bend = np.pad(np.diff(points, 2, axis=0), ((2, 2), (0, 0)))
    return rigidity * np.diff(bend, 2, axis=0) - tension * np.diff(stretch, axis=0)
