from dataclasses import replace

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.animation.registration.coil_points import propose_coil_points
from napari_vocaltract.geometry.curves import at_fractions, distances_to_curve, normals, resample
from tests.animation.synthetic_session import misplacement, scans, session

SHAPES, LABELS = scans()
COILS = tuple(session()[0].coils)
BARE = {f: {n: xy for n, xy in shape.items() if n not in COILS} for f, shape in SHAPES.items()}


def errors(proposal):
    """Return each coil's mean distance from its true points."""
    gaps = [[proposal.points[f][n][0] - SHAPES[f][n][0] for n in COILS] for f in SHAPES]
    return np.linalg.norm(gaps, axis=2).mean(axis=0)


@pytest.mark.parametrize(
    ("start", "labels"),
    [(vt.Rigid(10, -80, 30), LABELS), (vt.Rigid(-160, 300, 5), LABELS), (vt.Rigid(75, 0, 0), {})],
)
def test_placement_and_points_are_within_a_millimetre_and_a_degree(start, labels):
    proposal = propose_coil_points(BARE, labels, [each.moved(start) for each in session()])
    assert max(misplacement(start.then(proposal.placement))) < 1
    assert errors(proposal).max() < 1
    assert any("No scan's phone" in note for note in proposal.notes()) == (not labels)
    for frame, points in proposal.points.items():
        for name, curve in (("UL", "upper_lip"), ("LL", "lower_lip"), ("T2", "tongue")):
            assert distances_to_curve(BARE[frame][curve], points[name]) < 0.1


def test_curves_may_be_traced_from_either_end():
    backwards = {f: {n: xy[::-1] for n, xy in shape.items()} for f, shape in BARE.items()}
    assert errors(propose_coil_points(backwards, LABELS, session())).max() < 1


def test_raised_coils_on_the_tongues_back_and_the_velum_are_found():
    places = {"T1": ("tongue", 55, -2), "T4": ("tongue", 130, -2), "V": ("velum", 40, 2)}
    coils, points = {}, {}
    for name, (structure, index, height) in places.items():
        curves = [resample(shape[structure], 200) for shape in BARE.values()]
        points[name] = np.array([curve[index] for curve in curves])
        coils[name] = points[name] + [height * normals(curve)[index] for curve in curves]
    recording = vt.Recording(np.arange(float(len(BARE))), coils)
    proposal = propose_coil_points(BARE, {}, [recording], placement=vt.Rigid())
    assert proposal.placement == vt.Rigid()
    assert proposal.heights_mm == pytest.approx(dict.fromkeys(places, 2), abs=0.4)
    for name, truth in points.items():
        found = np.vstack([each[name] for each in proposal.points.values()])
        assert np.hypot(*(found - truth).T).mean() < 1


def test_dragged_points_stay_and_draw_the_others_after_them():
    fixed = {f: {"T3": at_fractions(BARE[f]["tongue"], np.array([0.66]))} for f in range(6)}
    free, led = (propose_coil_points(BARE, LABELS, session(), fixed=each) for each in (None, fixed))
    assert all(np.array_equal(led.points[f]["T3"], fixed[f]["T3"]) for f in fixed)
    wanted = {f: at_fractions(BARE[f]["tongue"], np.array([0.66])) for f in range(6, 28)}
    before, after = (
        np.mean([np.linalg.norm(each.points[f]["T3"] - xy) for f, xy in wanted.items()])
        for each in (free, led)
    )
    assert after < before - 2


def test_what_is_not_traced_gets_no_point():
    shapes = {f: {n: xy for n, xy in s.items() if n != "upper_lip"} for f, s in BARE.items()}
    del shapes[3]["tongue"]
    proposal = propose_coil_points(shapes, LABELS, session())
    assert set(proposal.points[3]) == {"LL", "LI"}
    assert set(proposal.points[4]) == set(COILS) - {"UL"}
    assert "no traced curve to lie on: UL." in " ".join(proposal.notes())


def test_a_single_scan_gets_points():
    proposal = propose_coil_points({4: BARE[4]}, LABELS, session())
    assert max(np.linalg.norm(proposal.points[4][n] - SHAPES[4][n]) for n in COILS) < 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda coils: {n: xy / 10 for n, xy in coils.items()}, "millimetres"),
        (lambda coils: {n: xy * [-1, 1] for n, xy in coils.items()}, "mirror image"),
        (lambda coils: {"nose": coils["UL"]}, r"none of the coils \(nose\)"),
        (lambda coils: {"T1": coils["T1"]}, "two coils"),
    ],
)
def test_a_recording_that_cannot_fit_is_refused(change, cause):
    recording = replace(session()[0], coils=change(session()[0].coils))
    with pytest.raises(vt.VocalTractError, match=cause):
        propose_coil_points(BARE, LABELS, [recording])
