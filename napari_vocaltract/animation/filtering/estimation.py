"""A model's weights, and their uncertainty, from coils in the model's coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.animation.filtering.dynamics import learn_movement
from napari_vocaltract.animation.filtering.kalman import (
    Drift,
    StateSpace,
    kalman_filter,
    kalman_smoother,
    updated,
)
from napari_vocaltract.animation.filtering.readout import choose_readout
from napari_vocaltract.choices import Dynamics
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported

_PAPER_NOISE_MM = 1.0


@dataclass(frozen=True)
class Estimate:
    weights: Floats
    """(samples, components in the state)"""
    system: StateSpace
    to_weights: Floats
    """(components in the state, states of `system`)"""
    doubt: Floats
    """The covariance of all the weights if the state were known."""
    optimism: float = 1.0
    """The factor by which `system` understates the state's variance."""

    def covariance(self, seen: Mask) -> Floats:
        """Return the covariance of all the weights at a sample that shows only these coils."""
        size, states = self.to_weights.shape
        precisions = np.repeat(seen, 2) / self.system.noise_variances
        unknown = updated(np.eye(states), self.system.observation, precisions)[0]
        covariance = self.doubt.copy()
        covariance[:size, :size] += self.optimism * self.to_weights @ unknown @ self.to_weights.T
        return covariance


def estimate(
    model: ShapeModel,
    names: Sequence[str],
    times: Floats,
    coils: Floats,
    *,
    components: int | None = None,
    dynamics: Dynamics = "reverting",
    smooth: bool = True,
    progress: Progress = unreported,
) -> Estimate:
    """Follow (samples, coils, 2), which lie at the model's named points."""
    mean, observation = model.observation(names)
    channels = coils.reshape(len(times), -1) - mean
    follow = kalman_smoother if smooth else kalman_filter
    if dynamics == "identity":
        # Coils say nothing about the rest of the state, which stays at zero: leave it out.
        visible = np.linalg.svd(observation[:, :components], full_matrices=False)[2]
        noise, size = np.full(len(mean), _PAPER_NOISE_MM**2), visible.shape[1]
        system = StateSpace(observation[:, :size] @ visible.T, noise, Drift(dynamics=dynamics))
        doubt = np.eye(len(model.variances))
        doubt[:size, :size] -= visible.T @ visible
        weights = follow(system, times, channels, progress) @ visible
        return Estimate(weights, system, visible.T, doubt)
    movement = learn_movement(times, channels, observation @ observation.T)
    readout = choose_readout(model, names, movement, components)
    to_weights = readout.gain @ movement.system.observation
    channels -= movement.mean
    weights = follow(movement.system, times, channels, progress) @ to_weights.T
    weights += readout.centre
    return Estimate(weights, movement.system, to_weights, readout.doubt, movement.optimism)
