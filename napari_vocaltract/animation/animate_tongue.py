"""From a coil recording to a moving tongue, through the unscented filter."""

from dataclasses import replace

import numpy as np

from napari_vocaltract.animation.filtering.dynamics import learn_movement
from napari_vocaltract.animation.filtering.mistracking import drop_mistracked
from napari_vocaltract.animation.filtering.unscented import unscented_filter
from napari_vocaltract.animation.reconstruction import (
    Reconstruction,
    fit_coils,
    keep_under_palate,
    tongue_coils,
)
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.stacking import bridged, stacked
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.coils.adapting import CoilFit
from napari_vocaltract.models.tongue.coils.placement import Placement
from napari_vocaltract.models.tongue.model import TongueModel, at_landmarks
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import listed


def animate_tongue(
    model: TongueModel,
    recording: Recording,
    *,
    register: bool = True,
    fit: CoilFit | None = None,
    progress: Progress = unreported,
) -> Reconstruction:
    """Drive a tongue model with a recording's tongue coils, and smooth its movement.

    With `register`, the model is adapted to the coils and kept under the recording's palate.
    Without, T1, T2, ... are the model's landmarks, in its own coordinates. A session's `fit`
    takes the place of the adapting.
    """
    times, glued = recording.times, tongue_coils([recording], only_seen=False)
    if not tongue_coils([recording]):
        raise VocalTractError("it has no tongue coil (T1, T2, ...) to drive a tongue model")
    coils = stacked(recording, glued)
    ignored = drop_mistracked(times, coils)
    cleaned = replace(recording, coils=dict(zip(glued, coils.swapaxes(0, 1), strict=True)))
    palate = recording.palate if register else None
    if fit is None:
        fit = fit_coils(model, [cleaned], palate=palate) if register else _as_it_is(model, cleaned)
    coils = stacked(cleaned, fit.coils)
    # An adapted model has learnt these coils' noise along with their movement.
    noise = 0 if register else None
    unfiltered = predict_tongues(fit.model, bridged(times, coils.copy()), noise)
    landmarks = follow_landmarks(fit.model, times, coils, progress)
    points = predict_tongues(fit.model, landmarks, noise).points
    tongues = replace(unfiltered, points=points, unusual=fit.unusual(coils))
    keep_under_palate(tongues, fit, palate, progress)
    return Reconstruction(recording, tongues, fit, palate, remarks=ignored)


def follow_landmarks(
    model: TongueModel, times: Floats, coils: Floats, progress: Progress = unreported
) -> Floats:
    """Return the (samples, K, 2) inputs at which the model's contour follows the coils."""
    channels, columns = coils.reshape(len(times), -1), model.prior.columns(model.landmarks)
    never_seen = np.isnan(channels).all(axis=0)
    usual = model.prior.mean.ravel()[columns]
    movement = learn_movement(times, channels - usual, model.prior.covariance[columns][:, columns])
    system, mapping = movement.system, at_landmarks(model)
    centre = usual + movement.mean
    # A coil that is never seen keeps the offset that the model expects from those of the others.
    spread = model.prior.covariance[columns][:, columns[~never_seen]]
    slopes = np.linalg.lstsq(spread[~never_seen], spread[never_seen].T)[0]
    centre[never_seen] += movement.mean[~never_seen] @ slopes

    def landmarks(states: Floats) -> Floats:
        return (centre + states @ system.observation.T).reshape(len(states), -1, 2)

    states = unscented_filter(
        lambda states: mapping(landmarks(states)).reshape(len(states), -1),
        len(columns),
        system.noise_variances,
        system.drift,
        times,
        channels,
        smooth=True,
        progress=progress,
    )
    return landmarks(states)


def _as_it_is(model: TongueModel, recording: Recording) -> CoilFit:
    names = tuple(f"T{number + 1}" for number in range(len(model.landmarks)))
    found = tongue_coils([recording])
    if not set(found) <= set(names):
        raise VocalTractError(
            f"its tongue coils are {listed(found)}, but the model's landmarks are {listed(names)}"
        )
    places = model.landmarks_mm
    unmoved = Placement(np.eye(2), 1.0, places, 0.0)
    return CoilFit(names, tuple(places.tolist()), True, model, unmoved, model.prior)
