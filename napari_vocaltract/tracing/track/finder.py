"""Find one curve in pictures, starting from where the flow put it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.patch import Grid
from napari_vocaltract.tracing.track.flow import Fused, blend
from napari_vocaltract.tracing.track.keys import HANDLE_MM, along
from napari_vocaltract.tracing.track.prior import ShapePrior
from napari_vocaltract.tracing.track.profiles import Found, Profiles, across, smoothed
from napari_vocaltract.tracing.track.style import Seeking

_START_STIFFNESS = 0.3
_CHOICE_HANDLES = 3.0
_STRAY_MM = 1.0
_STRAY_A_DISCORD = 2.0


@dataclass(frozen=True)
class Finder:
    profiles: Profiles
    prior: ShapePrior

    @classmethod
    def learn(
        cls, grid: Grid, style: Seeking, contrasts: Sequence[Floats], curves: Floats
    ) -> Finder:
        return cls(Profiles.learn(grid, style, contrasts, curves), ShapePrior.learn(curves))

    def find(self, contrasts: Sequence[Floats], fused: Fused) -> Found:
        """Search from the fused curve and from each source's own, and blend by their support.

        After a large movement, often only one source lands within reach of the boundary.
        """
        style = self.profiles.style
        curves = np.concatenate([fused.points[:, None], fused.versions], axis=1)
        curves = smoothed(curves, style.stiffness + _START_STIFFNESS)
        stray = _STRAY_MM + _STRAY_A_DISCORD * fused.discord[:, None]
        for _ in range(style.rounds):
            found = self.profiles.seek(contrasts, curves, stray)
            curves = found.points
        odds = style.choosiness * found.support @ along(curves.shape[2], _CHOICE_HANDLES).T
        shares = np.exp(odds - odds.max(axis=1, keepdims=True))
        shares[:, 1:] *= fused.weights**style.flow_say
        shares /= shares.sum(axis=1, keepdims=True)
        best = blend(curves, shares)
        apart = np.abs(((curves - best[:, None]) * across(best)[:, None]).sum(axis=-1))
        spread = (shares * (found.spread + apart)).sum(axis=1)
        flow_share = style.short**2 / (style.short**2 + (HANDLE_MM * best.shape[1]) ** 2)
        points = self.prior.likeliest(best + flow_share * (fused.points - best), spread)
        return Found(self.prior.respaced(points), spread, (shares * found.support).sum(axis=1))
