import numpy as np
import pytest

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.models.tongue.adaptation import adapt_tongue
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.speaker_maps import global_cost, local_cost
from napari_vocaltract.models.tongue.transforms import condition_penalty, similarity, transformed
from tests.benchmarks.tongue import synthetic_tongues

AT = (2, 10, 20)
TRAIN, OTHER = synthetic_tongues(300), 0.85 * synthetic_tongues(400, seed=2, arch=1.4) + 40
MATRIX, SHIFT = np.array([[0.9, -0.45], [0.3, 1.1]]), np.array([60.0, -25.0])
LIFT = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0][:2]


@pytest.fixture(scope="module")
def model():
    return fit_tongue(TRAIN, AT)


def error(model, truth=OTHER[200:]):
    return np.sqrt(((model.contours(truth[:, AT]) - truth) ** 2).mean(axis=0)).mean()


@pytest.mark.parametrize(("cost_of", "count"), [(global_cost, 1), (local_cost, 27)])
@pytest.mark.parametrize(("method", "axes"), [("best", 2), ("paper", 2), ("best", 3)])
def test_gradients_match_differences(cost_of, count, method, axes):
    contours = TRAIN[:50] @ LIFT if axes == 3 else TRAIN[:50]
    cost = cost_of(fit_tongue(contours[:40], AT, method=method).mapping, AT, contours[40:], 50.0)
    rng = np.random.default_rng(0)
    maps = np.eye(axes, axes + 1) + rng.normal(0, 0.05, (count, axes, axes + 1))
    for step in rng.normal(0, 1e-6, (8, *maps.shape)):
        difference = (cost(maps + step)[0] - cost(maps - step)[0]) / 2
        assert (cost(maps)[1] * step).sum() == pytest.approx(difference, rel=1e-4)


def test_the_penalty_spares_only_similarities():
    assert condition_penalty(np.array([[1.2, -1.6], [1.6, 1.2]]))[0] == pytest.approx(0, abs=1e-9)
    assert condition_penalty(np.diag([3.0, 1.0]))[0] == pytest.approx(4)


def test_a_transformed_model_predicts_transformed_contours(model):
    moved = transformed(model, MATRIX, SHIFT)
    expected = model.contours(TRAIN[:, AT]) @ MATRIX.T + SHIFT
    contours = TRAIN @ MATRIX.T + SHIFT
    assert np.allclose(moved.contours(contours[:, AT]), expected)
    assert np.allclose(moved.prior.mean, contours.mean(axis=0))


@pytest.mark.parametrize("facing", [1, -1])
def test_a_known_transform_is_recovered(model, facing):
    matrix = MATRIX * [facing, 1]
    adapted = adapt_tongue(model, TRAIN[:40] @ matrix.T + SHIFT, method="global", penalty=0)
    assert np.allclose(adapted.mapping.into[:2, :2].T, np.linalg.inv(matrix), atol=0.01)
    assert np.allclose(adapted.mapping.shift[0], -np.linalg.solve(matrix, SHIFT), atol=0.7)


def test_freer_methods_and_more_contours_do_better(model):
    rigid, local, blend = (
        error(adapt_tongue(model, OTHER[:50], method=m)) for m in ("global", "local", "blend")
    )
    assert max(blend, local) < rigid
    few, one = (error(adapt_tongue(model, OTHER[:n], method="blend")) for n in (5, 1))
    assert blend < few < one < 1


def test_the_same_speaker_in_new_coordinates_keeps_the_reference(model):
    session = synthetic_tongues(110, seed=3) @ [[0.8, 0.6], [-0.6, 0.8]] + SHIFT
    adapted = adapt_tongue(model, session[:10])
    assert adapted.method == "global"
    assert error(adapted, session[10:]) < 0.15


def test_the_result_describes_the_new_speaker_and_adapts_again(model):
    adapted = adapt_tongue(model, OTHER[:100])
    assert (adapted.landmarks, adapted.shapes, adapted.method) == (AT, 100, "blend")
    assert np.allclose(adapted.prior.mean, OTHER[:100].mean(axis=0))
    assert adapted.validation.exact_mm == pytest.approx(error(adapted), rel=0.3)
    assert error(adapt_tongue(adapted, TRAIN[:20]), TRAIN[20:]) < 0.5
    assert adapt_tongue(model, synthetic_tongues(1000)).method == "retrain"


@pytest.mark.parametrize("method", ["blend", "global", "local"])
def test_a_root_that_was_never_seen_comes_from_the_reference(model, method):
    partial = OTHER[:20].copy()
    partial[:, -3:] = partial[::3, :4] = np.nan
    whole = error(adapt_tongue(model, OTHER[:20], method=method))
    assert error(adapt_tongue(model, partial, method=method)) < whole + 0.3


@pytest.mark.parametrize("method", ["blend", "global", "local"])
def test_adaptation_works_in_three_dimensions(method):
    adapted = adapt_tongue(fit_tongue(TRAIN @ LIFT, AT), OTHER[:20] @ LIFT, method=method)
    assert error(adapted, OTHER[200:] @ LIFT) < 0.6


@pytest.mark.parametrize(
    ("contours", "options", "cause"),
    [
        (OTHER[:5, :20], {}, "24 points"),
        (OTHER[:5] / 10, {}, "times the size"),
        (OTHER[:0], {}, "needs a contour"),
        (OTHER[[0, 0, 0]], {}, "identical"),
        (OTHER[:3], {"method": "retrain"}, "at least 5"),
        (OTHER[:3], {"penalty": -1}, "zero or more"),
    ],
)
def test_contours_that_do_not_suit_are_refused(model, contours, options, cause):
    with pytest.raises(VocalTractError, match=cause):
        adapt_tongue(model, contours, **options)


def test_a_bend_too_slight_to_mirror_does_not_enlarge_the_scale():
    source = np.array([(-30.0, -1), (0, 2), (30, -1)])
    assert similarity(source, source * [1, -1]).matrix == pytest.approx(np.eye(2) * 1794 / 1806)
