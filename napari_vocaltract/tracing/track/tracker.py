"""Learn a speaker from traced frames, and trace other pictures.

Every picture is traced from the keys alone, never from the frame before, so nothing can drift.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.anatomy import Modality, Structure
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.tracing.patch import grey_levels
from napari_vocaltract.tracing.track.body import Body, with_skull
from napari_vocaltract.tracing.track.canvas import Canvas
from napari_vocaltract.tracing.track.flow import Carrier, blend
from napari_vocaltract.tracing.track.keys import Key, Part, along, lay_out
from napari_vocaltract.tracing.track.matching import completed, matched
from napari_vocaltract.tracing.track.profiles import Profiles, across, smoothed
from napari_vocaltract.tracing.track.style import STYLES, Style

_BATCH = 32
DEBUG = {}


@dataclass(frozen=True)
class Tracked:
    """What was found in n pictures, by structure."""

    points: Mapping[str, Floats]
    """(n, count, 2) x, y in pixels."""
    error_mm: Mapping[str, Floats]
    """(n, count): the expected distance from where a person would trace."""
    inferred: Mapping[str, Mask]
    """(n, count): true where a point is bridged through shadow or contact, and not seen."""


@dataclass(frozen=True)
class Tracker:
    style: Style
    body: Body
    shapes: Floats
    """The keys' points in millimetres, as (keys, points, 2)."""
    carrier: Carrier
    canvas: Canvas
    profiles: Mapping[str, Profiles]

    @classmethod
    def learn(
        cls,
        keys: Sequence[Key],
        *,
        mm_per_pixel: float,
        modality: Modality,
        structures: Mapping[str, Structure] | None = None,
        others: Sequence[Picture] = (),
    ) -> "Tracker":
        style, shows_head = STYLES[modality], modality == "mri"
        parts, shapes = lay_out(keys, checked_scale(mm_per_pixel), structures or {})
        canvas = Canvas.around(shapes, mm_per_pixel, style.seeking.lighting)
        if shows_head:
            shapes = with_skull(shapes, parts)
        levels = [grey_levels(key.picture) for key in keys]
        coarse = Canvas.around(shapes, mm_per_pixel, style.carrying.lighting)
        carrier = Carrier.of(coarse, style.carrying, levels)
        shapes = matched(completed(shapes, parts, carrier), parts, carrier, style.match)
        contrasts = [canvas.contrast(one) for one in levels]
        profiles = {
            part.name: Profiles.learn(canvas.grid, style.seeking, contrasts, shapes[:, part.span])
            for part in parts
            if part.is_curve and not part.structure.steady
        }
        return cls(style, Body.learn(parts, shapes, shows_head), shapes, carrier, canvas, profiles)

    def context(self, fps: float) -> int:
        return int(np.ceil(3 * self.style.steadying_s * fps))

    def track(
        self, pictures: Sequence[Picture], times: Floats | None = None, first_frame: int = 0
    ) -> Tracked:
        batches = [
            self._trace(pictures[at : at + _BATCH]) for at in range(0, len(pictures), _BATCH)
        ]
        points, signs = (np.concatenate(each) for each in zip(*batches, strict=True))
        raw = points
        if times is not None:
            weights = np.exp(-(((times - times[:, None]) / self.style.steadying_s) ** 2) / 2)
            points = np.tensordot(weights / weights.sum(axis=1, keepdims=True), points, 1)
        points = self.body.constrained(self.body.tempered(points, self.style.jitter))
        error = 0.3 + signs[..., 0] / 2
        DEBUG.update(signs=signs, raw=raw)
        parts = self.body.parts
        return Tracked(
            {part.name: points[:, part.span] / self.canvas.mm_per_pixel for part in parts},
            {part.name: error[:, part.span] for part in parts},
            {part.name: error[:, part.span] > 2 for part in parts},
        )

    def _trace(self, pictures: Sequence[Picture]) -> tuple[Floats, Floats]:
        levels = [grey_levels(picture) for picture in pictures]
        carried = self.carrier.carry(self.shapes, [self.carrier.view(one) for one in levels])
        points, weights = self.carrier.fuse(carried, self.body.parts)
        discord = (weights * np.linalg.norm(carried.points - points[:, None], axis=-1)).sum(axis=1)
        contrasts = [self.canvas.contrast(one) for one in levels]
        style = self.style.seeking
        signs = np.zeros((*discord.shape, 9))
        signs[..., 0] = signs[..., 1] = discord
        signs[..., 2] = (weights * carried.mismatch).sum(axis=1)
        signs[..., 3] = (weights * carried.travel).sum(axis=1)
        for part in self.body.parts:
            if part.name not in self.profiles:
                continue
            span = part.span
            fused = points[:, span]
            curves = smoothed(
                np.concatenate([fused[:, None], carried.points[:, :, span]], axis=1),
                style.stiffness + 0.3,
            )
            for _ in range(style.rounds):
                found = self.profiles[part.name].seek(
                    contrasts, curves, style.stray + style.s1 * discord[:, None, span]
                )
                curves = found.points
            odds = style.choosiness * found.support @ along(part.count, style.es).T
            shares = np.exp(odds - odds.max(axis=1, keepdims=True))
            shares[:, 1:] *= weights[..., span] ** style.up
            shares /= shares.sum(axis=1, keepdims=True)
            best = blend(curves, shares)
            n = across(best)
            apart = np.abs(((curves - best[:, None]) * n[:, None]).sum(axis=-1))
            signs[:, span, 4] = (shares * found.spread).sum(axis=1)
            signs[:, span, 5] = (shares * apart).sum(axis=1)
            signs[:, span, 6] = (shares * found.support).sum(axis=1)
            signs[:, span, 7] = np.abs(((fused - best) * n).sum(axis=-1))
            signs[:, span, 8] = np.abs(
                ((carried.points[:, :, span] - best[:, None]) * n[:, None]).sum(axis=-1)
            ).mean(axis=1)
            signs[:, span, 0] = signs[:, span, 4] + signs[:, span, 5]
            points[:, span] = best + style.flow_share * (fused - best)
        return points, signs
