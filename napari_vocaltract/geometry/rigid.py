"""Rigid movements of the plane, and the rotations that fit points best."""

import math
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats, Shape


@dataclass(frozen=True)
class Rigid:
    """A turn by `degrees` about the origin, from +x towards +y, and then a shift."""

    degrees: float = 0.0
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def about(cls, centre: Floats, degrees: float, shift: Floats) -> Rigid:
        """Return the movement that turns about `centre` and then shifts."""
        x, y = centre + shift - cls(degrees).apply(centre)
        return cls(float(degrees), float(x), float(y))

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> Rigid:
        """Return the movement that brings `source` nearest to `target` in least squares."""
        start, end = source.mean(axis=0), target.mean(axis=0)
        turn = best_rotation((source - start).T @ (target - end))
        x, y = (end - start @ turn).tolist()
        return cls(math.degrees(math.atan2(turn[0, 1], turn[0, 0])), x, y)

    @staticmethod
    def derivatives(points: Floats) -> Floats:
        """Return (..., 2, 3): how each point moves for one degree, one x and one y."""
        slopes = np.empty((*points.shape, 3))
        slopes[..., 0], slopes[..., 1:] = np.radians(points[..., ::-1] * [-1, 1]), np.eye(2)
        return slopes

    def apply(self, points: Floats) -> Floats:
        """Move points of shape (..., 2)."""
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return points @ np.array([[cos, sin], [-sin, cos]]) + [self.x, self.y]

    def move(self, shape: Shape) -> dict[str, Floats]:
        """Move every structure of a shape."""
        return {name: self.apply(points) for name, points in shape.items()}

    def then(self, other: Rigid) -> Rigid:
        """Return this movement followed by `other`."""
        x, y = other.apply(np.array([self.x, self.y]))
        return Rigid((self.degrees + other.degrees + 180) % 360 - 180, float(x), float(y))

    def inverse(self) -> Rigid:
        """Return the movement that undoes this one."""
        return Rigid(0, -self.x, -self.y).then(Rigid(-self.degrees))


def best_rotation(cross: Floats) -> Floats:
    """Return the rotation, never a reflection, for which `source @ rotation` is nearest `target`.

    `cross` is `source.T @ target` of centred points, as (..., axes, axes). This is Kabsch's fit.
    """
    if cross.shape[-1] == 2:  # The closed form is quicker, and turns equal points by exactly 0.
        turn = cross + cross[..., ::-1, ::-1] * [[1, -1], [-1, 1]]
        size = np.hypot(turn[..., :1, :1], turn[..., :1, 1:])
        is_open = size == 0
        return (turn + is_open * np.eye(2)) / (size + is_open)
    left, _, right = np.linalg.svd(cross)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def best_scaled_rotation(source: Floats, target: Floats) -> Floats:
    """Return the rotation times a scale that best lays centred `source` on centred `target`."""
    source = source - source.mean(axis=0)
    cross = source.T @ (target - target.mean(axis=0))
    turn = best_rotation(cross)
    return turn * np.vdot(turn, cross) / np.vdot(source, source)
