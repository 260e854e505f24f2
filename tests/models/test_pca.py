import numpy as np
import pytest

import napari_vocaltract as vt


@pytest.fixture(scope="module")
def aligned(truth):
    return vt.align(truth.shapes).apply(truth.shapes)


def test_two_known_modes_are_found_with_their_variances():
    weights = np.array([(3, 0), (-3, 0), (0, 1), (0, -1)])
    shapes = {
        frame: {"T1": np.array([[first, 0.0]]), "T2": np.array([[-20.0, second]])}
        for frame, (first, second) in enumerate(weights)
    }
    model = vt.fit_pca(shapes).model
    assert model.explained == pytest.approx([0.9, 0.1])
    assert model.shape([1])["T1"][0] == pytest.approx([np.sqrt(6), 0])


def test_every_training_shape_lies_in_the_model(aligned):
    model = vt.fit_pca(aligned).model
    counts = dict(zip(model.names, model.counts, strict=True))
    points = np.vstack([vt.resample(aligned[3][name], count) for name, count in counts.items()])
    weights = np.tensordot(model.components, points - model.mean) / np.sqrt(model.variances)
    assert model.points(weights) == pytest.approx(points, abs=1e-4)


def test_curves_drawn_backwards_give_the_same_model(aligned):
    flipped = {
        f: {n: xy[:: -1 if f % 3 == 0 else 1] for n, xy in s.items()} for f, s in aligned.items()
    }
    assert vt.fit_pca(flipped).model.mean == pytest.approx(vt.fit_pca(aligned).model.mean)


def test_a_scan_that_lacks_a_structure_is_named_and_kept(aligned):
    shapes = {frame: dict(shape) for frame, shape in aligned.items()}
    del shapes[6]["lower_lip"]
    shapes[2]["hyoid"] = np.zeros((1, 2))
    fit = vt.fit_pca(shapes)
    assert (fit.model.shapes, fit.estimated, list(fit.left_out)) == (
        28,
        {"lower_lip": [6]},
        ["hyoid"],
    )
    assert "No lower_lip in frame 6" in fit.notes()[0]
    assert fit.model.mean == pytest.approx(vt.fit_pca(aligned).model.mean, abs=0.1)


@pytest.mark.parametrize(("count", "cause"), [(1, "at least 2"), (3, "same shape")])
def test_too_little_to_model_is_refused(truth, count, cause):
    with pytest.raises(vt.VocalTractError, match=cause):
        vt.fit_pca(dict.fromkeys(range(count), truth.shapes[0]))
