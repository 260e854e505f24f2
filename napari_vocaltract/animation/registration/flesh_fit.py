"""Fitting a session's place and its coils' points of flesh together."""

from typing import NamedTuple

import numpy as np
import scipy

from napari_vocaltract.animation.registration.carriers import Carrier, Flesh, Sites
from napari_vocaltract.animation.registration.palate_fit import PalateFit
from napari_vocaltract.animation.registration.placement import check_size, first_placement
from napari_vocaltract.animation.registration.speech import Speech
from napari_vocaltract.geometry.gaussian import whitening
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats

# The share of speech's variance by which a held posture differs from the samples most like it.
_HELD_SHARE = 0.1
_ROUNDS = 7
_TAILS, _LIKENESS_TAILS = 2.0, 10.0
_FIRST_NOISE_MM, _LEAST_NOISE_MM = 2.0, 0.3
_UNSEEN_MM = 1e3
_DRAGGED_DOUBT_MM = 0.5
# A session's coils are of one make, so their heights are alike.
_HEIGHT_SPREAD_MM = 0.3
# Scans share their errors, such as that of lying down, so more of them soon stop helping.
_MOST_INDEPENDENT_SCANS = 30


class Solution(NamedTuple):
    placement: Rigid
    points: Floats
    heights: list[float]
    gaps: Floats


