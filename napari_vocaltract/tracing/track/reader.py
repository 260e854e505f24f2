"""Trace single pictures, with the head held still. Places are in millimetres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.tracing.track.canvas import Canvas
from napari_vocaltract.tracing.track.doubt import LOST_MM, expected_error, steady_error
from napari_vocaltract.tracing.track.finder import Finder
from napari_vocaltract.tracing.track.flow import SOURCES, Carrier, Choice, Fused, Sources, Views
from napari_vocaltract.tracing.track.keys import Part
from napari_vocaltract.tracing.track.matching import completed, matched
from napari_vocaltract.tracing.track.profiles import across
from napari_vocaltract.tracing.track.style import Style

_MOST_OTHERS = 30
_WAVES = 5
_WAVE_SHARE = 0.25
_SEEN_SHARE = 0.35


@dataclass(frozen=True)
class Reading:
    """All points of n pictures."""

    points: Floats
    error: Floats
    inferred: Mask

    @property
    def lost(self) -> Mask:
        """The pictures in which nothing was seen."""
        return np.asarray((self.error >= LOST_MM).all(axis=1))

    @classmethod
    def joined(cls, readings: Sequence[Reading]) -> Reading:
        return cls(
            *map(
                np.concatenate,
                zip(*((r.points, r.error, r.inferred) for r in readings), strict=True),
            )
        )


@dataclass(frozen=True)
class Reader:
    style: Style
    carrier: Carrier
    sources: Sources
    """The keys, and then any stepping stones."""
    keys: int
    canvas: Canvas
    finders: Mapping[str, Finder]

    @classmethod
    def learn(
        cls,
        style: Style,
        parts: tuple[Part, ...],
        levels: Sequence[Floats],
        shapes: Floats,
        mm_per_pixel: float,
    ) -> Reader:
        places = shapes[np.isfinite(shapes[..., 0])].clip(
            0, np.multiply(levels[0].shape[::-1], mm_per_pixel)
        )
        carrier = Carrier(
            Canvas.around(places, mm_per_pixel, style.carrying.lighting), style.carrying, parts
        )
        keys = matched(carrier, completed(carrier, carrier.views(levels), shapes))
        canvas = Canvas.around(places, mm_per_pixel, style.seeking.lighting)
        contrasts = [canvas.contrast(one) for one in levels]
        finders = {
            part.name: Finder.learn(
                canvas.grid, style.seeking, contrasts, keys.shapes[:, part.span]
            )
            for part in parts
            if part.is_curve and not part.structure.steady
        }
        return cls(style, carrier, keys, len(levels), canvas, finders)

    @property
    def key_shapes(self) -> Floats:
        return self.sources.shapes[: self.keys]

    def others_wanted(self, offered: int) -> list[int]:
        """Say which of some untraced pictures to give to `with_stepping_stones`."""
        wanted = min(offered, _MOST_OTHERS) if self.keys < SOURCES else 0
        return [round(index) for index in np.linspace(0, offered - 1, wanted)]

    def with_stepping_stones(self, levels: Sequence[Floats]) -> Reader:
        """Make up for few keys with the pictures that they trace most surely.

        Each wave reaches shapes that the flow could not reach from the one before.
        """
        reader = self
        for _ in range(_WAVES):
            if not levels:
                break
            reading = reader.read(levels)
            order = np.argsort(reading.error.mean(axis=1), kind="stable")
            sure, rest = np.split(order, [int(np.ceil(len(order) * _WAVE_SHARE))])
            sure = sure[~reading.lost[sure]]
            views = np.concatenate([reader.sources.views, self.carrier.views(levels)[sure]])
            shapes = np.concatenate([reader.sources.shapes, reading.points[sure]])
            reader = replace(reader, sources=Sources(views, shapes))
            levels = [levels[index] for index in rest]
        return reader

    def read(self, levels: Sequence[Floats]) -> Reading:
        views = self.carrier.views(levels)
        fused = self.carrier.carry(self.sources, views, self._choice(views))
        contrasts = [self.canvas.contrast(one) for one in levels]
        points, spread = fused.points.copy(), fused.discord
        error, clarity = np.empty_like(spread), np.ones_like(spread)
        sought = np.zeros(points.shape[1], bool)
        for part in self.carrier.parts:
            span = part.span
            if finder := self.finders.get(part.name):
                found = finder.find(contrasts, fused.of(part))
                points[:, span], spread[:, span], sought[span] = found.points, found.spread, True
                clarity[:, span] = found.support / finder.profiles.usual_support
            error[:, span] = self._error(part, points[:, span], spread[:, span], fused.of(part))
        # Where contact is lost, no source matches and the boundaries are faint as well.
        judged = sought if sought.any() else ~sought
        lost = (fused.mean(fused.mismatch) - clarity)[:, judged].mean(axis=1) > 0
        error[lost] = LOST_MM
        return Reading(points, error, (clarity < _SEEN_SHARE) | lost[:, None])

    def _error(self, part: Part, points: Floats, spread: Floats, fused: Fused) -> Floats:
        if part.structure.steady:
            traced = self.key_shapes[:, part.span]
            scatter = _apart(traced[None], traced.mean(axis=0)[None], part).mean(axis=1)
            return steady_error(scatter, self.keys)
        dissent = _apart(fused.versions[:, : self.keys], points, part).mean(axis=1)
        return expected_error(self.style.doubting, spread, dissent, self.keys)

    def _choice(self, views: Views) -> Choice:
        stones = range(self.keys, len(self.sources.views))
        return np.hstack(
            [
                self.sources.most_like(views, range(self.keys), SOURCES),
                self.sources.most_like(views, stones, SOURCES + 1 - self.keys),
            ]
        )


def _apart(versions: Floats, points: Floats, part: Part) -> Floats:
    """Return each version's distance from the points. Sliding along a curve is no error."""
    gaps = versions - points[:, None]
    if part.is_curve:
        return np.asarray(np.abs((gaps * across(points)[:, None]).sum(axis=-1)))
    return np.asarray(np.linalg.norm(gaps, axis=-1))
