"""Adapt a tongue model to a speaker from coil positions alone (the paper's problem P3)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.choices import CoilMethod, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.gaussian import NINE_IN_TEN
from napari_vocaltract.geometry.rows import by_pattern, thinned
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.tongue.coils import checks, paper, speaker
from napari_vocaltract.models.tongue.coils.cloud import moments, without_strays
from napari_vocaltract.models.tongue.coils.flesh import Flesh
from napari_vocaltract.models.tongue.coils.placement import Placement, place
from napari_vocaltract.models.tongue.coils.roof import Roof
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.prediction import SeenCoils, predict_tongues
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.transforms import transformed
from napari_vocaltract.wording import listed

_MOST_SAMPLES = 5000
_MOST_PALATE_SAMPLES = 300
_MOST_TRUST, _HALF_TRUSTED_SAMPLES = 0.9, 50


@dataclass(frozen=True)
class CoilFit:
    """A model adapted to the coils on one speaker's tongue."""

    coils: tuple[str, ...]
    """From the tip backwards, as the model's landmarks are."""
    distances_mm: tuple[float, ...]
    """Of each coil from the tip."""
    measured: bool
    """Whether those were given, not estimated."""
    model: TongueModel
    """In the coils' coordinates."""
    placement: Placement
    trained: Prior
    """The range of movement that the model knew before it saw these coils."""

    def notes(self) -> list[str]:
        """Say what the coils cannot determine."""
        places = listed(
            f"{coil} {mm:.0f}" for coil, mm in zip(self.coils, self.distances_mm, strict=True)
        )
        behind = self.model.prior.from_tip_mm[-1] - self.model.landmarks_mm[-1]
        notes = [
            f"No coil shows the tip or the {behind:.0f} mm behind {self.coils[-1]}: their shape "
            "and length are inferred from the model's tongues, and the root may be "
            f"{self.model.band[-1]:.0f} mm out."
        ]
        if not self.measured:
            notes.append(
                f"The coils' distances from the tip are estimates ({places} mm); "
                "give them if they were measured."
            )
        if len(self.coils) == 2:
            notes.append("Two coils do not show how the tongue curves between them.")
        return notes

    def unusual(self, coils: Floats) -> Mask:
        """Say which samples (n, K, axes) lie outside the range that the model was trained on."""
        unusual = np.empty(len(coils), dtype=bool)
        for seen, rows in by_pattern(np.isfinite(coils[..., 0])):
            known = SeenCoils(self.trained, self.model.landmarks, seen, level=0)
            unusual[rows] = known.novelty(coils[rows]) > known.usual_novelty
        return unusual

    def roof(self, palate: Floats) -> Roof:
        """Return a palate (m, 2) as the roof over this tongue, or refuse one that is elsewhere."""
        mean = self.model.prior.mean[list(self.model.landmarks)]
        forward = mean[0] - mean[-1]
        roof = Roof(palate, upward=forward[::-1] * [-1, 1])
        checks.check_roof(roof, mean)
        return roof


