import numpy as np
import pytest

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.models.tongue.contours import tongue_stack
from tests.benchmarks.tongue import synthetic_tongues

TONGUES = synthetic_tongues(30, points=47)


def as_shapes(curves):
    return {2 * n: {"tongue": xy} for n, xy in enumerate(curves)}


def test_equal_curves_keep_their_points_and_a_backward_one_is_turned():
    frames, stack = tongue_stack(as_shapes([TONGUES[0, ::-1], *TONGUES[1:]]) | {1: {}})
    assert frames == list(range(0, 60, 2))
    assert np.array_equal(stack, TONGUES)


def test_a_lost_end_is_hidden_rather_than_stretched():
    stack = tongue_stack(as_shapes([TONGUES[0, 14:], TONGUES[1, :-14], *TONGUES[2:]]))[1]
    hidden = np.isnan(stack[..., 0])
    assert hidden[0, :5].all()
    assert hidden[1, -5:].all()
    assert hidden.sum() < 19
    assert np.nanmax(np.abs(stack - TONGUES[:, ::2])) < 6


@pytest.mark.parametrize(("count", "hidden"), [(None, 9), (24, 5)])
def test_inferred_points_are_hidden(count, hidden):
    shapes = as_shapes([*TONGUES, TONGUES[0, ::-1]])
    stack = tongue_stack(shapes, count, {60: {"tongue": 1.0 * (np.arange(47) < 9)}})[1]
    assert np.isnan(stack[-1, -hidden:]).all()
    assert np.isnan(stack[..., 0]).sum() == hidden


def test_shapes_without_a_tongue_are_refused():
    with pytest.raises(VocalTractError, match="no tongue"):
        tongue_stack({0: {"velum": TONGUES[0]}})
