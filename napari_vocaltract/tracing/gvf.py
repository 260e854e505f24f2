"""Gradient vector flow (Xu and Prince 1998).

The flow v of an edge map f satisfies, in each component and with no flux over the border,

    smoothness * laplacian(v) = |grad f|^2 (v - grad f)

so it equals the gradient at edges and spreads smoothly from them elsewhere. The system is
symmetric and positive definite. Conjugate gradients with a multigrid preconditioner solve it in
a few steps, where the paper's explicit iteration needs the square of the distance to be covered.
"""

import cv2
import numpy as np
from scipy.linalg import cho_factor, cho_solve

from napari_vocaltract.geometry.types import Floats

_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)
_COARSEST_CELLS = 64
_DAMPING = 0.8
_MOST_STEPS = 50


def gradient(values: Floats) -> Floats:
    """Return central differences as (2, rows, columns): along x, then along y."""
    return np.stack(
        [
            cv2.Sobel(values, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
            for dx in (1, 0)
        ]
    )


def gradient_vector_flow(edges: Floats, smoothness: float = 0.2, tolerance: float = 1e-3) -> Floats:
    """Return the flow (2, rows, columns) of an edge map that ranges from 0 to about 1.

    Raising `smoothness` (the paper's mu) lets strong edges override weak ones nearby.
    `tolerance` is the residual that may remain, as a share of the residual of no flow.
    """
    slope = gradient(edges.astype(np.float32))
    weight = (slope**2).sum(axis=0) / np.float32(smoothness)
    if weight.max() < 1e-12:
        return np.zeros_like(slope)
    grid = _Grid(weight)
    return np.stack([_conjugate_gradients(grid, weight * part, tolerance) for part in slope])


def _neighbour_sum(values: Floats) -> Floats:
    return np.asarray(cv2.filter2D(values, -1, _NEIGHBOURS, borderType=cv2.BORDER_REPLICATE))


class _Grid:
    """The operator `weight - laplacian` on one grid, above a chain of coarser ones."""

    def __init__(self, weight: Floats) -> None:
        self.diagonal = weight + 4
        self.relaxation = _DAMPING / self.diagonal
        self.coarser = None
        if weight.size > _COARSEST_CELLS:
            self.coarser = _Grid(self._restrict(weight))
        else:
            cells = np.eye(weight.size).reshape(-1, *weight.shape)
            laplacian = np.array([(_neighbour_sum(cell) - 4 * cell).ravel() for cell in cells])
            self.factor = cho_factor(np.diag(weight.ravel() + 1e-12) - laplacian)

    def apply(self, values: Floats) -> Floats:
        return self.diagonal * values - _neighbour_sum(values)

    def estimate(self, load: Floats) -> Floats:
        """Solve roughly, by one V-cycle."""
        if self.coarser is None:
            solution = cho_solve(self.factor, load.ravel(), check_finite=False)
            return solution.reshape(load.shape).astype(np.float32)
        values = self.relaxation * load
        correction = self.coarser.estimate(self._restrict(load - self.apply(values)))
        values += cv2.resize(correction, None, fx=2, fy=2)[: len(load), : load.shape[1]]
        return values + self.relaxation * (load - self.apply(values))

    @staticmethod
    def _restrict(values: Floats) -> Floats:
        """Sum each block of four cells."""
        rows, columns = values.shape
        even = cv2.copyMakeBorder(values, 0, rows % 2, 0, columns % 2, cv2.BORDER_CONSTANT)
        return np.asarray(4 * cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _conjugate_gradients(grid: _Grid, load: Floats, tolerance: float) -> Floats:
    """Solve by the flexible form, since the V-cycle is not exactly symmetric."""
    values, residual = np.zeros_like(load), load.copy()
    enough = tolerance * cv2.norm(load)
    previous = None
    for _ in range(_MOST_STEPS):
        if cv2.norm(residual) <= enough:
            break
        direction = grid.estimate(residual)
        if previous is not None:
            direction -= np.vdot(direction, previous[1]) * previous[0]
        effect = grid.apply(direction)
        curvature = np.vdot(direction, effect)
        if curvature <= 0:  # Rounding error is all that is left.
            break
        step = np.vdot(direction, residual) / curvature
        values += step * direction
        residual -= step * effect
        previous = direction, effect / curvature
    return values
