"""What a seen stretch of tongue says about a model's weights.

No seen point belongs to any one point of the model, so only its distance across the curve counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, enclosed_area, tangents, unit
from napari_vocaltract.geometry.nearest import nearest_on_polylines
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.tracing.track.doubt import LOST_MM

TONGUE = "tongue"
TRACING_MM = 0.5
"""The error of a point that states none."""

_POINTS = 20
_SHORTEST_MM = 1e-3
_UNMODELLED_MM = 0.4
_INFERRED_MM = 3.0
_SHARED_MM = 8.0
"""Points this near each other err together, and count as one."""
_ARCH_SAY = 8.0
_OPPOSED_MM = 8.0
_HIDDEN_TIP_MM, _HIDDEN_TIP_SPREAD_MM = 7.0, 8.0
_OUTLIER_SIGMAS = 2.5


@dataclass(frozen=True)
class Sighting:
    """Evenly spaced points from tip to root, in millimetres. Several may be stacked."""

    places: Floats
    """(..., points, 2)"""
    variances: Floats
    """(..., points)"""

    @classmethod
    def of(
        cls, curve: Floats, error_mm: Floats | None = None, inferred: Floats | None = None
    ) -> Sighting | None:
        """Weigh a curve that runs either way. Return None if none of it was seen."""
        errors = np.full(len(curve), TRACING_MM) if error_mm is None else error_mm
        errors = np.nan_to_num(errors, nan=TRACING_MM).clip(TRACING_MM, LOST_MM)
        bridged = np.zeros(len(curve), bool) if inferred is None else inferred > 0
        along = arc_lengths(curve)
        if not along[-1] > _SHORTEST_MM or (bridged | (errors >= LOST_MM)).all():
            return None
        even = np.linspace(0, along[-1], _POINTS)[:: 1 if _runs_from_tip(curve) else -1]
        variances = errors**2 + _UNMODELLED_MM**2 + bridged * _INFERRED_MM**2
        x, y, variances = (np.interp(even, along, values) for values in (*curve.T, variances))
        return cls(np.column_stack([x, y]), variances * max(_SHARED_MM * _POINTS / along[-1], 1))

    @classmethod
    def stacked(cls, sightings: Sequence[Sighting], most: int) -> Sighting:
        """Return at most this many, evenly chosen."""
        chosen = sightings[:: -(-len(sightings) // most)]
        return cls(np.stack([s.places for s in chosen]), np.stack([s.variances for s in chosen]))

    def moved(self, movement: Rigid) -> Sighting:
        return Sighting(movement.apply(self.places), self.variances)

    def mirrored(self) -> Sighting:
        return Sighting(self.places[..., ::-1, :] * [-1, 1], self.variances[..., ::-1])


class Gaps(NamedTuple):
    """How far each seen point lies from the model's tongue, and lastly how far its tip does."""

    places: Floats
    """(..., gaps, 2)"""
    directions: Floats
    """(..., gaps, 2): along which each is measured."""
    mm: Floats
    variances: Floats
    observation: Floats
    """(..., gaps, weights): how far each weight moves the tongue in that direction."""

    def tolerant_variances(self) -> Floats:
        """Return Cauchy's variances, under which a mistracked stretch pulls little."""
        return self.variances + (self.mm / _OUTLIER_SIGMAS) ** 2


@dataclass(frozen=True)
class Surface:
    """A model's tongue, as a linear function of the weights."""

    mean: Floats
    """(points, 2), from tip to root."""
    modes: Floats
    """(points, 2, weights)"""

    @classmethod
    def of(cls, model: ShapeModel) -> Surface:
        if len(mean := model.shape().get(TONGUE, np.zeros(0))) < 2:
            raise VocalTractError("the model has no tongue for ultrasound to drive")
        moved = [model.shape(weights)[TONGUE] for weights in np.eye(len(model.variances))]
        order = slice(None, None, 1 if _runs_from_tip(mean) else -1)
        return cls(mean[order], np.moveaxis(np.array(moved) - mean, 0, -1)[order])

    def gaps(self, weights: Floats, seen: Sighting) -> Gaps:
        """Compare (frames, weights) with as many stacked sightings."""
        lines = self.mean + np.tensordot(weights, self.modes, axes=(1, 2))
        piece, share, directions, mm = nearest_across(lines, seen.places, tangents(seen.places))
        share = share[..., None, None]
        modes = (1 - share) * self.modes[piece] + share * self.modes[piece + 1]

        # The jaw's shadow hides the tip, but the tongue ends not far beyond what is seen.
        front, onward = seen.places[:, :1], unit(seen.places[:, :1] - seen.places[:, 2:3])
        beyond = ((lines - front) * onward).sum(axis=-1)[:, : lines.shape[1] // 2]
        directions = np.hstack([directions, onward])
        modes = np.hstack([modes, self.modes[beyond.argmax(axis=1)][:, None]])
        return Gaps(
            np.hstack([seen.places, front]),
            directions,
            np.column_stack([mm, _HIDDEN_TIP_MM - beyond.max(axis=1)]),
            np.column_stack([seen.variances, np.full(len(mm), _HIDDEN_TIP_SPREAD_MM**2)]),
            (directions[..., None, :] @ modes)[..., 0, :],
        )


def nearest_across(
    lines: Floats, places: Floats, headings: Floats | None = None
) -> tuple[np.ndarray, Floats, Floats, Floats]:
    """Match (frames, places, 2) to polylines (frames, points, 2) that run from front to back.

    Return each place's piece, its share of the way along it, the upward direction from there to
    the place, and the signed distance. A piece that runs against a place's heading, as the
    underside of the tip does, counts as further away.
    """
    steps = np.diff(lines, axis=1)
    opposed = None
    if headings is not None:
        opposed = _OPPOSED_MM**2 * np.maximum(-headings @ unit(steps).swapaxes(1, 2), 0)
    nearest, piece, share, _ = nearest_on_polylines(lines, places, opposed)
    away, step = places - nearest, steps[np.arange(len(lines))[:, None], piece]
    upward = unit(step[..., ::-1] * [1, -1])
    side = np.where((away * upward).sum(axis=-1, keepdims=True) < 0, -1, 1)
    directions = unit(side * away + _SHORTEST_MM * upward)
    return piece, share, directions, (away * directions).sum(axis=-1)


def _runs_from_tip(curve: Floats) -> bool:
    """From the tip, a tongue runs backwards and, however the probe is tilted, anticlockwise."""
    x, y = curve[-1] - curve[0]
    return bool(_ARCH_SAY * enclosed_area(curve) > x * np.hypot(x, y))
