"""Placing a coil recording in a model's coordinates."""

import numpy as np

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

# A coil sits on the tissue, and lying in a scanner is not sitting upright.
_PLACEMENT_DOUBT_MM = 1.0
_SIZE_RATIO_LIMIT = 2.5
_MIRROR_RATIO, _MIRROR_MARGIN_MM = 2.0, 5.0


def driving_coils(model: ShapeModel, recording: Recording) -> list[str]:
    """Return the coils that have a point in the model, or refuse a recording that cannot fit."""
    present = [name for name, xy in recording.coils.items() if not np.isnan(xy).all()]
    names = [name for name in model.labelled_points if name in present]
    if not names:
        raise VocalTractError(
            f"none of its coils ({', '.join(present) or 'all are empty'}) is a point of the model "
            f"({', '.join(model.labelled_points) or 'which has no labelled points'})"
        )
    if len(names) > 1:
        recorded, modelled = _mean_positions(model, recording, names)
        sizes = [float(np.linalg.norm(xy - xy.mean(axis=0))) for xy in (recorded, modelled)]
        if max(sizes) > _SIZE_RATIO_LIMIT * min(sizes):
            raise VocalTractError(
                f"its coils lie {sizes[0] / max(sizes[1], 1e-9):.2g} times as far apart as the "
                "model's points; check that both are in millimetres"
            )
    return names


def register(model: ShapeModel, *recordings: Recording) -> Rigid:
    """Find the movement under which a session's mean posture is likeliest for the model.

    Points that vary little from scan to scan, such as the upper lip's, count most.
    """
    recording = Recording.pooled([each.named_for(model.labelled_points) for each in recordings])
    names = driving_coils(model, recording)
    recorded, modelled = _mean_positions(model, recording, names)
    movement, mirrored = Rigid.fit(recorded, modelled), recorded * [-1, 1]
    misfit = np.linalg.norm(movement.apply(recorded) - modelled)
    mirror_misfit = np.linalg.norm(Rigid.fit(mirrored, modelled).apply(mirrored) - modelled)
    if len(names) > 3 and misfit > _MIRROR_RATIO * mirror_misfit + _MIRROR_MARGIN_MM:
        raise VocalTractError(
            "its coils are a mirror image of the model's points; x must run to the lips and y up"
        )
    _, observation = model.observation(names)
    covariance = observation @ observation.T + _PLACEMENT_DOUBT_MM**2 * np.eye(len(observation))
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    centre = modelled.mean(axis=0)
    for _ in range(5):
        moved = movement.apply(recorded)
        motions = whiten @ Rigid.derivatives(moved - centre).reshape(-1, 3)
        step = np.linalg.lstsq(motions, whiten @ (modelled - moved).ravel(), rcond=1e-9)[0]
        movement = movement.then(Rigid.about(centre, step[0], step[1:]))
    return movement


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


def registration_residuals(model: ShapeModel, placed: Recording) -> dict[str, float]:
    """Return the distance from each placed coil's mean to the mean of its point in the model."""
    names = driving_coils(model, placed)
    recorded, modelled = _mean_positions(model, placed, names)
    return dict(zip(names, np.hypot(*(recorded - modelled).T).tolist(), strict=True))


def _mean_positions(
    model: ShapeModel, recording: Recording, names: list[str]
) -> tuple[Floats, Floats]:
    recorded = np.array([np.nanmean(recording.coils[name], axis=0) for name in names])
    return recorded, model.observation(names)[0].reshape(-1, 2)
