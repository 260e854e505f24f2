"""Placing a coil recording in a model's coordinates."""

from collections.abc import Callable

import numpy as np
import scipy

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.palate_fit import PalateFit
from napari_vocaltract.animation.registration.speech import Speech, summarise
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.gaussian import whitening
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

# A coil sits on the tissue, and lying in a scanner is not sitting upright.
_PLACEMENT_DOUBT_MM = 1.0
# The share of the model's variance by which two tokens of one posture differ.
_TOKEN_SHARE = 0.2
_TAILS = 10.0
ENOUGH_PHONES = 5
_NO_POINTS = "which has none; `coil-points` or the Trace page proposes them"
_SIZE_RATIO_LIMIT = 2.5
_MIRROR_RATIO, _MIRROR_MARGIN_MM = 2.0, 5.0


def driving_coils(model: ShapeModel, recording: Recording) -> list[str]:
    """Return the coils that have a point in the model, or refuse a recording that cannot fit."""
    present = [name for name, xy in recording.coils.items() if not np.isnan(xy).all()]
    names = [name for name in model.labelled_points if name in present]
    if not names:
        raise VocalTractError(
            f"none of its coils ({', '.join(present) or 'all are empty'}) is a point of the model "
            f"({', '.join(model.labelled_points) or _NO_POINTS})"
        )
    recorded = np.array([np.nanmedian(recording.coils[name], axis=0) for name in names])
    check_size(recorded, model.observation(names)[0].reshape(-1, 2))
    return names


def check_size(recorded: Floats, modelled: Floats) -> None:
    """Refuse coils that lie so close together or so far apart that their unit must be wrong."""
    sizes = [float(np.linalg.norm(xy - xy.mean(axis=0))) for xy in (recorded, modelled)]
    if max(sizes) > _SIZE_RATIO_LIMIT * min(sizes):
        raise VocalTractError(
            f"its coils lie {sizes[0] / max(sizes[1], 1e-9):.2g} times as far apart as the "
            "model's points; check that both are in millimetres"
        )


def first_placement(recorded: Floats, modelled: Floats) -> Rigid:
    """Fit the coils' means to their points' from any pose, or refuse a mirror image."""
    movement, mirrored = Rigid.fit(recorded, modelled), recorded * [-1, 1]
    misfit = np.linalg.norm(movement.apply(recorded) - modelled)
    mirror_misfit = np.linalg.norm(Rigid.fit(mirrored, modelled).apply(mirrored) - modelled)
    if len(recorded) > 3 and misfit > _MIRROR_RATIO * mirror_misfit + _MIRROR_MARGIN_MM:
        raise VocalTractError(
            "its coils are a mirror image of the model's points; x must run to the lips and y up"
        )
    return movement


def register(model: ShapeModel, *recordings: Recording) -> Rigid:
    """Find the movement under which a session's samples, phones and palate fit the model best."""
    session = [each.named_for(model.labelled_points) for each in recordings]
    pooled = Recording.pooled(session)
    speech = summarise(session, driving_coils(model, pooled))
    modelled = model.observation(speech.names)[0].reshape(-1, 2)
    start, centre = first_placement(speech.mean, modelled), modelled.mean(axis=0)
    if len(modelled) == 1:  # One coil says too little about a turn.
        return start
    postures = _posture_cost(model, speech)
    palate = PalateFit(model.shape().get("hard_palate"), speech, pooled)

    def placement(step: Floats) -> Rigid:
        return start.then(Rigid.about(centre, step[0], step[1:]))

    def cost(step: Floats) -> float:
        misfit = float(np.square(palate.misfits(placement(step))).sum())
        return postures(placement(step)) + misfit / 2

    # The palate trace has many near fits, so it refines what the postures find.
    rough = scipy.optimize.minimize(lambda step: postures(placement(step)), np.zeros(3)).x
    return placement(scipy.optimize.minimize(cost, rough, options={"gtol": 1e-3}).x)


def _posture_cost(model: ShapeModel, speech: Speech) -> Callable[[Rigid], float]:
    """Return the negative log likelihood of a placement, each kind of evidence counting once.

    The samples should be likely for the model, each scan should be near some sample, and each
    phone should be near its scan.
    """
    mean, observation = model.observation(speech.names)
    covariance, doubt = observation @ observation.T, _PLACEMENT_DOUBT_MM**2 * np.eye(len(mean))
    broad, narrow = (whitening(share * covariance + doubt).T for share in (1, _TOKEN_SHARE))
    scans = None if model.examples is None else model.examples @ observation.T @ narrow
    spoken, held = matched_phones(model, speech)

    def surprise(squares: Floats) -> Floats:
        """Student's t, so that odd samples, scans and labels count for little."""
        return (_TAILS + len(mean)) / 2 * np.log1p(squares / _TAILS)

    def cost(placement: Rigid) -> float:
        samples = placement.apply(speech.samples).reshape(-1, len(mean)) - mean
        total = surprise(np.square(samples @ broad).sum(axis=1)).mean()
        if scans is not None:
            pairs = surprise(scipy.spatial.distance.cdist(scans, samples @ narrow, "sqeuclidean"))
            total -= scipy.special.logsumexp(-pairs, axis=1).mean()
        gaps = (placement.apply(spoken) - held).reshape(-1, len(mean)) @ narrow
        total += surprise(np.square(gaps).sum(axis=1)).sum() / max(len(gaps), ENOUGH_PHONES)
        return float(total)

    return cost


def matched_phones(model: ShapeModel, speech: Speech) -> tuple[Floats, Floats]:
    """Return (phones, coils, 2) as spoken and as scanned, for the phones that both have."""
    mean, observation = model.observation(speech.names)
    postures = dict(
        zip(model.labels, () if model.postures is None else model.postures, strict=True)
    )
    shared = [label for label in postures if label in speech.phones]
    size = (len(shared), len(speech.names), 2)
    return (
        np.reshape([speech.phones[label] for label in shared], size),
        np.reshape([mean + observation @ postures[label] for label in shared], size),
    )


def adjusted(
    placement: Rigid, model: ShapeModel, degrees: float, shift: tuple[float, float]
) -> Rigid:
    """Return a placement after a further turn, about the model's coil points, and a shift."""
    if not np.isfinite([degrees, *shift]).all():
        raise VocalTractError("a turn and a shift must be numbers")
    return placement.then(Rigid.about(pivot(model), degrees, np.array(shift)))


def pivot(model: ShapeModel) -> Floats:
    """Return the centre of the model's coil points."""
    coils = [name for name in model.labelled_points if not structure_for(name, 1).steady]
    return (model.observation(coils)[0].reshape(-1, 2) if coils else model.mean).mean(axis=0)
