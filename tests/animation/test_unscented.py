from dataclasses import replace

import numpy as np
import pytest
from filterpy.kalman import JulierSigmaPoints, UnscentedKalmanFilter
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_vocaltract as vt
from napari_vocaltract.animation.animate_tongue import animate_tongue
from napari_vocaltract.animation.filtering.kalman import (
    Drift,
    StateSpace,
    kalman_filter,
    kalman_smoother,
)
from napari_vocaltract.animation.filtering.unscented import unscented_filter

MODEL = vt.reference_model()


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from(["identity", "reverting"]), st.booleans())
def test_on_a_linear_model_it_is_the_kalman_filter(seed, dynamics, smooth):
    rng = np.random.default_rng(seed)
    size, noise, drift = int(rng.integers(1, 8)), rng.uniform(0.3, 2, 6), Drift(0.2, dynamics)
    matrix = rng.normal(0, 3, (6, size))
    times = np.cumsum(rng.uniform(0.002, 0.02, 900)) + (np.arange(900) > 800)
    channels = rng.normal(size=(900, 6)).cumsum(axis=0)
    channels[:3] = channels[100:180, 2:4] = channels[230:530] = np.nan
    follow = kalman_smoother if smooth else kalman_filter
    found = unscented_filter(
        lambda states: states @ matrix.T, size, noise, drift, times, channels, smooth=smooth
    )
    assert np.abs(found - follow(StateSpace(matrix, noise, drift), times, channels)).max() < 1e-7


def test_on_a_curved_model_it_agrees_with_filterpy():
    def observe(states):
        return states + np.sin(states[..., ::-1]) / 2

    channels, factor = np.random.default_rng(0).normal(size=(600, 2)), np.exp(-0.1)
    points = JulierSigmaPoints(2, kappa=0)
    peer, expected = UnscentedKalmanFilter(2, 2, 0.01, observe, None, points), []
    for row in channels:
        peer.x, peer.P = factor * peer.x, factor**2 * peer.P + (1 - factor**2) * np.eye(2)
        peer.sigmas_f = points.sigma_points(peer.x, peer.P)
        peer.update(row)
        expected.append(peer.x)
    found = unscented_filter(observe, 2, np.ones(2), Drift(0.1), np.arange(600) / 100, channels)
    assert np.abs(found - expected).max() < 1e-8


def moving_landmarks():
    times, columns = np.arange(800) / 200, MODEL.prior.columns(MODEL.landmarks)
    waves = np.sin(np.outer(times, np.linspace(5, 17, len(columns))))
    root = np.linalg.cholesky(MODEL.prior.covariance[columns][:, columns])
    return times, (MODEL.prior.mean.ravel()[columns] + waves @ root.T).reshape(800, -1, 2)


def recorded(times, coils):
    return vt.Recording(times, {f"T{k + 1}": coils[:, k] for k in range(coils.shape[1])})


def test_the_tongue_follows_its_landmarks_through_dropouts_and_mistracking():
    times, coils = moving_landmarks()
    truth = MODEL.contours(coils)
    coils[200:206, 1] = np.nan
    coils[400:405, 0] += 25
    found = animate_tongue(MODEL, recorded(times, coils), register=False)
    assert np.abs(found.tongues.points - truth).max() < 1.5
    assert np.abs(found.tongues.points - truth).mean() < 0.1
    assert "A mistracked coil is ignored in 5 of 800 samples." in found.notes()


def test_a_landmark_without_a_coil_is_inferred():
    times, coils = moving_landmarks()
    whole = animate_tongue(MODEL, recorded(times, coils), register=False).tongues
    part = animate_tongue(MODEL, recorded(times, coils[:, :-1]), register=False).tongues
    assert np.abs(part.points - whole.points)[:, list(MODEL.landmarks[:-1])].max() < 0.5
    assert part.band_mm[:, MODEL.landmarks[-1]].min() > whole.band_mm[:, MODEL.landmarks[-1]].max()


def test_registering_adapts_the_model_and_keeps_it_under_the_palate():
    times, coils = moving_landmarks()
    coils += [120, 60]
    top = coils[..., 1].max()
    palate = np.column_stack([coils[:, 1, 0].mean() + np.linspace(25, -25, 11), np.full(11, top)])
    found = animate_tongue(MODEL, replace(recorded(times, coils), palate=palate))
    points = found.tongues.points
    assert np.abs(points[:, list(found.fit.model.landmarks)] - coils).mean() < 0.1
    assert found.palate is palate
    assert points[np.abs(points[..., 0] - palate[5, 0]) < 20][:, 1].max() < top + 0.05
    with pytest.raises(vt.VocalTractError, match="not in its coordinates"):
        animate_tongue(MODEL, recorded(times, coils), register=False)
    with pytest.raises(vt.VocalTractError, match="no tongue coil"):
        animate_tongue(MODEL, vt.Recording(times, {"UL": coils[:, 0]}))
