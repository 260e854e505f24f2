import numpy as np
import pytest

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.noise import as_coils, noise_level
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.models.tongue.training import gaps_across
from tests.benchmarks.tongue import synthetic_tongues

AT = (2, 8, 14, 20)
TRUTH = synthetic_tongues(1000, seed=1)
EXACT, NOISY = TRUTH[:, AT], as_coils(TRUTH, AT, np.random.default_rng(0))
DROPPED = np.where(np.arange(4)[:, None] == 3, np.nan, EXACT)


@pytest.fixture(scope="module")
def model():
    return fit_tongue(synthetic_tongues(1000), AT)


@pytest.mark.parametrize("given", [EXACT, NOISY, DROPPED], ids=["exact", "noisy", "dropped"])
def test_the_band_holds_about_nine_in_ten(model, given):
    found = predict_tongues(model, given)
    assert 0.85 < (gaps_across(found.points, TRUTH) <= found.band_mm).mean() < 0.97
    assert found.unusual.mean() < 0.02


def test_noise_is_found_only_where_there_is_some(model):
    assert noise_level(model.prior, AT, EXACT) == noise_level(model.prior, AT, EXACT + 3) == 0
    assert noise_level(model.prior, AT, NOISY) == pytest.approx(1, abs=0.3)
    smoothed, bare = predict_tongues(model, NOISY).points, model.contours(NOISY)
    assert (smoothed - TRUTH).std() < 0.8 * (bare - TRUTH).std()
    assert np.allclose(predict_tongues(model, EXACT).points, model.contours(EXACT), atol=0.01)


def test_the_band_widens_with_less_to_go_on(model):
    rows = np.repeat(model.prior.mean[None, AT], 4, axis=0)
    rows[1, 3] = rows[2] = np.nan
    rows[3, 0] += 25
    found = predict_tongues(model, rows)
    usual, one_dropped, all_dropped, odd = found.band_mm
    assert usual[2] < usual[5]
    assert usual[23] < one_dropped[23] < all_dropped[23]
    assert odd[5] > 2 * usual[5]
    assert found.unusual.tolist() == [False, False, False, True]
    assert np.allclose(found.points[2], model.prior.mean, atol=0.2)
    assert np.flatnonzero(found.beyond_coils).tolist() == [0, 1, 21, 22, 23]


@pytest.mark.parametrize("given", [EXACT / 10, EXACT + 100, EXACT[:, ::-1], EXACT[:, :3]])
def test_landmarks_from_other_coordinates_are_refused(model, given):
    with pytest.raises(VocalTractError, match=r"use adapt|takes 4 landmarks"):
        predict_tongues(model, given)


@pytest.mark.parametrize("given", [0.8 * EXACT + 12, EXACT[:1] + 100, EXACT[:0], EXACT * np.nan])
def test_merely_odd_landmarks_still_give_tongues(model, given):
    found = predict_tongues(model, given)
    assert found.points.shape == (len(given), 24, 2)
    assert np.isfinite(found.points).all()
    assert np.isfinite(found.band_mm).all()
