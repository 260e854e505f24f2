from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.transform import Rotation

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.models.tongue.coils import checks, paper
from napari_vocaltract.models.tongue.coils.adapting import adapt_to_coils
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.models.tongue.transforms import Affine

MODEL = vt.reference_model()
AT, NAMES = [2, 7, 12], ["T1", "T2", "T3"]


def tongues(count=400, seed=0, own_shape=False):
    """Synthetic contours of one speaker, drawn from the bundled model."""
    rng, prior = np.random.default_rng(seed), MODEL.prior
    mean = prior.mean.ravel()
    if own_shape:
        mean = rng.multivariate_normal(mean, prior.between_speakers, method="eigh")
    flat = rng.multivariate_normal(mean, prior.covariance, count, method="eigh")
    return flat.reshape(count, -1, 2)


def predicted(coils, model=MODEL, **options):
    fit = adapt_to_coils(model, coils, NAMES, **options)
    return predict_tongues(fit.model, coils, noise=0)


def gaps(points, curves):
    return np.array([distances_to_curve(*pair) for pair in zip(curves, points, strict=True)])


@pytest.fixture(scope="module")
def network():
    return replace(MODEL, mapping=paper.network_for(MODEL.prior, MODEL.landmarks))


def test_the_papers_gradient_matches_finite_differences(network):
    cost = paper.coil_cost(network, tongues(30)[:, AT], penalty=3.0)
    maps = np.array([[[1.1, 0.1, 1.0], [-0.05, 0.9, -2.0]]])
    numeric = approx_fprime(maps.ravel(), lambda flat: cost(flat.reshape(maps.shape))[0], 1e-7)
    assert cost(maps)[1].ravel() == pytest.approx(numeric, rel=1e-3)


def test_the_papers_objective_undoes_a_known_transform(network):
    coils = tongues(1500, seed=1)[:, AT]
    known = Affine(np.array([[1.1, -0.12], [0.12, 1.1]]), np.array([4.0, -3.0]))
    plain, moved = (paper.affine_to_coils(network, each) for each in (coils, known(coils)))
    assert moved(coils) == pytest.approx(known(plain(coils)), abs=1)
    # The objective favours shrinking the coils, so even `plain` is not quite the identity.
    before, after = (np.abs(each - known(coils)).mean() for each in (coils, moved(coils)))
    assert after < before / 2


@pytest.mark.parametrize(("size", "degrees"), [(0.7, -50), (1.0, 15), (1.2, 70)])
def test_a_known_size_and_tilt_are_recovered(size, degrees):
    move = vt.Rigid(degrees, 300, -80)
    truth = move.apply(size * tongues())
    fit = adapt_to_coils(MODEL, truth[:, AT], NAMES)
    # Coils show size only roughly, so it is drawn towards the usual one.
    assert fit.placement.size == pytest.approx(size, abs=0.13)
    assert fit.placement.turn == pytest.approx(vt.Rigid(degrees).apply(np.eye(2)).T, abs=0.08)
    assert fit.distances_mm == pytest.approx(size * MODEL.prior.from_tip_mm[AT], abs=3)
    told = size * gaps(tongues(40), MODEL.contours(tongues(40)[:, AT])).mean()
    assert gaps(truth[:40], fit.model.contours(truth[:40, AT])).mean() < 1.3 * told


@pytest.mark.parametrize("method", ["best", "paper"])
def test_moving_the_coils_moves_the_tongues_alike(method):
    coils, move = tongues()[:, AT], vt.Rigid(35, -120, 60)
    here, there = (predicted(each, method=method).points for each in (coils, move.apply(coils)))
    assert np.abs(move.apply(here) - there).mean() < (0.02 if method == "best" else 1.5)


def test_measured_distances_place_the_coils():
    truth, at = tongues(), [5, 9, 13]
    distances = MODEL.prior.from_tip_mm[at]
    fit = adapt_to_coils(MODEL, truth[:, at], NAMES, distances_mm=distances)
    assert fit.model.landmarks_mm == pytest.approx(distances, abs=1.5)
    assert np.linalg.norm(fit.model.prior.mean[0] - truth[:, 0].mean(axis=0)) < 2
    assert not any("estimates" in note for note in fit.notes())


def test_the_band_widens_away_from_the_coils_and_holds_most_points():
    inside = []
    for seed in range(12):
        truth = tongues(100, seed, own_shape=True)
        found = predicted(truth[:, AT])
        inside.append(gaps(found.points[:15], truth[:15]) < found.band_mm[:15])
    assert 0.85 < np.mean(inside) < 0.97
    assert (np.diff(found.band_mm[0, 13:20]) > 0).all()


def test_points_in_three_dimensions():
    flat = tongues()
    sway = np.random.default_rng(0).normal(size=(len(flat), 1)) * np.linspace(1, 0, 24)
    solid = np.dstack([flat, sway])
    truth = solid @ Rotation.from_rotvec([0.1, 0.4, 0.3]).as_matrix().T + [5, 50, -20]
    found = predicted(truth[:, AT], fit_tongue(solid, AT, method="linear"))
    assert np.linalg.norm(found.points - truth, axis=2).mean() < 3.5


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda coils: coils / 10, "units"),
        (lambda coils: coils * 1000, "units"),
        (lambda coils: coils * [-1, 1], "mirrored"),
        (lambda coils: coils[:, ::-1], "wrong order"),
        (lambda coils: coils[:, [1, 0, 2]], "not in order"),
        (lambda coils: coils[:, [0, 1, 1]], "T2 and T3 coincide"),
        (lambda coils: 0 * coils, "coincide"),
        (lambda coils: 0 * coils + coils[0], "never moves"),
    ],
)
def test_implausible_coils_are_refused(spoil, reason):
    with pytest.raises(vt.VocalTractError, match=reason):
        predicted(spoil(tongues()[:, AT]))


@pytest.mark.parametrize(
    ("distances", "reason"),
    [([10, 30], "one distance"), ([50, 30, 10], "must rise"), ([1, 3, 5], "apart")],
)
def test_implausible_distances_are_refused(distances, reason):
    with pytest.raises(vt.VocalTractError, match=reason):
        predicted(tongues()[:, AT], distances_mm=distances)


def test_a_collapse_of_the_papers_objective_is_refused():
    # Coils that scatter far more than any tongue's are best explained by shrinking them.
    coils = MODEL.prior.mean[AT] + np.random.default_rng(0).normal(0, 14, (500, 3, 2))
    with pytest.raises(vt.VocalTractError, match="collapses"):
        predicted(coils, method="paper")


def test_a_mirroring_transform_is_refused():
    with pytest.raises(vt.VocalTractError, match="mirrors"):
        checks.check_transform(np.diag([1.0, -1.0]))
