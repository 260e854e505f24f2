"""A prior over traced contours, loosened into one over the flesh that coils are glued to."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.gaussian import smooth_kernel
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.prior import Prior

_WRINKLE_MM, _WRINKLE_REACH_MM = 0.4, 9.0
"""Local detail, so that a coil's own error does not swing the whole tongue."""


@dataclass(frozen=True)
class Slack:
    """Smooth movement that no corpus of contours shows, as standard deviations in millimetres."""

    learnt: float
    """The weight of the corpus's own covariance."""
    bend_mm: float
    bend_reach_mm: float
    slide_mm: float
    """Along the surface, which leaves a contour as it was."""
    slide_reach_mm: float
    shift_mm: float

    def added_to(self, covariance: Floats, along: Floats, tangents: Floats) -> Floats:
        axes = tangents.shape[1]
        bending = self.bend_mm**2 * smooth_kernel(along, self.bend_reach_mm) + self.shift_mm**2
        bending += _WRINKLE_MM**2 * smooth_kernel(along, _WRINKLE_REACH_MM)
        sliding = self.slide_mm**2 * smooth_kernel(along, self.slide_reach_mm)
        return (
            self.learnt * covariance
            + np.kron(bending, np.eye(axes))
            + np.kron(sliding, np.ones((axes, axes))) * np.outer(tangents, tangents)
        )


_WITHIN = Slack(0.7, 1.2, 30.0, 2.0, 80.0, 1.2)
_BETWEEN = Slack(2.0, 1.0, 30.0, 1.3, 50.0, 0.0)


class Flesh:
    """A tongue's mean and covariances at any distance from the tip."""

    def __init__(self, prior: Prior) -> None:
        from scipy.interpolate import CubicSpline

        self.along = prior.from_tip_mm
        self.length = float(self.along[-1])
        self._weights = CubicSpline(self.along, np.eye(len(self.along)), bc_type="natural")
        self.prior = Prior(
            prior.mean,
            _WITHIN.added_to(prior.covariance, self.along, prior.tangents),
            _BETWEEN.added_to(prior.between_speakers, self.along, prior.tangents),
        )

    def at(self, places: Floats, matrix: Floats) -> tuple[Floats, Floats, Floats]:
        """Return a `Prior`'s fields for these places, turned and scaled by `matrix`."""
        weights = self._weights(places)
        pick = (weights[:, None, :, None] * matrix[:, None]).reshape(-1, self.prior.mean.size)
        return (
            weights @ self.prior.mean @ matrix.T,
            pick @ self.prior.covariance @ pick.T,
            pick @ self.prior.between_speakers @ pick.T,
        )
