"""What tongues look like before any landmark is seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, tangents
from napari_vocaltract.geometry.types import Floats


@dataclass(frozen=True)
class Prior:
    """A Gaussian over contours that run from tip to root, in millimetres."""

    mean: Floats
    """(points, axes)"""
    covariance: Floats
    """Of one speaker's flattened contours."""
    between_speakers: Floats
    """Of speakers' flattened mean contours. Zero for a model of one speaker."""

    def __post_init__(self) -> None:
        if self.mean.ndim != 2 or len(self.mean) < 3 or self.mean.shape[1] not in (2, 3):
            raise ValueError("the mean tongue needs three or more points in 2-D or 3-D")
        square = (self.mean.size, self.mean.size)
        require_array("mean tongue", self.mean, self.mean.shape)
        require_array("covariance", self.covariance, square)
        require_array("covariance between speakers", self.between_speakers, square)
        if not (np.diff(self.from_tip_mm) > 0).all():
            raise VocalTractError("two neighbouring points coincide in every contour")

    @property
    def from_tip_mm(self) -> Floats:
        """(points,): how far along the mean tongue each point lies."""
        return arc_lengths(self.mean)

    @property
    def tangents(self) -> Floats:
        """(points, axes): the mean tongue's direction at each point."""
        return tangents(self.mean)

    def columns(self, points: Sequence[int] | NDArray[np.intp]) -> NDArray[np.intp]:
        """Return where the points (..., K) lie in a flattened contour, as (..., K * axes)."""
        chosen, axes = np.asarray(points, dtype=np.intp), self.mean.shape[1]
        columns = chosen[..., None] * axes + np.arange(axes)
        return columns.reshape(*chosen.shape[:-1], chosen.shape[-1] * axes)

    def given(self, points: Sequence[int], noise: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Condition on points seen with this covariance of noise.

        Return the gain from their offsets to the contour's, and the covariance that is left.
        """
        seen = self.columns(points)
        across = self.covariance[seen]
        gain = np.linalg.solve(across[:, seen] + noise + 1e-9 * np.eye(len(seen)), across)
        return gain, self.covariance - across.T @ gain

    def variance_across(self, covariance: Floats) -> Floats:
        """(points,): the part of a contour's covariance that lies across the mean tongue."""
        blocks = np.einsum("papb->pab", covariance.reshape(*self.mean.shape, *self.mean.shape))
        along = np.einsum("pa,pab,pb->p", self.tangents, blocks, self.tangents)
        return np.maximum(np.einsum("paa->p", blocks) - along, 0)


def require_array(name: str, array: Floats, shape: tuple[int, ...]) -> None:
    """Raise ValueError unless a model's array is finite and has this shape."""
    if array.shape != shape:
        raise ValueError(f"the {name} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"the {name} is not finite")
