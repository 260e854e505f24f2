"""Each measure against shapes whose answers are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, filtfilt

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve, resample
from napari_vocaltract.io.labels import Token
from napari_vocaltract.measures.curvature import shape_indices
from napari_vocaltract.measures.distance_function import distance_function
from napari_vocaltract.measures.gestures import velocity
from napari_vocaltract.measures.tract import Tract
from napari_vocaltract.project.reporting.measuring import (
    Measures,
    constriction_lines,
    contact_tokens,
    gesture_table,
    measure,
    with_velocities,
)


def arc(radius, start=30, stop=150, centre=(0, 0), count=25):
    angles = np.radians(np.linspace(start, stop, count))
    return radius * np.c_[np.cos(angles), np.sin(angles)] + centre


def straight(start, stop):
    return np.linspace(start, stop, 6, dtype=float)


ROOF = {"hard_palate": straight((40, 35), (-40, 35))}


def one(shape, palate=None, include_inferred=False, **marks):
    marks = {name: {0: {"tongue": np.asarray(mark, float)}} for name, mark in marks.items()}
    contours = vt.Contours(millimetres={0: shape}, **marks)
    found = measure(contours, palate, include_inferred=include_inferred)
    return {name: values[0] for name, values in found.columns.items()}


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(20, 34), st.floats(-10, 10), st.booleans(), st.floats(-500, 500))
def test_a_circle_under_a_flat_palate(radius, x, backwards, origin):
    shape = {"tongue": arc(radius, centre=(x, 0)), **ROOF}
    found = one({name: xy[:: -1 if backwards else 1] + origin for name, xy in shape.items()})
    assert found["constriction_mm"] == pytest.approx(35 - radius, abs=0.01)
    assert found["body_constriction_mm"] == pytest.approx(35 - radius, abs=0.01)
    assert found["constriction_place_mm"] == pytest.approx(40 - x, abs=0.1)
    end_of_tip = np.radians(30) + min(20 / radius, np.radians(120) / 3)
    assert found["tip_constriction_mm"] == pytest.approx(35 - radius * np.sin(end_of_tip), abs=0.02)
    assert (found["highest_x_mm"], found["highest_y_mm"]) == pytest.approx(
        (x + origin, radius + origin), abs=0.05
    )
    assert found["curvature_index"] == pytest.approx(np.radians(120), rel=0.03)
    assert found["inflections"] == 1


def test_a_tongue_through_the_palate_touches_it():
    found = one({"tongue": arc(37)}, ROOF)
    assert (found["constriction_mm"], found["body_contact"], found["tip_contact"]) == (0, 1, 0)


def test_places_run_on_down_the_pharynx():
    walls = {
        "hard_palate": straight((30, 40), (-10, 40)),
        "pharynx_wall": straight((-33, 40), (-33, -30)),
    }
    found = one({"tongue": arc(30, 30, 210), **walls})
    assert found["body_constriction_mm"] == pytest.approx(3, abs=0.01)
    assert found["body_constriction_place_mm"] == pytest.approx(40 + 23 + 40, abs=0.1)


def test_the_part_under_the_tip_is_left_out():
    whole, upper = (one({"tongue": arc(30, start, 160, count=60)}, ROOF) for start in (-70, 20))
    assert whole["tip_constriction_mm"] == pytest.approx(upper["tip_constriction_mm"], abs=0.5)
    assert whole["curvature_index"] == pytest.approx(upper["curvature_index"], abs=0.06)


def test_a_gap_in_the_palate_is_not_bridged():
    parts = straight((40, 35), (12, 35)), [[np.nan] * 2], straight((-20, 35), (-40, 35))
    found = one({"tongue": arc(30)}, {"hard_palate": np.vstack(parts)})
    assert found["constriction_mm"] == pytest.approx(37 - 30, abs=0.02)


def test_a_gap_in_one_frames_palate_is_no_gap_in_the_next():
    roof, blank = straight((40, 35), (-40, 35)), np.array([0, 0, 1, 1, 0, 0])
    shapes = {
        0: {"tongue": arc(30), "hard_palate": roof[blank == 0]},
        1: {"tongue": arc(30), "hard_palate": roof},
    }
    found = measure(vt.Contours(millimetres=shapes, blanks={0: {"hard_palate": blank}}))
    gapped, whole = found.columns["constriction_mm"]
    assert whole == pytest.approx(5, abs=0.01)
    assert gapped > 7


@pytest.mark.parametrize(("band", "touches"), [(3, True), (12, False)])
def test_a_guessed_root_does_not_touch_the_pharynx(band, touches):
    shape = {"tongue": arc(30, stop=200), "pharynx_wall": straight((-28, 10), (-28, -20)), **ROOF}
    root = np.arange(25) > 13
    found = one(shape, inferred=root, bands=band * root)
    assert found["body_constriction_mm"] == pytest.approx(0 if touches else 5, abs=0.01)


def test_an_inferred_place_is_empty_and_a_degree_carries_its_band():
    marks = {"inferred": np.arange(25) > 8, "bands": np.arange(25) / 4}
    found = one({"tongue": arc(30)}, ROOF, **marks)
    assert np.isnan([found["constriction_place_mm"], found["highest_x_mm"]]).all()
    assert np.isfinite(found["tip_constriction_place_mm"])
    assert (found["constriction_mm"], found["constriction_band_mm"]) == pytest.approx(
        (5, 3), abs=0.02
    )
    found = one({"tongue": arc(30)}, ROOF, include_inferred=True, **marks)
    assert found["constriction_place_mm"] == pytest.approx(40, abs=0.1)


@pytest.mark.parametrize(("apart", "expected"), [(23, 7), (15, 0)])
def test_lips_and_velum(apart, expected):
    shape = {
        "upper_lip": arc(8, 30, -170, (0, apart)),
        "lower_lip": arc(8, -30, 170),
        "velum": arc(8, 270, 90, (-70, 0)),
        "pharynx_wall": straight((-62 - apart, 20), (-62 - apart, -40)),
    }
    found = one(shape)
    assert found == pytest.approx(
        {"lip_aperture_mm": expected, "velum_opening_mm": expected}, abs=0.02
    )
    assert one({"UL": np.array([[3.0, 4]]), "LL": np.zeros((1, 2))}) == {"lip_aperture_mm": 5}


@pytest.mark.parametrize(("half_waves", "height", "count"), [(3, 5, 3), (4, 4, 4), (4, 0.3, 1)])
def test_inflections_count_only_tight_bends(half_waves, height, count):
    x = np.linspace(0, -70, 60)
    found = one({"tongue": np.c_[x, height * np.sin(half_waves * np.pi * x / 70)]})
    assert found["inflections"] == count
    turning = 2 * half_waves * np.arctan(height * half_waves * np.pi / 70)
    assert found["curvature_index"] == pytest.approx(turning, rel=0.03)


def test_the_curvature_index_filters_as_published():
    points = resample(arc(30) + np.random.default_rng(0).normal(0, 0.5, (25, 2)), 100)
    (dx, dy), (ddx, ddy) = (d := np.gradient(points, axis=0)).T, np.gradient(d, axis=0).T
    bend = (dx * ddy - dy * ddx) / np.hypot(dx, dy) ** 3
    smooth = filtfilt(*butter(5, 0.25), np.r_[bend[::-1], bend, bend[::-1]])[100:200]
    expected = np.trapezoid(np.abs(smooth) * np.hypot(dx, dy))
    assert shape_indices(points[None] @ [1, 1j])[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("share", [0.45, 0.7, 1])
def test_a_velum_may_be_traced_from_either_end(truth, share):
    """It is traced on its oral side, round the uvula, or on both sides."""
    found = []
    for step in (1, -1):
        shapes = {
            frame: {**shape, "velum": resample(shape["velum"], 40)[: int(40 * share)][::step]}
            for frame, shape in truth.millimetres.items()
        }
        found.append(measure(vt.Contours(millimetres=shapes)).columns)
    for name, forwards in found[0].items():
        assert found[1][name] == pytest.approx(forwards, nan_ok=True)
    assert found[0]["body_constriction_mm"] == pytest.approx(
        measure(truth).columns["body_constriction_mm"], abs=0.5
    )


def test_real_shapes_agree_with_a_dense_search(truth):
    found = measure(truth)
    for row, frame in enumerate(found.frames):
        shape = truth.millimetres[frame]
        walls = ("hard_palate", "velum", "pharynx_wall")
        least = min(
            distances_to_curve(shape[w], resample(shape["tongue"], 400)).min() for w in walls
        )
        assert found.columns["constriction_mm"][row] == pytest.approx(least, abs=0.15)


def test_the_lines_are_those_that_were_measured():
    shape = {"tongue": arc(30)}
    tip, body = constriction_lines(Tract({n: xy[None] for n, xy in (shape | ROOF).items()}))
    assert body == pytest.approx(np.array([[0, 30], [0, 35]]), abs=0.05)
    assert np.hypot(*(tip[1] - tip[0])) == pytest.approx(one(shape, ROOF)["tip_constriction_mm"])


def test_the_distance_function_of_a_bent_tube():
    shape = {
        "tongue": arc(30, 25, 200),
        "hard_palate": arc(36, 10, 100),
        "pharynx_wall": arc(36, 110, 190),
    }
    walls, columns = distance_function(Tract({name: xy[None] for name, xy in shape.items()}))
    assert (walls[0], walls[-1]) == ("pharynx_wall", "hard_palate")
    assert columns["distance_mm"][0, :-3] == pytest.approx(6, abs=0.03)
    assert np.isnan(columns["distance_mm"][0, -3:]).all()
    assert columns["position_mm"][0, 15] == pytest.approx(33 * np.radians(80), abs=0.2)


def test_contacts_last_from_half_a_frame_before_to_half_a_frame_after():
    radii = {0: 30, 1: 34.2, 2: 36, 3: 33.9, 4: 35, 20: 35, 21: 30}
    shapes = {frame: {"tongue": arc(radius)} for frame, radius in radii.items()}
    found = measure(vt.Contours(millimetres=shapes, times={f: f / 50 for f in radii}), ROOF)
    spans = [(0.01, 0.05), (0.07, 0.09), (0.39, 0.41)]
    assert contact_tokens(found) == [Token("body contact", *span, "body") for span in spans]


def test_velocity_crosses_no_gap():
    times = np.r_[0:10, 500:510] / 200
    values = np.where(times < 1, 3 * times, -2 * times)
    values[4] = np.nan
    expected = np.where(np.isnan(values), np.nan, np.where(times < 1, 3, -2))
    assert velocity(times, values) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("rate", [60, 200, 1250])
@pytest.mark.parametrize(("column", "sign"), [("tip_constriction_mm", 1), ("T1_y", -1)])
def test_the_landmarks_of_a_cosine(rate, column, sign):
    times = np.arange(2 * rate) / rate
    trace = {column: sign * 5 * np.cos(2 * np.pi * times / 0.4)}
    found = with_velocities(Measures(np.arange(len(times)), times, trace, "traced"))
    tokens = [Token("phones", 0.55, 0.65, "t"), Token("phones", 5, 6, "t")]
    row, outside = gesture_table(found, column, tokens).to_dicts()
    lag = 0.4 * np.arcsin(0.2) / (2 * np.pi)
    names = ("onset", "peak_in", "target", "extremum", "release", "peak_out", "offset")
    expected = [0.4 + lag, 0.5, 0.6 - lag, 0.6, 0.6 + lag, 0.7, 0.8 - lag]
    assert [row[name] for name in names] == pytest.approx(expected, abs=0.001)
    fastest = sign * 5 * 2 * np.pi / 0.4
    assert (row["velocity_in"], row["velocity_out"]) == pytest.approx((-fastest, fastest), rel=0.02)
    assert row["amplitude"] == pytest.approx(9.9, abs=0.05)
    assert outside["onset"] is None
