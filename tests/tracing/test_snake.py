import numpy as np
import pytest

from napari_vocaltract.tracing.snake import Elasticity, settle

X = np.arange(11.0)
ARCH = np.column_stack([X, np.sin(X * np.pi / 10)])
FREE = np.zeros(11, bool)
ENDS = np.isin(X, (0, 10))


def test_a_textbook_snake_straightens_between_its_held_ends():
    points = settle(ARCH, np.zeros_like, ENDS, Elasticity(2, 1))
    assert points == pytest.approx(ARCH * [1, 0], abs=0.02)


def test_a_relaxed_snake_keeps_its_shape():
    points = settle(ARCH, np.zeros_like, FREE, Elasticity(2, 1, relaxed=True))
    assert points == pytest.approx(ARCH)


def test_an_even_load_hangs_a_string_in_a_parabola():
    load = np.tile([0, 0.01], (11, 1))
    points = settle(ARCH * [1, 0], lambda _: load, ENDS, Elasticity(5, 0))
    assert points[:, 1] == pytest.approx(0.01 / 5 * X * (10 - X) / 2, abs=0.003)


def test_free_ends_follow_the_force_across_the_curve_but_not_along_it():
    points = settle(ARCH * [1, 0], lambda at: ([50, 2] - at) / 2, FREE, Elasticity(0, 1))
    assert points == pytest.approx(np.column_stack([X, np.full(11, 2)]), abs=0.01)
