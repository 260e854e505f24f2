"""Affine maps of points: one for the whole contour, or one for each point."""

from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.geometry.rigid import best_scaled_rotation
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.model import TongueModel, Validation
from napari_vocaltract.models.tongue.prior import Prior

_CLEARLY_MIRRORED = 0.01


@dataclass(frozen=True)
class Affine:
    """point -> matrix @ point + shift."""

    matrix: Floats
    """(axes, axes), or (points, axes, axes)"""
    shift: Floats
    """(axes,), or (points, axes)"""

    def __call__(self, points: Floats) -> Floats:
        if self.matrix.ndim == 2:
            return points @ self.matrix.T + self.shift
        return np.einsum("pab,...pb->...pa", self.matrix, points, optimize=True) + self.shift

    def inverse(self) -> Affine:
        matrix = np.linalg.inv(self.matrix)
        return Affine(matrix, -(matrix @ self.shift[..., None])[..., 0])

    def flattened(self, points: int) -> tuple[Floats, Floats]:
        """Return the matrix that multiplies flattened rows, and the shift as (points, axes)."""
        axes = self.shift.shape[-1]
        blocks = np.broadcast_to(self.matrix, (points, axes, axes))
        matrix = np.einsum("pq,pab->pbqa", np.eye(points), blocks).reshape(points * axes, -1)
        return matrix, np.broadcast_to(self.shift, (points, axes))


def condition_penalty(matrices: Floats) -> tuple[float, Floats]:
    """Return the sum of tr(MᵀM) − D det(MᵀM)^(1/D) over (..., D, D), and its gradient.

    It is zero for a rotation with a uniform scale (Qin and others 2010).
    """
    axes = matrices.shape[-1]
    volumes = np.abs(np.linalg.det(matrices))[..., None, None] ** (2 / axes)
    gradient = 2 * (matrices - volumes * np.linalg.pinv(matrices).swapaxes(-1, -2))
    return float((matrices**2).sum() - axes * volumes.sum()), gradient


def similarity(source: Floats, target: Floats) -> Affine:
    """Return the rotation, scale and shift that best take (points, axes) to `target`.

    It also mirrors where that fits clearly better, as for a speaker who faces the other way.
    """
    cross = (source - source.mean(axis=0)).T @ target
    sizes, flip = np.linalg.svdvals(cross), np.ones(len(cross))
    if np.linalg.det(cross) < 0 and sizes[-1] >= _CLEARLY_MIRRORED * sizes[0]:
        flip[0] = -1
    matrix = best_scaled_rotation(source * flip, target).T * flip
    return Affine(matrix, target.mean(axis=0) - matrix @ source.mean(axis=0))


def moved_prior(prior: Prior, move: Affine) -> Prior:
    """Return the prior of contours that have been through `move`."""
    matrix = move.flattened(len(prior.mean))[0]
    spreads = (matrix.T @ each @ matrix for each in (prior.covariance, prior.between_speakers))
    return Prior(move(prior.mean), *spreads)


def transformed(model: TongueModel, matrix: Floats, shift: Floats) -> TongueModel:
    """Return the model in coordinates where its point p lies at matrix @ p + shift."""
    move = Affine(matrix, shift)
    mapping = model.mapping.between(
        *move.inverse().flattened(len(model.landmarks)), *move.flattened(len(model.band))
    )
    scale, old = abs(np.linalg.det(matrix)) ** (1 / len(matrix)), model.validation
    return replace(
        model,
        prior=moved_prior(model.prior, move),
        mapping=mapping,
        band=model.band * scale,
        validation=Validation(old.exact * scale, old.coils * scale, old.held_out) if old else None,
    )


def moved_onto(model: TongueModel, mean: Floats) -> TongueModel:
    """Return the model turned, scaled and shifted so that its mean tongue best fits `mean`."""
    move = similarity(model.prior.mean, mean)
    return transformed(model, move.matrix, move.shift)
