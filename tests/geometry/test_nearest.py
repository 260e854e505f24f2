import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_vocaltract.geometry.curves import nearest_on_polyline
from napari_vocaltract.geometry.nearest import nearest_on_polylines

CORNER = np.array([[(0.0, 0), (4, 0), (4, 0), (4, 4)]])


@settings(deadline=None, max_examples=20)
@given(st.integers(0, 999), st.sampled_from([(1, 300), (300, 1), (300, 300)]))
def test_every_frame_agrees_with_a_dense_search(seed, frames):
    rng = np.random.default_rng(seed)
    lines, places = rng.normal(0, 10, (frames[0], 12, 2)), rng.normal(0, 10, (frames[1], 20, 2))
    gaps = np.linalg.norm(nearest_on_polylines(lines, places).points - places, axis=-1)
    for frame in (0, 150, 299):
        line, own = lines[frame % frames[0]], places[frame % frames[1]]
        dense = np.linspace(line[:-1], line[1:], 1000).reshape(-1, 1, 2)
        assert gaps[frame] == pytest.approx(np.linalg.norm(dense - own, axis=2).min(0), abs=0.05)


def test_pieces_shares_and_sides():
    found = nearest_on_polylines(CORNER, np.array([[(1.0, 2), (5, -1), (6, 3), (-2, -1)]]))
    assert found.points[0].tolist() == [[1, 0], [4, 0], [4, 3], [0, 0]]
    assert found.piece[0].tolist() == [0, 0, 2, 0]
    assert found.share[0].tolist() == [0.25, 1, 0.75, 0]
    assert found.aside[0].tolist() == [2, -1, -2, -1]


def test_a_handicap_passes_a_place_to_another_piece():
    found = nearest_on_polylines(CORNER, np.array([[(1.0, 2)]]), np.array([[[6.0, 0, 0]]]))
    assert found.points[0, 0].tolist() == [4, 2]


def test_whole_numbers_and_no_places():
    line = CORNER[0].astype(int)
    assert nearest_on_polyline(line, np.array([[1, 2]]))[1] == [0.25]
    assert nearest_on_polyline(line, np.zeros((0, 2)))[0].shape == (0, 2)
