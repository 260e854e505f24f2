import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry import curves
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid, best_rotation
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slice_choice import Slice

movements = st.builds(Rigid, st.floats(-179, 179), st.floats(-200, 200), st.floats(-200, 200))


def arc(count, radius=30.0):
    angles = np.pi * np.linspace(0, 1, count) ** 1.3
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def test_resampling_spaces_points_evenly_on_the_curve():
    even = curves.resample(arc(25), 40)
    assert np.hypot(*even.T) == pytest.approx(30, abs=0.1)
    assert np.diff(curves.arc_lengths(even)) == pytest.approx(30 * np.pi / 39, rel=0.01)
    assert even[[0, -1]] == pytest.approx(arc(25)[[0, -1]])


@given(st.lists(st.integers(2, 9), min_size=1, max_size=5))
def test_splines_solved_together_equal_scipys(sizes):
    clicked = [np.random.default_rng(at).normal(0, 20, (size, 2)) for at, size in enumerate(sizes)]
    *lines, dot = Splines([*clicked, np.ones((1, 2))]).polylines(30)
    for points, line in zip(clicked, lines, strict=True):
        knots = curves.arc_lengths(points)
        expected = CubicSpline(knots, points, bc_type="natural")(np.linspace(0, knots[-1], 30))
        assert line == pytest.approx(expected)
    assert (dot == 1).all()


def test_repeated_points_do_no_harm():
    assert curves.resample(np.repeat(arc(9), 2, axis=0), 20) == pytest.approx(
        curves.resample(arc(9), 20)
    )
    assert (curves.resample(np.ones((3, 2)), 5) == 1).all()


def test_concentric_arcs_are_their_gap_apart():
    assert curves.mean_sum_of_distances(arc(40), arc(30, 32)[::-1]) == pytest.approx(2, abs=0.02)


@given(st.floats(0, 1))
def test_a_fraction_along_a_curve_is_found_again(fraction):
    place = curves.at_fractions(arc(9), np.array([fraction]))
    assert curves.fractions_along(arc(9), place) == pytest.approx(fraction, abs=1e-3)


@given(st.integers(0, 99))
def test_few_handles_keep_the_curve_and_its_pins(pin):
    line, keep = arc(100), np.arange(100) == pin
    chosen = curves.choose_handles(line, keep, 0.1)
    assert pin in chosen
    assert len(chosen) < 14
    assert curves.distances_to_curve(line[chosen], line).max() <= 0.1


@given(movements, movements)
def test_rigid_movements_fit_compose_and_invert(first, second):
    moved = second.apply(first.apply(arc(7)))
    assert first.then(second).apply(arc(7)) == pytest.approx(moved)
    assert Rigid.fit(arc(7), moved).apply(arc(7)) == pytest.approx(moved)
    assert first.inverse().apply(first.apply(arc(7))) == pytest.approx(arc(7), abs=1e-9)


@pytest.mark.parametrize(("facing", "forward"), [("left", -6), ("right", 6)])
def test_millimetres_run_towards_the_lips_and_up(facing, forward):
    calibration = Calibration(2, facing)
    assert calibration.to_mm(np.array([3, 4])).tolist() == [forward, -8]
    assert calibration.to_pixels(np.array([forward, -8])).tolist() == [3, 4]


@given(st.floats(-20, 20), st.floats(-45, 45), st.floats(-45, 45))
def test_a_chosen_slice_stays_square_and_turns_about_its_centre(offset, turn, tilt):
    midline = Plane((0, 50, 40), (0, -1, 0), (0, 0, -1), 1.0, (81, 101))
    plane = Slice(offset, turn, tilt).of(midline)
    axes = np.array([plane.across, plane.down])
    assert axes @ axes.T == pytest.approx(np.eye(2))
    assert plane.origin + np.array([50, 40]) @ axes == pytest.approx([offset, 0, 0], abs=1e-9)


@pytest.mark.parametrize("axes", [2, 3])
def test_best_rotations_are_the_least_squares_ones_and_never_mirror(axes):
    sources, targets = np.random.default_rng(0).normal(size=(2, 20, 6, 3)) * (np.arange(3) < axes)
    turns = best_rotation(sources[..., :axes].swapaxes(1, 2) @ targets[..., :axes])
    assert np.linalg.det(turns) == pytest.approx(1)
    for source, target, turn in zip(sources, targets, turns, strict=True):
        # A far point on the z axis keeps a flat fit from turning the plane over.
        pole = np.array([[0, 0, 100.0 * (axes == 2)]])
        expected = Rotation.align_vectors(np.vstack([target, pole]), np.vstack([source, pole]))[0]
        assert pytest.approx(expected.as_matrix()[:axes, :axes]) == turn.T


def test_equal_points_and_lone_points_are_not_turned():
    assert Rigid.fit(arc(7), arc(7)) == Rigid()
    assert Rigid.fit(np.ones((1, 2)), np.zeros((1, 2))) == Rigid(0, -1, -1)


def test_a_misspelt_facing_is_not_taken_for_left():
    with pytest.raises(VocalTractError, match="left and right"):
        Calibration(1, "Right")