def adapt_to_coils(
    model: TongueModel,
    coils: Floats,
    names: Sequence[str],
    *,
    distances_mm: Sequence[float] | None = None,
    palate: Floats | None = None,
    method: CoilMethod = "best",
) -> CoilFit:
    """Adapt a model to coils (n, K, axes) from the tip backwards, each seen at least once."""
    require_choice(method, CoilMethod, "method")
    if coils.shape[2] != model.prior.mean.shape[1] or len(names) >= len(model.prior.mean):
        points, axes = model.prior.mean.shape
        raise VocalTractError(
            f"a model of {points} points in {axes}-D cannot take "
            f"{len(names)} coils in {coils.shape[2]}-D"
        )
    coils = without_strays(_thinned(coils))
    mean, covariance = moments(coils)
    measured = None if distances_mm is None else np.array(distances_mm, dtype=float)
    flesh = Flesh(model.prior)
    placement = _checked_placement(flesh, names, mean, covariance, measured)
    placed, landmarks = speaker.placed_prior(flesh, placement, mean)
    trust = _MOST_TRUST * len(coils) / (len(coils) + _HALF_TRUSTED_SAMPLES)
    own = speaker.own_prior(placed, landmarks, mean, covariance, trust)
    adapted = replace(
        model,
        prior=own,
        landmarks=landmarks,
        mapping=speaker.conditional_mapping(own, landmarks),
        band=speaker.band(own, landmarks),
        method=f"{method} from coils",
        validation=None,
    )
    if method == "paper":
        adapted = _by_affine_map(adapted, placed, coils)
    distances = tuple(placement.distances_mm.tolist())
    trained = replace(placed, mean=own.mean)
    fit = CoilFit(tuple(names), distances, measured is not None, adapted, placement, trained)
    return fit if palate is None else replace(fit, model=_lowered(adapted, fit.roof(palate), coils))


def _thinned(coils: Floats) -> Floats:
    """Thin the samples, keeping some of a coil that is seldom seen."""
    rows = [np.flatnonzero(seen) for seen in np.isfinite(coils[..., 0]).T]
    steps = [-(-len(each) // _MOST_SAMPLES) for each in rows]
    return coils[np.unique(np.concatenate([r[::s] for r, s in zip(rows, steps, strict=True)]))]


def _checked_placement(
    flesh: Flesh, names: Sequence[str], mean: Floats, covariance: Floats, measured: Floats | None
) -> Placement:
    checks.check_coils(names, mean, covariance)
    if measured is not None:
        checks.check_distances(names, mean, measured, flesh.length)
    skipped = int(names[0][1]) - 1 if re.fullmatch("T[1-4]", names[0]) else 0
    placement = place(flesh, mean, covariance, measured, skipped)
    if mean.shape[1] == 2:  # In space, a turn mirrors a flat curve just as well.
        flip = np.resize([-1, 1], mean.size)
        mirrored = place(
            flesh, mean * flip[:2], covariance * np.outer(flip, flip), measured, skipped
        )
        checks.check_facing(mean, placement.cost - mirrored.cost)
    checks.check_transform(placement.matrix)
    return placement


def _by_affine_map(adapted: TongueModel, placed: Prior, coils: Floats) -> TongueModel:
    complete = coils[np.isfinite(coils).all(axis=(1, 2))]
    if not len(complete):
        raise VocalTractError("the paper's method needs samples in which no tongue coil is missing")
    aligned = replace(adapted, prior=placed, mapping=paper.network_for(placed, adapted.landmarks))
    move = paper.affine_to_coils(aligned, complete)
    checks.check_transform(move.matrix)
    mapping = transformed(aligned, move.matrix, move.shift).mapping
    # The band is about the likeliest contours, so it grows by how far these lie from them.
    apart = (mapping(complete) - adapted.contours(complete)).reshape(len(complete), -1)
    extra = np.sqrt(adapted.prior.variance_across(apart.T @ apart / len(apart)))
    return replace(adapted, mapping=mapping, band=np.hypot(adapted.band, NINE_IN_TEN * extra))


def _lowered(model: TongueModel, roof: Roof, coils: Floats) -> TongueModel:
    """Lower the mean tongue, away from the coils, by as much as the roof holds it on average."""
    free = predict_tongues(model, thinned(coils, _MOST_PALATE_SAMPLES), noise=0).points
    drop = (roof.keep_under(free, model.landmarks)[0] - free).mean(axis=0)
    at_coils = drop[list(model.landmarks)].ravel()
    drop -= (at_coils @ model.prior.given(model.landmarks)[0]).reshape(drop.shape)
    return replace(
        model,
        prior=replace(model.prior, mean=model.prior.mean + drop),
        mapping=replace(model.mapping, offset=model.mapping.offset + drop),
    )
