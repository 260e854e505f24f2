import numpy as np
import pytest

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.models.tongue.coils.roof import Roof

UP = np.array([0.0, 1.0])
FLAT = np.array([[0.0, 0.0], [-60.0, 0.0]])


def arches(heights):
    angles = np.linspace(0.5, 3.3, 24)
    arch = np.column_stack([35 * np.cos(angles) - 30, 30 * (np.sin(angles) - 1)])
    return arch + np.multiply.outer(heights, [0, 1])[:, None]


@pytest.mark.parametrize("seed", range(8))
def test_no_spline_crosses_a_jagged_roof_at_any_tilt(seed):
    rng = np.random.default_rng(seed)
    x = np.linspace(-55, -8, rng.integers(3, 40))
    y = -(((x + 32) / 9) ** 2) + rng.normal(0, 0.4, len(x))
    curves = arches(rng.uniform(-8, 12, 60)) + rng.normal(0, 0.3, (60, 24, 2))
    tilt = Rigid(rng.uniform(-180, 180), 40, -7)
    roof = Roof(
        tilt.apply(np.column_stack([x, y])[:: rng.choice([-1, 1])]), Rigid(tilt.degrees).apply(UP)
    )
    kept, held = roof.keep_under(tilt.apply(curves), [2, 7, 12])
    dense = np.array([densify(curve, 40) for curve in tilt.inverse().apply(kept)])
    gaps = (np.interp(dense[..., 0], x, y, np.inf, np.inf) - dense[..., 1]).min(axis=1)
    assert gaps.min() >= 0
    assert np.median(gaps[held.any(axis=1)]) < 0.5


def test_only_what_touches_the_roof_moves_and_it_bends_smoothly():
    curves = arches(np.array([-2.0, 3.0]))
    kept, held = Roof(FLAT, UP).keep_under(curves)
    assert (kept[0] == curves[0]).all()
    assert not held[0].any()
    assert held[1, curves[1, :, 1] > 0].all()
    assert not held[1, -4:].any()
    assert np.abs(np.diff(kept[1] - curves[1], 2, axis=0)).max() < 0.7


def test_an_anchor_moves_less_than_it_would_otherwise():
    curves, roof = arches(np.array([2.0])), Roof(FLAT, UP)
    free, pinned = (curves - roof.keep_under(curves, anchors)[0] for anchors in ([], [5]))
    assert pinned[0, 5, 1] < free[0, 5, 1] / 2


@pytest.mark.parametrize("line", [FLAT / 100, FLAT * 1000, FLAT[:1], FLAT * np.nan])
def test_a_roof_that_fits_no_mouth_is_refused(line):
    with pytest.raises(VocalTractError, match="fits no mouth"):
        Roof(line, UP)
