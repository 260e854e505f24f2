"""Choosing among a few corrections by how well each puts curves on the pictures' edges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from napari_vocaltract.geometry.curves import arc_lengths, normals, resample
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.contours.places import MOSTLY
from napari_vocaltract.io.contours.target import Correction, Target

Sample = tuple[Picture, Sequence[Floats]]
"""A picture, and the first guess of its curves in pixels."""

_WORKING_SIZE = 160
_BLUR = 1.2
_PROBES = 32
_MOST_CURVES = 3
# People trace the top, the middle or the bottom of ultrasound's bright band.
_LEEWAY = (-1.5, 0, 1.5)
# By how much a rival must beat the file's own pixels, and a place that was only guessed.
_BEATS_PIXELS, _BEATS_GUESS = 1.5, 1.15
_LENGTH_POWER = 0.5
_SCALES = (1, 2, 1 / 2, 3, 1 / 3, 4, 1 / 4)
# The sizes to which trackers commonly shrink their pictures.
_USUAL_WIDTHS = (320, 640)
_SEARCH_SCALES = np.geomspace(0.6, 1.6, 9)
_SEARCH_STEPS = 60


class _Edges:
    """Scores corrections. A curve earns the mean slope across it, in which speckle cancels."""

    def __init__(self, samples: Sequence[Sample], target: Target) -> None:
        self.target = target
        self.zoom = min(1, _WORKING_SIZE / max(target.shape))
        self.curves = []
        for picture, curves in samples:
            slopes = self._slopes(picture)
            longest = sorted(curves, key=lambda curve: -arc_lengths(curve)[-1])[:_MOST_CURVES]
            self.curves += [(slopes, resample(curve, _PROBES)) for curve in longest]
        self.points = np.concatenate([curve for _, curve in self.curves])

    def _slopes(self, picture: Picture) -> Floats:
        size = np.maximum(2, np.round(self.target.size * self.zoom)).astype(int).tolist()
        levels = np.nan_to_num(np.asarray(picture, np.float32))
        small = cv2.GaussianBlur(
            cv2.resize(levels, size, interpolation=cv2.INTER_AREA), (0, 0), _BLUR
        )
        slopes = np.stack(np.gradient(small)[::-1], axis=-1)
        # Burnt-in text and borders must not outweigh tissue.
        strength = np.linalg.norm(slopes, axis=-1, keepdims=True)
        slopes = slopes / (strength + np.percentile(strength, 98) + 1e-9)
        return np.pad(slopes, ((1, 1), (1, 1), (0, 0)))

    def scores(self, correction: Correction, shifts: Floats, leeway: Sequence[float]) -> Floats:
        """Return the score of the correction with each further shift, given as (shifts, 2)."""
        total = np.zeros(len(shifts))
        for slopes, curve in self.curves:
            points = (correction.apply(curve, self.target) + 0.5) * self.zoom + 0.5
            across = normals(points)
            fits = []
            for offset in leeway:
                at = np.rint(points + offset * across + shifts[:, None] * self.zoom).astype(int)
                x, y = at[..., 0].clip(0, slopes.shape[1] - 1), at[..., 1].clip(0, len(slopes) - 1)
                crossing: Floats = np.einsum("spa,pa->s", slopes[y, x], across)
                fits.append(abs(crossing))
            total += np.max(fits, axis=0)
        # A short curve finds some edge by chance more easily than a long one.
        return total * correction.scale**_LENGTH_POWER

    def score(self, correction: Correction) -> float:
        return float(self.scores(correction, np.zeros((1, 2)), _LEEWAY)[0])

    def fits(self, correction: Correction) -> bool:
        return self.target.share_inside(correction.apply(self.points, self.target)) >= MOSTLY

    def best_shift(self, correction: Correction) -> Correction:
        """Try the curves' middle all over the picture, and then more finely."""
        middle = correction.apply(self.points, self.target).mean(axis=0)
        step = max(self.target.shape) / _SEARCH_STEPS
        shifts = _grid(*(np.arange(0.15 * side, 0.85 * side, step) for side in self.target.size))
        best = (shifts - middle)[self.scores(correction, shifts - middle, [0]).argmax()]
        shifts = best + _grid(*[np.linspace(-step, step, 9)] * 2)
        x, y = shifts[self.scores(correction, shifts, [0]).argmax()].tolist()
        return replace(correction, x=round(correction.x + x, 1), y=round(correction.y + y, 1))


def _grid(x: Floats, y: Floats) -> Floats:
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _resizings(target: Target) -> Iterator[Correction]:
    width = target.shape[1]
    for scale in (*_SCALES, *(width / usual for usual in _USUAL_WIDTHS)):
        yield Correction(scale)
        # Mirroring comes first, so this shift makes it a mirror about the middle at the new size.
        yield Correction(scale, x=width * (1 - scale), mirror=True)


def _searches(edges: _Edges) -> Iterator[Correction]:
    scales = [1.0] if edges.target.mm_per_pixel else _SEARCH_SCALES.round(3).tolist()
    for scale, mirror in product(scales, [False] if edges.target.facing else [False, True]):
        yield edges.best_shift(Correction(scale, mirror=mirror))


def best_correction(
    samples: Sequence[Sample], target: Target, origins: Sequence[Floats] | None
) -> Correction:
    """Try usual resizings for pixels; for millimetres, the likely `origins` and then any."""
    edges = _Edges(samples, target)
    if origins is None:
        rounds = [list(_resizings(target))]
    else:
        rounds = [[Correction(1, *origin.tolist()) for origin in origins], list(_searches(edges))]
    margin = _BEATS_PIXELS if origins is None else _BEATS_GUESS
    best = Correction()
    for candidates in rounds:
        rival = max(filter(edges.fits, candidates), key=edges.score, default=best)
        if edges.score(rival) > margin * edges.score(best):
            best = rival
    return best
