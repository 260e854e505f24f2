import numpy as np
import pytest
from filterpy.kalman import predict, rts_smoother, update
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_vocaltract.animation.filtering.kalman import (
    Drift,
    OnlineFilter,
    StateSpace,
    kalman_filter,
    kalman_smoother,
)
from napari_vocaltract.animation.model_parts import band_mm
from napari_vocaltract.models.pca import ShapeModel

DYNAMICS = ["identity", "reverting"]


def with_filterpy(system, times, channels):
    """Return the filtered and the smoothed means."""
    identity, stays = np.eye(system.observation.shape[1]), system.drift.dynamics == "identity"
    state, covariance, steps = 0 * identity[0], identity, []
    for index, row in enumerate(channels):
        step = (times[index] - times[max(index - 1, 0)]) / system.drift.memory_seconds
        factor = 1 if stays else np.exp(-step)
        moves = factor * identity, (2 * step if stays else 1 - factor**2) * identity
        state, covariance = predict(state, covariance, *moves)
        if (seen := ~np.isnan(row)).any():
            noise = np.diag(system.noise_variances[seen])
            state, covariance = update(
                state, covariance, row[seen], noise, system.observation[seen]
            )
        steps.append((state, covariance, *moves))
    states, covariances, factors, added = map(np.array, zip(*steps, strict=True))
    onward = np.roll(factors, -1, axis=0), np.roll(added, -1, axis=0)
    return states, rts_smoother(states, covariances, *onward)[0]


def case(seed, dynamics, uneven, count=900):
    rng = np.random.default_rng(seed)
    observation = rng.normal(0, 3, (12, rng.integers(1, 15)))
    system = StateSpace(observation, rng.uniform(0.3, 2, 12), Drift(0.1, dynamics))
    times = np.cumsum(rng.uniform(0.002, 0.02, count) if uneven else np.full(count, 0.005))
    channels = rng.normal(size=(count, 12)).cumsum(axis=0)
    channels[100:400, 2:4] = channels[420:425] = np.nan
    return system, times, channels


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(DYNAMICS), st.booleans())
def test_the_filter_and_smoother_agree_with_filterpy(seed, dynamics, uneven):
    filtered, smoothed = with_filterpy(*case(seed, dynamics, uneven))
    assert np.abs(kalman_filter(*case(seed, dynamics, uneven)) - filtered).max() < 1e-6
    assert np.abs(kalman_smoother(*case(seed, dynamics, uneven)) - smoothed).max() < 1e-6


@pytest.mark.parametrize("uneven", [False, True])
def test_a_long_recording_has_no_seams(uneven):
    long = case(1, "reverting", uneven, 9500)
    filtered, smoothed = with_filterpy(*long)
    assert np.abs(kalman_filter(*long) - filtered).max() < 1e-8
    assert np.abs(kalman_smoother(*long) - smoothed).max() < 1e-8


@pytest.mark.parametrize("dynamics", DYNAMICS)
def test_the_online_filter_equals_the_batch_filter(dynamics):
    system, times, channels = case(2, dynamics, uneven=True)
    times[500:] += 1
    times[600] = times[599]
    online = OnlineFilter(system.observation.shape[1], 0.1, dynamics)
    for time, row, state in zip(
        times, channels, kalman_filter(system, times, channels), strict=True
    ):
        seen = ~np.isnan(row)
        online.predict(time)
        online.update(system.observation[seen], row[seen], system.noise_variances[seen])
        assert np.abs(online.state - state).max() < 1e-6


@pytest.mark.parametrize("follow", [kalman_filter, kalman_smoother])
@pytest.mark.parametrize("dynamics", DYNAMICS)
def test_nothing_carries_across_a_gap_of_a_second(follow, dynamics):
    rng = np.random.default_rng(0)
    system = StateSpace(rng.normal(size=(4, 3)), np.ones(4), Drift(5.0, dynamics))
    times, channels = np.r_[0:50, 149:199] / 100, rng.normal(size=(100, 4))
    apart = [follow(system, times[half], channels[half]) for half in (slice(50), slice(50, None))]
    assert follow(system, times, channels) == pytest.approx(np.vstack(apart))


def test_the_band_counts_only_movement_across_a_curve():
    flat, components = np.column_stack([np.arange(4.0), np.zeros(4)]), np.eye(2)[:, None] / 2
    model = ShapeModel(("tongue",), (4,), flat, components.repeat(4, 1), np.full(2, 4.0), 8, 9)
    assert band_mm(model, np.diag([1.0, 0])) == pytest.approx(0, abs=1e-4)
    assert band_mm(model, np.diag([1.0, 4])) == pytest.approx(2 * 1.645)
