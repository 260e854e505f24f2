import numpy as np
import pytest
from filterpy.kalman import predict, update
from hypothesis import given
from hypothesis import strategies as st

from napari_vocaltract.animation.kalman import StateSpace, kalman_filter


def with_filterpy(system, times, channels):
    size = system.observation.shape[1]
    state, covariance, states = np.zeros(size), np.eye(size), []
    for index, row in enumerate(channels):
        if index:
            step = (times[index] - times[index - 1]) / system.memory_seconds
            factor = 1 if system.dynamics == "identity" else np.exp(-step)
            added = 2 * step if system.dynamics == "identity" else 1 - factor**2
            state, covariance = predict(
                state, covariance, factor * np.eye(size), added * np.eye(size)
            )
        if (seen := ~np.isnan(row)).any():
            noise = system.noise_variance * np.eye(seen.sum())
            state, covariance = update(
                state, covariance, row[seen], noise, system.observation[seen]
            )
        states.append(state)
    return np.array(states)


@given(st.integers(0, 1000), st.sampled_from(["identity", "reverting"]), st.booleans())
def test_the_filter_agrees_with_filterpy(seed, dynamics, uneven):
    rng = np.random.default_rng(seed)
    system = StateSpace(rng.normal(0, 3, (12, rng.integers(1, 15))), 0.8, 0.1, dynamics)
    times = np.cumsum(rng.uniform(0.002, 0.02, 300) if uneven else np.full(300, 0.005))
    channels = rng.normal(size=(300, 12)).cumsum(axis=0)
    channels[100:180, 2:4] = channels[200:205] = np.nan
    expected = with_filterpy(system, times, channels)
    assert np.abs(kalman_filter(system, times, channels) - expected).max() < 1e-8


@pytest.mark.parametrize("dynamics", ["identity", "reverting"])
def test_nothing_carries_across_a_gap_of_a_second(dynamics):
    rng = np.random.default_rng(0)
    system = StateSpace(rng.normal(size=(4, 3)), 1.0, 5.0, dynamics)
    times, channels = np.r_[0:50, 149:199] / 100, rng.normal(size=(100, 4))
    alone = kalman_filter(system, times[50:], channels[50:])
    assert kalman_filter(system, times, channels)[50:] == pytest.approx(alone)
