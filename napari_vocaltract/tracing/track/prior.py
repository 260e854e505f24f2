"""A Gaussian process over one curve: the keys' own ways of moving, plus any smooth change.

It acts where the picture leaves doubt, as in a shadow. Where the boundary is clear it has almost
no say, so a shape that no key showed is kept.
"""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.gaussian import rough_kernel
from napari_vocaltract.geometry.splines import SAME_POINT, Splines
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.keys import HANDLE_MM
from napari_vocaltract.tracing.track.profiles import across

_BOLDNESS = 2.0
_NOVELTY_MM, _NOVELTY_LENGTH_MM = 3.0, 20.0
_LEAST_DOUBT_MM = 0.25
_SLIDE_MM = 5.0
_DOUBT_SHARE = 0.6
_EVENING = 0.5


@dataclass(frozen=True)
class ShapePrior:
    mean: Floats
    covariance: Floats

    @classmethod
    def learn(cls, curves: Floats) -> ShapePrior:
        """Learn from `curves` (keys, handles, 2)."""
        mean = curves.mean(axis=0)
        moves = (curves - mean).reshape(len(curves), -1)
        alike = rough_kernel(np.arange(len(mean)) * HANDLE_MM, _NOVELTY_LENGTH_MM)
        novel = _NOVELTY_MM**2 * np.kron(alike, np.eye(2))
        return cls(mean, novel + _BOLDNESS * moves.T @ moves / max(len(curves) - 1, 1))

    def likeliest(self, curves: Floats, doubt: Floats) -> Floats:
        """Correct `curves` (n, handles, 2), whose points may be `doubt` off, across the curve."""
        normals, handles = across(curves), np.arange(len(self.mean))
        crosswise = normals[..., None] * normals[..., None, :]
        variance = (_LEAST_DOUBT_MM**2 + (_DOUBT_SHARE * doubt) ** 2)[..., None, None]
        noise = np.zeros((len(curves), len(handles), 2, len(handles), 2))
        blocks = variance * crosswise + _SLIDE_MM**2 * (np.eye(2) - crosswise)
        noise[:, handles, :, handles] = blocks.swapaxes(0, 1)
        total = self.covariance + noise.reshape(-1, *self.covariance.shape)
        moves = (curves - self.mean).reshape(len(curves), -1, 1)
        return np.asarray(
            self.mean + (self.covariance @ np.linalg.solve(total, moves)).reshape(curves.shape)
        )

    def respaced(self, curves: Floats) -> Floats:
        """Slide handles part of the way back to their usual spacing, as the flow bunches them."""
        usual, own = arc_lengths(self.mean), arc_lengths(curves)
        wanted = own[:, -1:] * usual / max(usual[-1], SAME_POINT)
        return Splines(list(curves)).at(own + _EVENING * (wanted - own))
