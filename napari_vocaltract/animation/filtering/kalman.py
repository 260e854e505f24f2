"""The Kalman filter behind the animation (Richmond and Renals 2012, section 2), and its smoother.

The states' joint precision is a band matrix. Its Cholesky factor holds the filter, and solving
with it gives the smoother, so neither takes a step of Python for each sample.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from napari_vocaltract.choices import Dynamics
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.progress import Progress, unreported

GAP_SECONDS = 1.0
"""The filter starts afresh after a pause this long."""
MEMORY_SECONDS = 0.05

_SETTLED = 1e-12
_LEAST_STEP_SECONDS = 1e-7
_BLOCK, _SETTLING_BLOCK = 8192, 64
_LOOK_AHEAD = 1024


@dataclass(frozen=True)
class Drift:
    """How a state with independent, unit-variance parts changes between samples."""

    memory_seconds: float = MEMORY_SECONDS
    """How long a state takes to change by about its own spread."""
    dynamics: Dynamics = "reverting"
    """Whether an unseen state drifts back to zero or, as in the paper, stays where it is."""

    def over(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Return the factor on the state over each step, and the variance that it gains."""
        afresh = (seconds < 0) | (seconds >= GAP_SECONDS - 1e-9)
        steps = np.clip(seconds, _LEAST_STEP_SECONDS, GAP_SECONDS) / self.memory_seconds
        if self.dynamics == "identity":
            factor, added = np.ones_like(steps), 2 * steps
        else:
            factor, added = np.exp(-steps), -np.expm1(-2 * steps)
        return np.where(afresh, 0, factor), np.where(afresh, 1, added)


@dataclass(frozen=True)
class StateSpace:
    """A drifting state, seen through a linear map."""

    observation: Floats
    """(channels, states): what each state adds to each channel."""
    noise_variances: Floats
    """(channels,). Raising them smooths more and follows less."""
    drift: Drift


def predicted(covariance: Floats, factor: Floats, added: Floats) -> Floats:
    """Return (..., states, states) covariances one step of `Drift.over` later."""
    identity = np.eye(covariance.shape[-1])
    return factor[..., None, None] ** 2 * covariance + added[..., None, None] * identity


