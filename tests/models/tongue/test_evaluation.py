import numpy as np

from napari_vocaltract.models.tongue.evaluation import compare_adaptation, compare_landmarks
from napari_vocaltract.models.tongue.fitting import fit_tongue
from tests.benchmarks.tongue import synthetic_tongues


def test_error_falls_with_more_landmarks():
    two, four = compare_landmarks(synthetic_tongues(80), (2, 4))
    for method in ("best", "paper", "linear", "spline"):
        assert four.errors[method].exact_mm < two.errors[method].exact_mm
        assert four.errors[method].exact_mm < four.errors[method].coils_mm
    gaps = ((four.predicted - four.truth) ** 2).sum(axis=(1, 2))
    assert (np.diff(gaps) > 0).all()


def test_error_falls_with_more_adaptation_contours():
    reference = fit_tongue(synthetic_tongues(100), 3)
    result = compare_adaptation(reference, synthetic_tongues(60, 1, arch=0.8), (2, 20, 500))
    assert result.sizes == (2, 20)
    assert result.mean_mm["default"][1] < result.mean_mm["default"][0] < result.mean_mm["none"][0]
    assert np.isnan(result.mean_mm["retraining"]).tolist() == [True, False]
