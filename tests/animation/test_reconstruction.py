from dataclasses import replace

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.animation.reconstruction import (
    coil_envelope,
    fit_coils,
    palate_from_trace,
    reconstruct,
)
from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.models.tongue.prediction import predict_tongues

MODEL = vt.reference_model()
PALATE_X = np.linspace(-2, -62, 31)
PALATE = np.column_stack([PALATE_X, 14 - ((PALATE_X + 42) / 11) ** 2])
PLACES = {"T1": (-12, -3), "T2": (-25, 3), "T3": (-38, 6), "T4": (-50, 5), "T5": (-60, -1)}


def roof_at(x):
    return np.interp(x, *PALATE[::-1].T, np.inf, np.inf)


def speech(names=("T1", "T2", "T4"), seed=0, count=600, rate=1):
    """Synthetic coils that rise and fall together, and stop at the palate."""
    rng = np.random.default_rng(seed)
    body, seesaw = rng.normal(0, 2.5, (count, 2)), rng.normal(0, 0.12, count)
    coils = {}
    for name in names:
        x, y = (PLACES[name] + body + rng.normal(0, 0.4, (count, 2))).T
        coils[name] = np.column_stack([x, np.minimum(y + seesaw * (x + 32), roof_at(x))])
    return vt.Recording(np.arange(count) / rate, coils | {"UL": np.tile([10.0, 5], (count, 1))})


def coil_gaps(found):
    coils = np.stack([found.recording.coils[name] for name in found.fit.coils], axis=1)
    return np.linalg.norm(found.tongues.points[:, found.fit.model.landmarks] - coils, axis=2)


@pytest.mark.parametrize("names", [("T1", "T3"), ("T4", "T1", "T3"), tuple(PLACES)])
def test_the_tongue_passes_through_any_two_to_five_coils(names):
    found = reconstruct(MODEL, speech(names))
    assert found.fit.coils == tuple(sorted(names))
    assert coil_gaps(found).max() < 0.01
    assert 70 < found.fit.model.prior.from_tip_mm[-1] < 130
    assert any("Two coils" in note for note in found.notes()) == (len(names) == 2)


def test_an_unseen_shape_is_followed_and_flagged():
    recording = speech()
    recording.coils["T1"][5] += [-6, 18]
    found = reconstruct(MODEL, recording)
    assert coil_gaps(found)[5].max() < 0.01
    assert found.tongues.unusual[5]
    assert found.tongues.unusual.mean() < 0.03


def test_dropped_coils_and_empty_rows_get_tongues_with_wider_bands():
    recording = speech()
    truth = recording.coils["T2"][:100].copy()
    recording.coils["T2"][:100, 1] = np.nan
    for positions in recording.coils.values():
        positions[100] = np.nan
    found = reconstruct(MODEL, recording)
    tongues, at = found.tongues, found.fit.model.landmarks[1]
    assert np.isfinite(tongues.points).all()
    assert np.linalg.norm(tongues.points[:100, at] - truth, axis=1).mean() < 1.2
    assert tongues.band_mm[100, at] > tongues.band_mm[:100, at].mean()
    assert tongues.band_mm[:100, at].mean() > tongues.band_mm[101:, at].mean()
    assert any("100 of 600" in note for note in found.notes())


@pytest.mark.parametrize(("rate", "bridged"), [(200, True), (1, False)])
def test_only_brief_dropouts_are_bridged(rate, bridged):
    recording = speech(rate=rate)
    for positions in recording.coils.values():
        positions[7] = np.nan
    points = reconstruct(MODEL, recording).tongues.points
    assert np.allclose(points[7], (points[6] + points[8]) / 2) == bridged


def test_a_session_is_pooled_and_its_model_can_be_saved(tmp_path):
    first, second = speech(("T1", "T2")), speech(("T2", "T4"), seed=1)
    fit = fit_coils(MODEL, [first, second])
    assert fit.coils == ("T1", "T2", "T4")
    vt.save_model(tmp_path / "own.model", fit.model)
    whole = speech(seed=2)
    coils = np.stack([whole.coils[name] for name in fit.coils], axis=1)
    again = predict_tongues(vt.load_model(tmp_path / "own.model"), coils, noise=0)
    assert again.points == pytest.approx(reconstruct(MODEL, whole, fit).tongues.points, abs=0.01)
    assert np.isfinite(reconstruct(MODEL, first, fit).tongues.points).all()


def test_mistracked_samples_hardly_change_the_fit():
    clean, spoilt = speech(), speech()
    spoilt.coils["T2"][::50] += 400
    means = [fit_coils(MODEL, [each]).model.prior.mean for each in (clean, spoilt)]
    assert means[0] == pytest.approx(means[1], abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_the_palate_is_never_crossed(seed):
    palate = PALATE[:: (-1) ** seed]
    found = reconstruct(MODEL, speech(seed=seed, count=300), palate=palate)
    dense = np.array([densify(tongue, 25) for tongue in found.tongues.points])
    assert (dense[..., 1] <= roof_at(dense[..., 0])).all()
    assert 0 < found.tongues.held.any(axis=1).mean() < 0.6
    assert coil_gaps(found).mean() < 0.2


@pytest.mark.parametrize("shift", [(0, -25), (0, 60), (300, 0)])
def test_a_palate_in_other_coordinates_is_refused(shift):
    with pytest.raises(vt.VocalTractError, match="coordinates"):
        reconstruct(MODEL, speech(), palate=PALATE + shift)


def test_the_envelope_finds_the_palate_despite_mistracked_samples():
    recording = speech(tuple(PLACES), count=3000)
    recording.coils["T3"][::100, 1] += 40
    envelope = coil_envelope([recording])
    assert (np.diff(envelope[:, 0]) < 0).all()
    within = envelope[envelope[:, 0] > PALATE_X[-1]]
    shortfall = roof_at(within[:, 0]) - within[:, 1]
    assert shortfall.min() > -0.5
    assert shortfall.mean() < 1.5
    found = reconstruct(MODEL, recording, palate=envelope, estimated_palate=True)
    assert any("palate is estimated" in note for note in found.notes())


def test_a_trace_gives_the_palate_of_the_swept_coil():
    still = speech()
    x = -32 + 29 * np.sin(np.linspace(0, 12, 600))
    slips = 6 * (np.arange(600) % 9 == 0)
    swept = np.column_stack([x, roof_at(x) - slips])
    palate = palate_from_trace(replace(still, coils={**still.coils, "probe": swept}))
    assert np.ptp(palate[:, 0]) > 50
    assert palate[:, 1] == pytest.approx(roof_at(palate[:, 0]), abs=0.8)
    with pytest.raises(vt.VocalTractError, match="swept"):
        palate_from_trace(still)


def test_one_tongue_coil_is_refused():
    with pytest.raises(vt.VocalTractError, match="only T1"):
        reconstruct(MODEL, speech(("T1",)))


def test_the_bundled_model_gives_its_credit_and_holds_no_contour():
    assert "Coretta" in MODEL.description
    assert "CC BY 4.0" in MODEL.description
    assert not len(MODEL.mapping.centres)
