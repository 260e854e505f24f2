from dataclasses import replace

import numpy as np
import pytest

import napari_vocaltract as vt


@pytest.fixture(scope="module")
def recording(samples):
    return vt.read_recording(samples / "ema/ask_tom.csv")


@pytest.fixture(scope="module")
def placement(samples):
    return vt.Rigid(*np.loadtxt(samples / "truth/ema_placement.csv", delimiter=",", skiprows=1))


def error(animation, samples, name):
    truth = vt.read_contours(samples / "truth/ask_tom.csv").shapes
    gaps = [
        vt.mean_sum_of_distances(animation.shape(f)[name], truth[f][name]) for f in list(truth)[::4]
    ]
    return np.mean(gaps)


def test_coils_drive_the_whole_tongue(model, recording, placement, samples):
    assert error(vt.animate(model, recording, placement), samples, "tongue") < 0.7
    assert error(vt.animate(model, recording), samples, "tongue") < 1.2


def test_a_missing_coil_costs_only_that_coil(model, recording, placement):
    gappy = recording.coils["T2"].copy()
    gappy[100:400] = np.nan
    lacking = replace(recording, coils={**recording.coils, "T2": gappy})
    whole, part = (vt.animate(model, each, placement) for each in (recording, lacking))
    assert np.isfinite(part.weights).all()
    for sample in range(100, 400, 20):
        assert part.shape(sample)["LL"] == pytest.approx(whole.shape(sample)["LL"], abs=0.3)


def test_a_coil_far_from_its_point_does_not_tear_the_tract(model, recording, placement, samples):
    askew = replace(recording, coils={**recording.coils, "LI": recording.coils["LI"] + 15})
    assert error(vt.animate(model, askew, placement), samples, "tongue") < 2


def test_a_coil_drives_the_point_of_its_own_name_before_ours(model, samples, tmp_path):
    text = (samples / "ema/ask_tom.csv").read_text()
    (tmp_path / "tt.csv").write_text(
        text.replace("T1_", "TT_").replace("T2_", "TB_").replace("T3_", "TD_")
    )
    own = {"T1": "TT", "T2": "TB", "T3": "TD"}
    renamed = replace(model, names=tuple(own.get(name, name) for name in model.names))
    recording = vt.read_recording(tmp_path / "tt.csv")
    assert vt.animate(renamed, recording).weights == pytest.approx(
        vt.animate(model, recording).weights
    )


def test_the_papers_filter_has_four_components(model, recording):
    assert vt.animate(model, recording, components=4, dynamics="identity").weights.shape[1] == 4


def test_a_recording_that_cannot_fit_is_refused(model, recording):
    in_centimetres = {name: xy / 10 for name, xy in recording.coils.items()}
    with pytest.raises(vt.VocalTractError, match="millimetres"):
        vt.animate(model, replace(recording, coils=in_centimetres))
    mirrored = {name: xy * [-1, 1] for name, xy in recording.coils.items()}
    with pytest.raises(vt.VocalTractError, match="mirror image"):
        vt.animate(model, replace(recording, coils=mirrored))
    with pytest.raises(vt.VocalTractError, match=r"none of its coils \(nose\)"):
        vt.animate(model, replace(recording, coils={"nose": recording.coils["UL"]}))
