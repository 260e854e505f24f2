from dataclasses import replace

import numpy as np
import pytest

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.models.tongue.spline import spline_tongues
from tests.benchmarks.tongue import synthetic_tongues

TRAIN, TEST = synthetic_tongues(400), synthetic_tongues(400, seed=1)
AT = (2, 10, 20)


def error(model, truth=TEST):
    found = predict_tongues(model, truth[:, model.landmarks]).points
    return np.sqrt(((found - truth) ** 2).mean(axis=0)).mean()


def test_networks_beat_the_linear_map_which_beats_the_spline():
    best, paper, linear = (fit_tongue(TRAIN, AT, method=m) for m in ("best", "paper", "linear"))
    spline = spline_tongues(best, TEST[:, AT])
    assert max(error(best), error(paper)) < error(linear) < np.abs(spline - TEST).mean()
    assert np.allclose(spline[:, AT], TEST[:, AT])
    assert np.allclose(best.contours(TEST[:, AT])[:, AT], TEST[:, AT], atol=1e-4)
    assert best.validation.exact_mm == pytest.approx(error(best), rel=0.25)
    assert best.validation.coils_mm > 2 * best.validation.exact_mm


def test_the_search_beats_bunched_landmarks_and_keeps_within_reach():
    assert error(fit_tongue(TRAIN, 3)) < error(fit_tongue(TRAIN, (0, 2, 4))) / 2
    assert fit_tongue(TRAIN, 3, reach_mm=50).landmarks_mm.max() <= 50


def test_near_copies_do_not_flatter_the_validation():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 10)
    copies = TRAIN[groups] + rng.normal(0, 0.02, (300, 24, 2))
    order = rng.permutation(300)
    leaky = fit_tongue(copies[order], AT).validation
    for model in (fit_tongue(copies, AT), fit_tongue(copies[order], AT, groups=groups[order])):
        assert model.validation.exact_mm > 3 * leaky.exact_mm


def test_training_needs_no_whole_contour():
    partial = TRAIN.copy()
    partial[::2, :5] = partial[1::2, -6:] = np.nan
    assert error(fit_tongue(partial, AT)) < 1.5 * error(fit_tongue(TRAIN, AT, method="linear"))


def test_a_few_dense_tracings_are_enough():
    model = fit_tongue(synthetic_tongues(28, points=48), 4)
    assert error(model, synthetic_tongues(200, seed=1, points=48)) < 0.4


def test_points_may_be_three_dimensional():
    tilt = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0][:2]
    assert error(fit_tongue(TRAIN @ tilt, 3), TEST @ tilt) < 1.2 * error(fit_tongue(TRAIN, 3))


@pytest.mark.parametrize(
    ("contours", "options", "cause"),
    [
        (TRAIN[:4], {}, "at least 5"),
        (TRAIN[:0], {}, "at least 5"),
        (TRAIN[[0] * 20], {}, "identical"),
        (TRAIN * np.nan, {}, "visible"),
        (np.where(np.arange(24)[:, None] == 7, np.nan, TRAIN), {}, "point 7"),
        (TRAIN[:, :2], {}, "3 to 100 points"),
        (TRAIN, {"landmarks": 24}, "1 to 12"),
        (TRAIN, {"landmarks": (2, 24)}, "0 to 23"),
        (TRAIN, {"landmarks": (8, 2)}, "in order"),
        (TRAIN, {"reach_mm": 5}, "within 5 mm"),
        (TRAIN, {"groups": [1, 2]}, "2 groups"),
    ],
)
def test_what_cannot_be_fitted_is_refused(contours, options, cause):
    with pytest.raises(VocalTractError, match=cause):
        fit_tongue(contours, **options)


def test_a_model_checks_that_its_parts_fit():
    model = fit_tongue(TRAIN[:20], AT)
    for change in ({"landmarks": (2, 10)}, {"landmarks": (2, 10, 24)}, {"band": model.band[1:]}):
        with pytest.raises(ValueError, match=r"shape|must rise"):
            replace(model, **change)
    with pytest.raises(ValueError, match="not finite"):
        replace(model.mapping, weights=model.mapping.weights * np.nan)
