"""Proposing every coil's point on its contour, in all scans at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.animation.flesh import Carrier, Sites, carriers
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration import check_size, first_placement
from napari_vocaltract.animation.roof import Roof
from napari_vocaltract.animation.speech import Speech, summarise
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Shapes
from napari_vocaltract.models.correspondence import stack_structure
from napari_vocaltract.models.pca import phone_key
from napari_vocaltract.wording import counted, listed

# The share of speech's variance by which a held posture differs from its phone's tokens.
_HELD_SHARE = 0.3
_ROUNDS = 6
_TAILS = 6.0
_FIRST_NOISE_MM, _LEAST_NOISE_MM = 2.0, 0.3
_UNSEEN_MM = 1e3
_DRAGGED_DOUBT_MM = 0.5
# Scans share their errors, such as that of lying down, so more of them soon stop helping.
_MOST_INDEPENDENT_SCANS = 30
_FAR_MM = 4.0


@dataclass(frozen=True)
class Proposal:
    """Coil points by frame, and the placement of the recordings that goes with them."""

    points: Shapes
    placement: Rigid
    heights_mm: Mapping[str, float]
    """Each coil's height above its tissue."""
    gaps_mm: Mapping[str, float]
    """The distance from each coil's mean place in the scans to that in the same phones' speech."""
    matched: int
    """How many frames have their phone in the recordings."""
    unplaced: tuple[str, ...]
    """Coils that are empty or have no traced structure to lie on."""

    def notes(self) -> list[str]:
        """Return a sentence for each thing that the user should check."""
        far = [f"{name} ({gap:.0f} mm)" for name, gap in self.gaps_mm.items() if gap > _FAR_MM]
        others = len(self.points) - self.matched
        notes = []
        if not self.matched:
            notes.append("No scan's phone is in the recordings, so the points are less certain.")
        elif others:
            notes.append(f"No tokens for {counted(others, 'scan')}: points there follow the rest.")
        if self.unplaced:
            notes.append(f"Empty, or with no traced curve to lie on: {listed(self.unplaced)}.")
        if far:
            notes.append(f"Check the coils that lie far from their points: {listed(far)}.")
        return notes


def propose_coil_points(
    shapes: Shapes,
    labels: Mapping[int, str],
    recordings: Sequence[Recording],
    *,
    placement: Rigid | None = None,
    fixed: Shapes | None = None,
) -> Proposal:
    """Fit a session's place and each coil's point of flesh to aligned tracings, in millimetres.

    Coil points in `shapes` are ignored. A given `placement` and the `fixed` points are kept.
    """
    pooled = Recording.pooled(recordings)
    found = carriers(shapes, pooled) if shapes else {}
    if not found:
        raise VocalTractError(
            f"none of the coils ({', '.join(pooled.coils) or 'there are none'}) has a traced "
            "tongue, lip, jaw or velum to lie on"
        )
    if len(found) == 1 and placement is None:
        raise VocalTractError(f"placing a recording needs two coils, not only {listed(found)}")
    speech = summarise(recordings, list(found))
    palates = stack_structure(shapes, STRUCTURES["hard_palate"])
    palate = palates.points[palates.present].mean(axis=0) if palates.present.any() else None
    phones = [speech.phones.get(phone_key(labels.get(frame, "")) or "?") for frame in shapes]
    nowhere = np.full((1, 2), np.nan)
    dragged = np.array(
        [[(fixed or {}).get(frame, {}).get(name, nowhere)[0] for name in found] for frame in shapes]
    )
    fit = _Fit(list(found.values()), speech, phones, dragged, Roof(palate, speech, pooled))
    solution = fit.solve(placement)
    rows = zip(shapes, solution.points, fit.known, strict=True)
    return Proposal(
        {
            frame: {name: xy[None] for name, xy, ok in zip(found, row, known, strict=True) if ok}
            for frame, row, known in rows
        },
        solution.placement,
        dict(zip(found, solution.heights, strict=True)),
        dict(zip(found, solution.gaps.tolist(), strict=True)),
        int(fit.matched.sum()),
        tuple(name for name in pooled.coils if name not in found),
    )


class _Solution(NamedTuple):
    placement: Rigid
    points: Floats
    heights: list[float]
    gaps: Floats


