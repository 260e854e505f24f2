from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.measures.averaging import mean_contour, token_means
from napari_vocaltract.measures.polar import Curves, along_curves, on_fan, to_polar


def arc(radius, first=40, last=140, count=21):
    turns = np.radians(np.linspace(first, last, count))
    return np.column_stack([radius * np.cos(turns), radius * np.sin(turns)])


def seen(*curves):
    points = np.array(curves, float)
    ones = np.ones(points.shape[:2])
    return Curves(points, ones, 0 * ones, ones[:, 1:] == 0)


def test_angles_run_from_the_lips_over_the_top_to_the_back():
    degrees, radii = to_polar(np.array([[1.0, -1], [2, 0], [0, 3], [-4, 0], [-1, -1]]))
    assert degrees == pytest.approx([-45, 0, 90, 180, 225])
    assert radii[1:4] == pytest.approx([2, 3, 4])


def test_a_fan_meets_a_straight_line_where_geometry_says_and_nowhere_beyond_its_ends():
    angles = np.array([30.0, 50, 90, 120, 150])
    radii = to_polar(on_fan(seen([[50, 50], [-50, 50]]), angles).points)[1][0]
    assert radii[1:4] == pytest.approx(50 / np.sin(np.radians(angles[1:4])))
    assert np.isnan(radii[[0, 4]]).all()


def test_a_fan_takes_the_top_of_a_tongue_that_starts_under_its_tip():
    hooked = np.vstack([arc(30, 70, 40, 8), arc(40)])
    assert to_polar(on_fan(seen(hooked), np.array([60.0])).points)[1] == pytest.approx(40, abs=0.05)


@given(st.integers(0, 1000), st.integers(3, 70))
def test_samples_lie_on_their_own_curve_and_fan_line(seed, count):
    random = np.random.default_rng(seed)
    wave = np.sin(np.linspace(0, 6, count) + random.uniform(0, 6, (3, 1)))
    curves = seen(*(arc(50 + 4 * each, count=count) for each in wave))
    angles = np.linspace(41, 139, 15)
    fan, even = on_fan(curves, angles).points, along_curves(curves, 30).points
    assert to_polar(fan)[0] == pytest.approx(np.tile(angles, (3, 1)))
    assert even[:, [0, -1]] == pytest.approx(curves.points[:, [0, -1]])
    assert np.ptp(np.linalg.norm(np.diff(even, axis=1), axis=2), axis=1).max() < 0.05
    for curve, places in zip(curves.points, np.hstack([fan, even]), strict=True):
        assert distances_to_curve(curve, places).max() < 0.1


def test_inferred_and_uncertain_stretches_are_empty_and_counted_apart():
    curves = seen(arc(50))
    curves.unseen[0, :4] = True
    curves = replace(curves, error_mm=np.where(np.arange(21) > 15, 9.0, 0.5)[None])
    angles = np.array([20.0, 57, 62, 112, 118])
    samples = on_fan(curves, angles, max_error_mm=2)
    assert np.isnan(samples.points[0, :, 0]).tolist() == [True, True, False, False, True]
    assert angles[samples.inferred[0]].tolist() == [57]
    assert angles[samples.doubtful[0]].tolist() == [118]


def test_each_token_counts_once_in_a_mean_and_rarely_seen_places_are_left_out():
    contours = np.array([arc(48)] * 9 + [arc(52)])
    contours[:9, 0] = np.nan
    mean = mean_contour([token_means(contours, np.array([7] * 9 + [3]))])
    assert mean.tokens == 2
    assert to_polar(mean.points[1:])[1] == pytest.approx(50)
    assert mean.spread[1:] == pytest.approx(np.std([48, 52], ddof=1), abs=0.01)
    assert np.isnan(mean.points[0]).all()
