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


def with_coil(recording, name, positions):
    return replace(recording, coils={**recording.coils, name: positions})


def test_mistracked_samples_are_ignored_and_counted(model, recording, placement):
    wild = recording.coils["T1"].copy()
    wild[[0, 50, 60]] += 15
    wild[200:208] -= 20
    wild[300] = 900
    clean = vt.animate(model, recording, placement)
    found = vt.animate(model, with_coil(recording, "T1", wild), placement)
    assert np.abs(model.points(found.weights) - model.points(clean.weights)).max() < 1.5
    assert any("ignored in 12 of" in remark for remark in found.remarks)
    assert not any("ignored" in remark for remark in clean.remarks)


def test_the_band_widens_where_a_coil_is_missing_and_holds_it(model, recording, placement):
    gappy = recording.coils["T3"].copy()
    gappy[100:400] = np.nan
    found = vt.animate(model, with_coil(recording, "T3", gappy), placement)
    point = sum(model.counts[: model.names.index("T3")])
    band = found.bands[found.kinds, point]
    gaps = model.points(found.weights)[:, point] - placement.apply(recording.coils["T3"])
    assert band[100:400].min() > band[:100].max()
    assert (np.abs(gaps[100:400]) < band[100:400, None]).mean() > 0.8
    assert not found.lost.any()


def test_samples_without_any_coil_are_lost(model, recording, placement):
    empty = np.arange(len(recording.times)) % 50 == 7
    coils = {name: np.where(empty[:, None], np.nan, xy) for name, xy in recording.coils.items()}
    assert np.array_equal(vt.animate(model, replace(recording, coils=coils), placement).lost, empty)


@pytest.mark.parametrize("rows", [slice(1), slice(2), slice(0, 450, 9)])
@pytest.mark.parametrize("names", [("T2",), ("UL", "T2"), ("UL", "LL", "LI", "T1", "T2", "T3")])
def test_short_recordings_and_few_coils_are_followed(model, recording, placement, rows, names):
    short = vt.Recording(recording.times[rows], {k: recording.coils[k][rows] for k in names})
    found = vt.animate(model, short, placement)
    points = np.vstack([model.shape(row)["T2"] for row in found.weights])
    assert np.abs(points - placement.apply(short.coils["T2"])).mean() < 1


def test_coils_that_move_unlike_the_model_do_not_tear_the_tract(model, recording, placement):
    rng = np.random.default_rng(0)
    waves = {
        k: 6 * np.sin(np.outer(recording.times, rng.uniform(5, 20, 2))) for k in recording.coils
    }
    coils = {name: xy + waves[name] for name, xy in recording.coils.items()}
    found = vt.animate(model, replace(recording, coils=coils), placement)
    assert np.abs(model.points(found.weights) - model.mean).max() < 30


def test_the_papers_filter_is_causal_unless_told_to_smooth(model, recording, placement):
    start = vt.Recording(recording.times[:200], {k: xy[:200] for k, xy in recording.coils.items()})

    def change(**options):
        whole, part = (
            vt.animate(model, each, placement, components=4, dynamics="identity", **options).weights
            for each in (recording, start)
        )
        return np.abs(whole[:200] - part).max()

    assert change() < 1e-9 < change(smooth=True)