def updated(covariance: Floats, observation: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """Return the covariance after seeing channels with these inverse variances, and the gain."""
    weighted = observation.T * precisions
    covariance = np.linalg.inv(np.linalg.inv(covariance) + weighted @ observation)
    return covariance, covariance @ weighted


class OnlineFilter:
    """A causal filter of unit-variance states, whose observation may change at every step."""

    def __init__(
        self, size: int, memory_seconds: float = MEMORY_SECONDS, dynamics: Dynamics = "reverting"
    ) -> None:
        self.state: Floats = np.zeros(size)
        self.covariance: Floats = np.eye(size)
        self._drift, self._time = Drift(memory_seconds, dynamics), -np.inf

    def predict(self, time: float) -> None:
        """Move on to this time, afresh after a gap of a second or a step backwards."""
        factor, added = self._drift.over(np.asarray(time - self._time))
        self.state, self.covariance = factor * self.state, predicted(self.covariance, factor, added)
        self._time = time

    def update(self, observation: Floats, values: Floats, noise_variances: Floats) -> None:
        """Take in (channels,) values, which are `observation @ state` and noise."""
        self.covariance, gain = updated(self.covariance, observation, 1 / noise_variances)
        self.state = self.state + gain @ (values - observation @ self.state)


def kalman_filter(
    system: StateSpace, times: Floats, channels: Floats, progress: Progress = unreported
) -> Floats:
    """Return the (samples, states) filtered means. NaN costs only that channel of that sample."""
    observation, count = system.observation, len(times)
    steps, missing = np.diff(times, prepend=-np.inf), np.isnan(channels)
    changes = np.abs(np.diff(steps)) > 8 * np.spacing(np.abs(times).max())
    changes[np.flatnonzero(missing[1:] != missing[:-1]) // len(observation)] = True
    edges = np.r_[0, np.flatnonzero(changes) + 1, count]
    long_runs = np.append(edges[:-1][np.diff(edges) > 4 * _SETTLING_BLOCK], [count])
    states = np.zeros((count, observation.shape[1]))
    covariance: Floats = np.eye(observation.shape[1])
    start = 0
    while start < count:
        progress(start, count)
        state, seen = states[start - 1], ~missing[start]
        stop = min(edges[np.searchsorted(edges, start, "right")], start + _BLOCK)
        factor, added = system.drift.over(np.asarray(steps[start]))
        following, gain = updated(
            predicted(covariance, factor, added), observation, seen / system.noise_variances
        )
        if stop > start + _SETTLING_BLOCK and np.abs(following - covariance).max() < _SETTLED:
            # The gain holds for as long as the step and the channels do.
            values = channels[start:stop] if seen.all() else channels[start:stop, seen]
            carry = factor * (np.eye(len(state)) - gain @ observation)
            states[start:stop] = _recur(carry, state, values @ gain[:, seen].T)
        else:
            calm = start if stop > start + _SETTLING_BLOCK else long_runs[long_runs >= start][0]
            stop = min(calm + _SETTLING_BLOCK, start + _BLOCK, count)
            block = _Block(system, steps[start:stop], channels[start:stop], state, covariance)
            states[start:stop], covariance = block.filtered(slice(None))
        start = stop
    return states


def kalman_smoother(
    system: StateSpace, times: Floats, channels: Floats, progress: Progress = unreported
) -> Floats:
    """Return the (samples, states) means given the past and at least the next 1,024 samples."""
    steps, size = np.diff(times, prepend=-np.inf), system.observation.shape[1]
    states, state = np.empty((len(times), size)), np.zeros(size)
    covariance: Floats = np.eye(size)
    for start in range(0, len(times), _BLOCK):
        progress(start, len(times))
        rows, kept = slice(start, start + _BLOCK + _LOOK_AHEAD), min(_BLOCK, len(times) - start)
        block = _Block(system, steps[rows], channels[rows], state, covariance)
        states[start : start + kept] = block.smoothed()[:kept]
        (state,), covariance = block.filtered(slice(kept - 1, kept))
    return states


class _Block:
    """The factored precision of consecutive states, given the filtered state before them."""

    def __init__(
        self, system: StateSpace, steps: Floats, channels: Floats, state: Floats, covariance: Floats
    ) -> None:
        observation, size = system.observation, len(state)
        factors, added = system.drift.over(steps)
        first = np.linalg.inv(predicted(covariance, factors[0], added[0]))
        missing = np.isnan(channels)
        precisions = ~missing / system.noise_variances
        self._ahead = np.append(factors[1:] ** 2 / added[1:], 0)
        # bands[t, j, k] is the entry k rows below the diagonal, in the column of state j at time t.
        each = _as_bands(observation[:, :, None] * observation[:, None, :])
        bands = (precisions @ each.reshape(len(each), -1)).reshape(-1, size, size + 1)
        bands[0] += _as_bands(first)
        bands[:, :, 0] += (self._ahead + np.append(0, 1 / added[1:]))[:, None]
        bands[:-1, :, size] = (-factors[1:] / added[1:])[:, None]
        evidence = (np.where(missing, 0, channels) * precisions) @ observation
        evidence[0] += factors[0] * first @ state
        self._factor = scipy.linalg.cholesky_banded(
            bands.reshape(-1, size + 1).T, overwrite_ab=True, lower=True, check_finite=False
        )
        self._forward = scipy.linalg.blas.dtbsv(
            size, self._factor, evidence.ravel(), lower=1
        ).reshape(-1, size)

    def smoothed(self) -> Floats:
        size = self._forward.shape[1]
        solved: Floats = scipy.linalg.blas.dtbsv(
            size, self._factor, self._forward.ravel(), lower=1, trans=1
        )
        return solved.reshape(-1, size)

    def filtered(self, samples: slice) -> tuple[Floats, Floats]:
        """Return these samples' filtered means, and the covariance of the last."""
        forward, size = self._forward[samples], self._forward.shape[1]
        row, column = np.tril_indices(size)
        lower = np.zeros((len(forward), size, size))
        bands = self._factor.T.reshape(-1, size, size + 1)[samples]
        lower[:, row, column] = bands[:, column, row - column]
        information = lower @ lower.swapaxes(1, 2) - self._ahead[samples, None, None] * np.eye(size)
        means = np.linalg.solve(information, lower @ forward[..., None])
        return means[..., 0], np.linalg.inv(information[-1])


def _as_bands(blocks: Floats) -> Floats:
    size = blocks.shape[-1]
    row, column = np.tril_indices(size)
    bands = np.zeros((*blocks.shape[:-1], size + 1))
    bands[..., column, row - column] = blocks[..., row, column]
    return bands


def _recur(carry: Floats, state: Floats, inputs: Floats) -> Floats:
    """Solve x[t] = carry @ x[t - 1] + inputs[t] in place, doubling the reach at each pass."""
    inputs[0] += carry @ state
    reach = 1
    while reach < len(inputs) and np.abs(carry).max() > _SETTLED:
        inputs[reach:] += inputs[:-reach] @ carry.T
        carry, reach = carry @ carry, 2 * reach
    return inputs
