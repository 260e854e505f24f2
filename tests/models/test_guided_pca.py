import numpy as np
import pytest

import napari_vocaltract as vt


@pytest.fixture(scope="module")
def aligned(truth):
    return vt.align(truth.shapes).apply(truth.shapes)


def covariance(model):
    modes = (model.points(np.eye(len(model.variances))) - model.mean).reshape(-1, model.mean.size)
    return modes.T @ modes


def test_guided_components_come_in_order_and_describe_the_same_shapes(aligned):
    plain, guided = vt.fit_pca(aligned).model, vt.fit_pca(aligned, guided=True).model
    firsts = [title for title in guided.titles if title.endswith(" 1")]
    assert firsts == ["Jaw 1", "Tongue 1", "Lips 1", "Velum 1", "Other 1"]
    assert covariance(guided) == pytest.approx(covariance(plain), abs=1e-6)
    assert guided.explained.sum() == pytest.approx(1)


def test_the_jaw_component_takes_all_that_moves_with_the_jaw():
    opening, bunching = np.random.default_rng(0).normal(size=(2, 200))
    shapes = {
        frame: {"LI": np.array([[0, -jaw]]), "T1": np.array([[5 * own, 9 - 0.5 * jaw]])}
        for frame, (jaw, own) in enumerate(zip(opening, bunching, strict=True))
    }
    model = vt.fit_pca(shapes, guided=True).model
    jaw, tongue = model.points(np.eye(2)) - model.mean
    assert jaw[1, 1] / jaw[0, 1] == pytest.approx(0.5)
    assert tongue[0] == pytest.approx([0, 0], abs=1e-9)


def test_held_out_error_stops_falling_at_the_true_size():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(30, 2)) @ rng.normal(0, 3, (2, 80)) + rng.normal(0, 0.1, (30, 80))
    shapes = {
        f: {f"p{n}": xy[None] for n, xy in enumerate(row.reshape(-1, 2))}
        for f, row in enumerate(points)
    }
    errors = vt.fit_pca(shapes).model.held_out_mm
    assert errors[1] > 1
    assert errors[2] == pytest.approx(0.1 * np.sqrt(2), rel=0.1)
    assert errors[-1] > 0.1


def test_copies_within_a_scan_do_not_flatter_the_error(aligned):
    twice = {2 * frame + copy: shape for frame, shape in aligned.items() for copy in (0, 1)}
    model = vt.fit_pca(twice, scans={frame: str(frame // 2) for frame in twice}).model
    assert model.held_out_mm == pytest.approx(vt.fit_pca(aligned).model.held_out_mm, abs=1e-6)


def test_a_slip_heads_the_list_of_misfits(aligned):
    slipped = {**aligned, 7: {**aligned[7], "epiglottis": aligned[7]["epiglottis"] + [10, 0]}}
    assert vt.fit_pca(slipped).misfits[0][:2] == (7, "epiglottis")