class _Fit:
    """Each scan's coils are a draw from speech: from its phone's tokens, or else from all of it.

    They differ from the draw by noise, and from their flesh points by a slip along the curve. The
    sizes of both are learned, turn about with the placement and the flesh points.
    """

    def __init__(
        self,
        coils: list[Carrier],
        speech: Speech,
        phones: list[Floats | None],
        dragged: Floats,
        roof: Roof,
    ) -> None:
        self._coils, self._speech, self._dragged, self._roof = coils, speech, dragged, roof
        self._is_dragged = np.isfinite(dragged).all(axis=2)
        self._traced = np.column_stack([coil.present for coil in coils])
        self.known = self._traced | self._is_dragged
        self.matched = np.array([phone is not None for phone in phones])
        self._targets = np.array([speech.mean if phone is None else phone for phone in phones])
        means, doubts = zip(*(coil.prior for coil in coils), strict=True)
        self._usual, self._doubts = np.concatenate(means), np.concatenate(doubts)
        self._ends = np.cumsum([len(each) for each in means[:-1]], dtype=int)

    def solve(self, given: Rigid | None) -> _Solution:
        numbers = self._usual
        usual = self._sites(numbers).points.mean(axis=0)
        check_size(self._speech.mean, usual)
        placement = given or first_placement(self._speech.mean, usual)
        noise, slip = np.full(len(usual), _FIRST_NOISE_MM), np.full(len(usual), _FIRST_NOISE_MM)
        weights = np.ones(len(self._targets))
        for _ in range(_ROUNDS):
            covariance = self._covariance(numbers, placement, noise, slip)
            whiten = np.linalg.inv(np.linalg.cholesky(covariance))
            share = min(_MOST_INDEPENDENT_SCANS / len(weights), 1)
            weighted = whiten * np.sqrt(share * weights)[:, None, None]
            numbers, placement = self._improved(numbers, placement, weighted, given is None)
            gaps = self._gaps(numbers, placement)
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
        parts = zip(self._coils, np.split(numbers, self._ends), strict=True)
        steady = (gaps * self.known[..., None]).sum(axis=0) / self.known.sum(axis=0)[:, None]
        points = self._sites(numbers, slips).points
        return _Solution(
            placement, points, [coil.height(part) for coil, part in parts], np.hypot(*steady.T)
        )

    def _improved(
        self, numbers: Floats, placement: Rigid, whiten: Floats, movable: bool
    ) -> tuple[Floats, Rigid]:
        centre = placement.apply(self._speech.mean).mean(axis=0)
        guiding = self._is_dragged & self._traced

        def unpacked(step: Floats) -> tuple[Floats, Rigid]:
            moved = Rigid.about(centre, step[-3], step[-2:]) if movable else None
            return numbers + step[: len(numbers)], placement.then(moved) if moved else placement

        def misfits(step: Floats) -> Floats:
            tried, placed = unpacked(step)
            gaps = self._gaps(tried, placed).reshape(len(whiten), -1, 1)
            parts = [(whiten @ gaps).ravel(), (tried - self._usual) / self._doubts]
            if guiding.any():
                apart = self._flesh_sites(tried).points - self._dragged
                parts.append(apart[guiding].ravel() / _DRAGGED_DOUBT_MM)
            return np.concatenate([*parts, self._roof.misfits(placed) if movable else []])

        start = np.zeros(len(numbers) + 3 * movable)
        return unpacked(least_squares(misfits, start, ftol=1e-4, max_nfev=15).x)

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

    def _gaps(self, numbers: Floats, placement: Rigid) -> Floats:
        points, _, lift = self._sites(numbers)
        return placement.apply(self._targets) - points - lift

    def _covariance(self, numbers: Floats, placement: Rigid, noise: Floats, slip: Floats) -> Floats:
        samples = placement.apply(self._speech.samples).reshape(-1, 2 * len(noise))
        shares = np.where(self.matched, _HELD_SHARE, 1)[:, None, None]
        along = self._sites(numbers).along * slip[:, None]
        own = along[..., None] * along[:, :, None, :]
        own += np.where(self.known, noise, _UNSEEN_MM)[..., None, None] ** 2 * np.eye(2)
        blocks = np.einsum("scij,cd->scidj", own, np.eye(len(noise)))
        spread = np.cov(samples.T, bias=True)
        return shares * spread + blocks.reshape(len(own), *spread.shape)


def _rescaled(size: Floats, found: Floats, expected: Floats) -> Floats:
    """Take a fixed-point step towards a standard deviation's maximum likelihood."""
    return np.maximum(size * np.sqrt(found / np.maximum(expected, 1e-12)), _LEAST_NOISE_MM)
