import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_vocaltract.geometry.rows import between, by_pattern, interpolate_rows, thinned


@given(st.integers(0, 99), st.integers(0, 60), st.integers(1, 20))
def test_each_row_is_in_the_one_group_that_has_its_pattern(seed, count, width):
    seen = np.random.default_rng(seed).random((count, width)) < 0.9
    groups = list(by_pattern(seen))
    assert sorted(row for _, rows in groups for row in rows) == list(range(count))
    assert all((seen[rows] == pattern).all() for pattern, rows in groups)
    assert len(groups) == len(set(map(tuple, seen)))


@given(st.integers(0, 99))
def test_rows_interpolated_together_equal_rows_interpolated_alone(seed):
    rng = np.random.default_rng(seed)
    known = np.sort(rng.random((4, 7)))
    known[:, [0, -1]] = 0, 1
    values, shares = rng.normal(size=known.shape), np.linspace(0, 1, 12)
    alone = np.array([np.interp(shares, *row) for row in zip(known, values, strict=True)])
    indices = interpolate_rows(shares, known, np.arange(7))
    assert interpolate_rows(shares, known, values) == pytest.approx(alone)
    assert between(values, indices) == pytest.approx(alone)


def test_thinning_spreads_over_all_the_rows():
    assert thinned(np.arange(10), 4).tolist() == [0, 2, 5, 7]
    assert thinned(np.arange(3), 4).tolist() == [0, 1, 2]