class FleshFit:
    """Each scan's coils are a draw from its phone's tokens, or else from the samples like it.

    They differ from the draw by noise, and from their flesh points by a slip along the curve. The
    sizes of both are learned, in turn with the placement and the flesh points.
    """

    def __init__(
        self,
        coils: list[Carrier],
        speech: Speech,
        phones: list[Floats | None],
        dragged: Floats,
        palate: PalateFit,
    ) -> None:
        self._coils, self._speech, self._dragged, self._palate = coils, speech, dragged, palate
        self._is_dragged = np.isfinite(dragged.sum(axis=2))
        self._traced = np.column_stack([coil.present for coil in coils])
        self.known = self._traced | self._is_dragged
        self.matched = np.array([phone is not None for phone in phones])
        self._phones = np.array([speech.mean if phone is None else phone for phone in phones])
        means, doubts = zip(*(coil.prior for coil in coils), strict=True)
        self._usual, self._doubts = np.concatenate(means), np.concatenate(doubts)
        self._ends = np.cumsum([len(each) for each in means[:-1]], dtype=int)

    def solve(self, given: Rigid | None) -> Solution:
        numbers = self._usual
        usual = self._sites(numbers).points.mean(axis=0)
        check_size(self._speech.mean, usual)
        placement = given or first_placement(self._speech.mean, usual)
        noise, slip = np.full(len(usual), _FIRST_NOISE_MM), np.full(len(usual), _FIRST_NOISE_MM)
        weights = np.ones(len(self._phones))
        for done in range(_ROUNDS):
            targets, covariance = self._draws(numbers, placement, noise, slip, alike=done > 0)
            whiten = whitening(covariance)
            share = min(_MOST_INDEPENDENT_SCANS / len(weights), 1)
            weighted = whiten * np.sqrt(share * weights)[:, None, None]
            numbers, placement = self._improved(numbers, placement, targets, weighted, not given)
            gaps = self._gaps(numbers, placement, targets)
            white = whiten @ gaps.reshape(len(gaps), -1, 1)
            sizes = 2 * self.known.sum(axis=1)
            weights = (_TAILS + sizes) / (_TAILS + np.square(white).sum(axis=(1, 2)))
            # How each coil's gap pulls, and how hard it would if the variances were right.
            pulls = (whiten.swapaxes(1, 2) @ white).reshape(gaps.shape)
            columns = whiten.reshape(len(gaps), -1, len(usual), 2)
            along = self._sites(numbers).along
            pulls_along, columns_along = (pulls * along).sum(2), (columns * along[:, None]).sum(3)
            slips = slip**2 * pulls_along
            noise = _rescaled(noise, weights @ (pulls**2).sum(2), (columns**2).sum((0, 1, 3)))
            slip = _rescaled(slip, weights @ pulls_along**2, (columns_along**2).sum((0, 1)))
        steady = (gaps * self.known[..., None]).sum(axis=0) / self.known.sum(axis=0)[:, None]
        points = self._sites(numbers, slips).points
        return Solution(placement, points, self._heights(numbers), np.hypot(*steady.T))

    def _heights(self, numbers: Floats) -> list[float]:
        parts = zip(self._coils, np.split(numbers, self._ends), strict=True)
        return [coil.height(part) for coil, part in parts]

    def _improved(
        self, numbers: Floats, placement: Rigid, targets: Floats, whiten: Floats, movable: bool
    ) -> tuple[Floats, Rigid]:
        centre = placement.apply(self._speech.mean).mean(axis=0)
        guiding = self._is_dragged & self._traced
        on_flesh = [isinstance(coil, Flesh) for coil in self._coils]

        def unpacked(step: Floats) -> tuple[Floats, Rigid]:
            moved = Rigid.about(centre, step[-3], step[-2:]) if movable else None
            return numbers + step[: len(numbers)], placement.then(moved) if moved else placement

        def misfits(step: Floats) -> Floats:
            tried, placed = unpacked(step)
            gaps = self._gaps(tried, placed, targets).reshape(len(whiten), -1, 1)
            parts = [(whiten @ gaps).ravel(), (tried - self._usual) / self._doubts]
            heights = np.array(self._heights(tried))[on_flesh]
            parts.append((heights - heights.sum() / max(len(heights), 1)) / _HEIGHT_SPREAD_MM)
            if guiding.any():
                apart = self._flesh_sites(tried).points - self._dragged
                parts.append(apart[guiding].ravel() / _DRAGGED_DOUBT_MM)
            return np.concatenate([*parts, self._palate.misfits(placed) if movable else []])

        start = np.zeros(len(numbers) + (3 if movable else 0))
        return unpacked(scipy.optimize.least_squares(misfits, start, ftol=1e-4, max_nfev=15).x)

    def _flesh_sites(self, numbers: Floats, slips: Floats | None = None) -> Sites:
        slips = np.zeros(self.known.shape) if slips is None else slips
        parts = zip(self._coils, np.split(numbers, self._ends), slips.T, strict=True)
        each = [coil.sites(part, slip) for coil, part, slip in parts]
        return Sites(*(np.stack(field, axis=1) for field in zip(*each, strict=True)))

    def _sites(self, numbers: Floats, slips: Floats | None = None) -> Sites:
        """Return (scans, coils, 2) arrays, in which dragged points stay and cannot slip."""
        points, along, lift = self._flesh_sites(numbers, slips)
        kept = self._is_dragged[..., None]
        return Sites(np.where(kept, self._dragged, points), along * ~kept, lift)

    def _gaps(self, numbers: Floats, placement: Rigid, targets: Floats) -> Floats:
        points, _, lift = self._sites(numbers)
        return placement.apply(targets) - points - lift

    def _draws(
        self, numbers: Floats, placement: Rigid, noise: Floats, slip: Floats, alike: bool
    ) -> tuple[Floats, Floats]:
        """Return each scan's coils as speech expects them, and the covariance of their gaps.

        The first guess is too rough to say which samples are `alike`, so all stand in for them.
        """
        samples = placement.apply(self._speech.samples).reshape(-1, 2 * len(noise))
        spread = np.cov(samples.T, bias=True)
        points, along, lift = self._sites(numbers)
        own = np.einsum("sci,scj,c->scij", along, along, slip**2)
        own += np.where(self.known, noise, _UNSEEN_MM)[..., None, None] ** 2 * np.eye(2)
        blocks = np.einsum("scij,cd->scidj", own, np.eye(len(noise)))
        covariance = blocks.reshape(len(own), *spread.shape) + _HELD_SHARE * spread
        if not alike:
            return self._phones, covariance + ~self.matched[:, None, None] * spread
        targets = self._phones.copy()
        for scan, coils in enumerate(points + lift):
            apart = samples - coils.ravel()
            squares = (apart @ np.linalg.inv(covariance[scan]) * apart).sum(axis=1)
            power = (_LIKENESS_TAILS + len(spread)) / 2
            likeness = scipy.special.softmax(-power * np.log1p(squares / _LIKENESS_TAILS))
            covariance[scan] += np.cov(samples.T, bias=True, aweights=likeness)
            if not self.matched[scan]:
                targets[scan] = np.tensordot(likeness, self._speech.samples, axes=1)
        return targets, covariance


def _rescaled(size: Floats, found: Floats, expected: Floats) -> Floats:
    """Take a fixed-point step towards a standard deviation's maximum likelihood."""
    return np.maximum(size * np.sqrt(found / np.maximum(expected, 1e-12)), _LEAST_NOISE_MM)
