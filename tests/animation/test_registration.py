from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_vocaltract as vt
from napari_vocaltract.animation.recording import Phone, Recording
from napari_vocaltract.animation.registration.phones import phone_scatter
from napari_vocaltract.animation.registration.residuals import (
    registration_residuals,
    residual_summary,
    residual_vectors,
)
from napari_vocaltract.io.model_file import model_from_bytes, model_to_bytes
from tests.animation.synthetic_session import misplacement, scans, session


@pytest.fixture(scope="module")
def labelled():
    shapes, labels = scans()
    return vt.fit_pca(shapes, labels={f: f"{label.upper()}1" for f, label in labels.items()}).model


def changed(recording, change):
    return replace(recording, coils={n: change(n, xy) for n, xy in recording.coils.items()})


@settings(max_examples=10)
@given(st.floats(-180, 180), st.floats(-500, 500), st.floats(-500, 500))
def test_the_truth_is_found_from_any_pose(labelled, degrees, x, y):
    start = vt.Rigid(degrees, x, y)
    found = vt.register(labelled, *(each.moved(start) for each in session()))
    assert max(misplacement(start.then(found))) < 0.5


def test_one_unlabelled_phrase_is_enough_even_for_a_model_without_examples(model):
    recording = replace(session()[0], phones=())
    assert max(misplacement(vt.register(model, recording))) < 0.5
    assert max(misplacement(vt.register(replace(model, examples=None), recording))) < 1


def test_a_long_rest_and_mistracking_do_not_move_the_placement(model):
    rng, speech = np.random.default_rng(0), replace(session()[0], phones=())

    def spoiled(name, xy):
        rest = xy[0] + [0, -5 * (name != "UL")] + rng.normal(0, 0.1, (5 * len(xy), 2))
        wild = rng.random((len(xy), 1)) < 0.05
        return np.vstack([xy + wild * rng.normal(60, 40, xy.shape), rest])

    coils = {name: spoiled(name, xy) for name, xy in speech.coils.items()}
    recording = Recording(np.arange(len(coils["UL"])) / 200, coils)
    assert max(misplacement(vt.register(model, recording))) < 0.7


def test_a_larger_speaker_is_centred_and_not_turned(labelled):
    centre = np.vstack([*session()[0].coils.values()]).mean(axis=0)
    larger = changed(session()[0], lambda _, xy: centre + 1.15 * (xy - centre))
    degrees, shift = misplacement(vt.register(labelled, larger))
    assert degrees < 3
    assert shift < 4


@pytest.mark.parametrize("part", [slice(None), slice(None, None, -1), slice(3, -3)])
def test_a_palate_trace_corrects_coils_that_all_sit_low(model, part):
    low = changed(session()[0], lambda _, xy: xy - [0, 2.5])
    traced = replace(low, palate=model.shape()["hard_palate"][part])
    alone, helped = (vt.register(model, each) for each in (low, traced))
    under = low.coils["T2"].mean(axis=0)
    assert np.linalg.norm(alone.apply(under) - under) > 2
    assert np.linalg.norm(helped.apply(under) - under) < 1
    assert misplacement(helped)[1] < misplacement(alone)[1]


def test_tongue_coils_are_kept_under_the_palate(model):
    is_palate = np.repeat(model.names, model.counts) == "hard_palate"
    lower = replace(model, mean=model.mean - np.outer(is_palate, [0, 8]))
    tip = session()[0].coils["T2"].mean(axis=0)
    free, pressed = (vt.register(each, session()[0]).apply(tip) for each in (model, lower))
    assert pressed[1] < free[1] - 0.5


def test_residuals_compare_each_phone_with_its_own_scan(labelled):
    shapes, labels = scans()
    frames = [frame for frame, label in labels.items() if label in ("iy", "k", "g", "ng", "uw")]
    coils = {n: np.vstack([shapes[f][n] for f in frames]) for n in session()[0].coils}
    coils["T3"] += [2, -1]
    phones = [Phone(n - 0.4, n + 0.4, labels[frame]) for n, frame in enumerate(frames)]
    recording = Recording(np.arange(5.0), coils, phones=phones)
    gaps = residual_vectors(labelled, recording)
    assert gaps["T3"] == pytest.approx([2, -1], abs=0.01)
    assert gaps["T2"] == pytest.approx([0, 0], abs=0.01)
    assert "T3 (+2.0, -1.0)" in residual_summary(labelled, recording)
    assert registration_residuals(labelled, replace(recording, phones=()))["T2"] > 2


def test_labels_that_match_no_scan_do_no_harm(labelled):
    recording = session()[0]
    foreign = [phone._replace(label=f"{phone.label}:") for phone in recording.phones]
    assert max(misplacement(vt.register(labelled, replace(recording, phones=foreign)))) < 0.5


@pytest.mark.parametrize("guided", [False, True])
def test_a_saved_model_keeps_each_phones_posture(guided):
    shapes, labels = scans()
    model = model_from_bytes(model_to_bytes(vt.fit_pca(shapes, guided=guided, labels=labels).model))
    for frame, label in labels.items():
        posture = model.shape(model.postures[model.labels.index(label)])
        assert posture["T2"] == pytest.approx(shapes[frame]["T2"], abs=0.01)


def test_a_scatter_has_the_middle_of_every_token_in_the_session():
    middles = [
        each.coils["T1"][each.sample_at((start + stop) / 2)]
        for each in session()
        for start, stop, label in each.phones
        if label == "ae"
    ]
    assert phone_scatter(session(), "AE1")["T1"] == pytest.approx(np.array(middles), abs=0.5)
    assert len(phone_scatter(session(), "ae", most=2)["T1"]) == 2
    assert phone_scatter(session(), "zh") == {}


def test_pooling_numbers_the_phones_that_have_samples_and_keeps_a_palate():
    phones = [Phone(0.05, 0.25, "a"), Phone(5, 6, "late")]
    one = Recording(np.arange(4) / 10, {"T1": np.zeros((4, 2))}, phones=phones)
    both = Recording.pooled([one, replace(one, palate=np.eye(2))]).thinned(4)
    assert both.phones == (Phone(1, 2, "a"), Phone(5, 6, "a"))
    assert both.palate == pytest.approx(np.eye(2))


def test_coils_under_their_files_names_keep_their_roles(model):
    theirs = {"T1": "TT", "T2": "TB", "T3": "TD"}
    renamed = replace(model, names=tuple(theirs.get(name, name) for name in model.names))
    high = changed(session()[0], lambda name, xy: np.add(xy, (0, 6 * (name in theirs))))
    high = replace(high, lateral={"T1": np.zeros(len(high.times))}, sensors=theirs)
    assert vt.register(renamed, high) == vt.register(model, high)
    assert list(high.named_for(renamed.labelled_points).lateral) == ["TT"]
