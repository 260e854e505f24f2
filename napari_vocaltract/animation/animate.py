"""From a coil recording to a moving tract."""

import numpy as np

from napari_vocaltract.animation.coil_errors import LEAST_NOISE_MM, estimate_coil_errors
from napari_vocaltract.animation.kalman import Dynamics, StateSpace, kalman_filter
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration import driving_coils, register, registration_residuals
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import listed

MEMORY_SECONDS = 0.05
_FAR_MM = 8.0


def _remarks(model: ShapeModel, placed: Recording) -> tuple[str, ...]:
    """Name the coils that lie far from their points, and those that drive nothing."""
    gaps = registration_residuals(model, placed)
    unused = listed(name for name in placed.coils if name not in gaps)
    far = listed(name for name, gap in gaps.items() if gap > _FAR_MM)
    notes = [f"Coils far from their points in the model: {far}."] if far else []
    return (*notes, *([f"Coils that are empty or not in the model: {unused}."] if unused else []))


def animate(
    model: ShapeModel,
    recording: Recording,
    placement: Rigid | None = None,
    *,
    components: int | None = None,
    dynamics: Dynamics = "reverting",
    progress: Progress = unreported,
) -> Animation:
    """Drive a model with the coils that share their names with its points.

    `placement` takes the recording to the model's coordinates, and is found when None; pass
    `Rigid()` for a recording that is there already. `components` limits the hidden state.
    The paper's filter is `components=4, dynamics="identity"`.
    """
    if components is not None and components < 1:
        raise VocalTractError("the filter needs at least one component")
    recording = recording.named_for(model.labelled_points)
    names = driving_coils(model, recording)
    placed = recording.moved(placement or register(model, recording))
    mean, observation = model.observation(names)
    observation = observation[:, :components]
    channels = np.hstack([placed.coils[name] for name in names]) - mean
    noise = LEAST_NOISE_MM**2
    if dynamics == "reverting":
        errors = estimate_coil_errors(observation, channels)
        channels, noise = channels - errors.offsets, errors.variance
    # Coils say nothing about the rest of the state, which stays at zero: leave it out.
    visible = np.linalg.svd(observation, full_matrices=False)[2]
    system = StateSpace(observation @ visible.T, noise, MEMORY_SECONDS, dynamics)
    states = kalman_filter(system, placed.times, channels, progress)
    bands, kinds = np.ones((1, len(model.mean))), np.zeros(len(states), np.intp)
    lost = np.isnan(channels).all(axis=1)
    return Animation(
        model, placed, states @ visible, tuple(names), bands, kinds, lost, _remarks(model, placed)
    )
