"""The Kalman filter behind the animation (Richmond and Renals 2012, section 2)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported

Dynamics = Literal["reverting", "identity"]

GAP_SECONDS = 1.0
"""The filter starts afresh after a pause this long."""

MEMORY_SECONDS = 0.05
NINE_IN_TEN = 1.645

_SETTLED = 1e-13
_LONGEST_RUN = 8192


@dataclass(frozen=True)
class StateSpace:
    """A hidden state with independent, unit-variance parts, seen through a linear map."""

    observation: Floats
    """(channels, states): what each state adds to each channel."""
    noise_variance: float
    """Of each channel. Raising it smooths more and follows less."""
    memory_seconds: float
    """How long a state takes to change by about its own spread."""
    dynamics: Dynamics
    """Whether an unseen state drifts back to zero or, as in the paper, stays where it is."""

    def transition(self, seconds: float) -> tuple[float, float]:
        """Return the factor on the state over this time, and the variance that it gains."""
        if self.dynamics == "identity":
            return 1.0, 2 * seconds / self.memory_seconds
        factor = float(np.exp(-seconds / self.memory_seconds))
        return factor, 1 - factor**2


def kalman_filter(
    system: StateSpace, times: Floats, channels: Floats, progress: Progress = unreported
) -> Floats:
    """Return the (samples, states) filtered means. NaN costs only that channel of that sample."""
    size = system.observation.shape[1]
    identity = np.eye(size)
    seen = ~np.isnan(channels)
    steps = np.diff(times, prepend=-np.inf)
    same_step = np.isclose(steps[1:], steps[:-1], rtol=0, atol=8 * np.spacing(np.abs(times).max()))
    changes = ~same_step | (seen[1:] != seen[:-1]).any(axis=1)
    changes[_LONGEST_RUN::_LONGEST_RUN] = True
    states = np.empty((len(times), size))
    state, covariance = np.zeros(size), identity

    for start, stop in pairwise([0, *np.flatnonzero(changes) + 1, len(times)]):
        progress(start, len(times))
        afresh = steps[start] >= GAP_SECONDS - 1e-9
        factor, added = (0.0, 1.0) if afresh else system.transition(steps[start])
        observation = system.observation[seen[start]]
        values = channels[start:stop, seen[start]]
        noise = system.noise_variance * np.eye(len(observation))
        for done, value in enumerate(values, 1):
            predicted = factor**2 * covariance + added * identity
            shared = observation @ predicted
            gain = np.linalg.solve(shared @ observation.T + noise, shared).T
            carry = factor * (identity - gain @ observation)
            state = states[start + done - 1] = carry @ state + gain @ value
            previous, covariance = covariance, predicted - gain @ shared
            covariance = (covariance + covariance.T) / 2
            if done < len(values) and np.abs(covariance - previous).max() < _SETTLED:
                states[start + done : stop] = _recur(carry, state, values[done:] @ gain.T)
                state = states[stop - 1]
                break
    return states


def _recur(carry: Floats, state: Floats, inputs: Floats) -> Floats:
    """Solve x[t] = carry @ x[t - 1] + inputs[t] in place, doubling the reach at each pass."""
    inputs[0] += carry @ state
    reach = 1
    while reach < len(inputs) and np.abs(carry).max() > _SETTLED:
        inputs[reach:] += inputs[:-reach] @ carry.T
        carry, reach = carry @ carry, 2 * reach
    return inputs


class OnlineFilter:
    """A causal filter of unit-variance states, whose observation may change at every step."""

    def __init__(
        self, size: int, memory_seconds: float = MEMORY_SECONDS, dynamics: Dynamics = "reverting"
    ) -> None:
        self.state, self.covariance = np.zeros(size), np.eye(size)
        self._system = StateSpace(np.zeros((0, size)), 0, memory_seconds, dynamics)
        self._time = -np.inf

    def predict(self, time: float) -> None:
        """Move on to this time, afresh after a gap of a second or a step backwards."""
        step, self._time = time - self._time, time
        factor, added = self._system.transition(step) if 0 <= step < GAP_SECONDS else (0.0, 1.0)
        self.state = factor * self.state
        self.covariance = factor**2 * self.covariance + added * np.eye(len(self.state))

    def update(self, observation: Floats, values: Floats, noise_variances: Floats) -> None:
        """Take in (channels,) values, which are `observation @ state` and noise."""
        weighted = observation.T / noise_variances
        self.covariance = np.linalg.inv(np.linalg.inv(self.covariance) + weighted @ observation)
        self.state = self.state + self.covariance @ weighted @ (values - observation @ self.state)


def band_mm(model: ShapeModel, covariance: Floats) -> Floats:
    """Return each point's 90% half-width across its curve, for a covariance of the first weights.

    A labelled point has no curve, and gets the mean over directions.
    """
    size = len(covariance)
    modes = model.components[:size] * np.sqrt(model.variances[:size])[:, None, None]
    spread = np.einsum("kpi,kpj->pij", modes, np.tensordot(covariance, modes, axes=1))
    curves = np.split(model.mean, np.cumsum(model.counts)[:-1])
    along = np.vstack([np.gradient(xy, axis=0) if len(xy) > 1 else 0 * xy for xy in curves])
    across = along[:, ::-1] * [1, -1]
    facing = across[:, :, None] * across[:, None, :] + 1e-12 * np.eye(2)
    variance = (spread * facing).sum(axis=(1, 2)) / np.trace(facing, axis1=1, axis2=2)
    return np.asarray(NINE_IN_TEN * np.sqrt(np.maximum(variance, 0)))
