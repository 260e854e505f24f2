"""Rigid movements of the plane."""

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
    def about(cls, centre: Floats, degrees: float, shift: Floats) -> "Rigid":
        """Return the movement that turns about `centre` and then shifts."""
        x, y = centre + shift - cls(degrees).apply(centre)
        return cls(float(degrees), float(x), float(y))

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> "Rigid":
        """Return the movement that brings `source` nearest to `target` in least squares."""
        start, end = source.mean(axis=0), target.mean(axis=0)
        (xx, xy), (yx, yy) = (source - start).T @ (target - end)
        return cls.about(start, np.degrees(np.arctan2(xy - yx, xx + yy)), end - start)

    @staticmethod
    def derivatives(points: Floats) -> Floats:
        """Return (points, 2, 3): how each point moves for one degree, one x and one y."""
        turning = np.radians(points[:, ::-1] * [-1, 1])
        return np.dstack([turning, np.broadcast_to(np.eye(2), (len(points), 2, 2))])

    def apply(self, points: Floats) -> Floats:
        """Move points of shape (..., 2)."""
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return points @ np.array([[cos, sin], [-sin, cos]]) + [self.x, self.y]

    def move(self, shape: Shape) -> dict[str, Floats]:
        """Move every structure of a shape."""
        return {name: self.apply(points) for name, points in shape.items()}

    def then(self, other: "Rigid") -> "Rigid":
        """Return this movement followed by `other`."""
        x, y = other.apply(np.array([self.x, self.y]))
        return Rigid((self.degrees + other.degrees + 180) % 360 - 180, float(x), float(y))

    def inverse(self) -> "Rigid":
        """Return the movement that undoes this one."""
        return Rigid(0, -self.x, -self.y).then(Rigid(-self.degrees))
