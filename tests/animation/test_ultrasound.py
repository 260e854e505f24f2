import numpy as np
import pytest

from napari_vocaltract.anatomy import tip_index
from napari_vocaltract.animation.ultrasound.following import Follower
from napari_vocaltract.animation.ultrasound.placing import Evidence, find_pose
from napari_vocaltract.animation.ultrasound.sighting import Sighting
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import distances_to_curve, resample
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.io.contour_table import Contours, read_contour_table
from napari_vocaltract.models.generic import roof_of
from napari_vocaltract.models.pca import fit_pca
from napari_vocaltract.project.modelling.ultrasound import (
    animate_contours,
    animated_numbers,
    contour_placement,
    generic_tract,
)


@pytest.fixture(scope="module")
def speech(samples):
    return list(read_contour_table(samples / "truth/ask_tom.csv").millimetres.values())


@pytest.fixture(scope="module")
def seen(speech):
    """Each tongue without its tip and its root."""
    whole = [resample(shape["tongue"], 60) for shape in speech]
    return [tongue[tip_index(tongue) + 3 : -10] for tongue in whole]


def contours_of(curves, **known):
    return Contours(millimetres={i: {"tongue": c} for i, c in enumerate(curves)}, **known)


def gap(animation, curves):
    shapes = map(animation.shape, range(len(curves)))
    pairs = zip(shapes, curves, strict=True)
    return np.mean([distances_to_curve(shape["tongue"], curve).mean() for shape, curve in pairs])


def test_the_seen_stretch_gives_the_whole_tongue_whichever_way_it_runs(model, speech, seen):
    forwards = animate_contours(model, contours_of(seen), Rigid(), rate=25)
    backwards = animate_contours(model, contours_of([c[::-1] for c in seen]), Rigid(), rate=25)
    assert gap(forwards, [shape["tongue"] for shape in speech]) < 0.6
    assert backwards.weights == pytest.approx(forwards.weights, abs=1e-6)
    assert not forwards.recording.coils


def test_following_frame_by_frame_equals_following_a_film(model, seen):
    times, sightings = np.arange(10) / 25, [Sighting.of(curve) for curve in seen[:10]]
    live = Follower(model, Rigid())
    steps = [live.follow(times[[i]], [sightings[i]]).weights[0] for i in range(10)]
    assert Follower(model, Rigid()).follow(times, sightings).weights == pytest.approx(
        np.array(steps)
    )


@pytest.mark.parametrize(
    ("mark", "sure", "unsure"), [("errors", 0.3, 8), ("confidence", 0.8, 0.1), ("inferred", 0, 1)]
)
def test_doubtful_points_pull_less(model, seen, mark, sure, unsure):
    curves = [curve.copy() for curve in seen[:12]]
    for curve in curves:
        curve[12:22, 1] += 4
    marks = {
        i: {"tongue": np.where(curve[:, 1] > seen[i][:, 1], unsure, sure)}
        for i, curve in enumerate(curves)
    }
    trusting, warned = (
        gap(animate_contours(model, contours_of(curves, **known), Rigid(), rate=25), seen[:12])
        for known in ({}, {mark: marks})
    )
    assert warned < 0.7 * trusting


def test_a_frame_without_a_tongue_is_lost_and_less_certain(model, seen):
    contours = Contours(
        millimetres={frame: {"tongue": seen[frame]} for frame in (3, 4, 9)},
        times={frame: frame / 25 for frame in range(3, 10)},
    )
    animation = animate_contours(model, contours, Rigid())
    assert animated_numbers(contours) == list(range(3, 10))
    assert animation.lost.tolist() == [False] * 2 + [True] * 4 + [False]
    widths = animation.bands[animation.kinds].mean(axis=1)
    assert widths[5] > 1.3 * max(widths[1], widths[6])


@pytest.mark.parametrize("tilt", [-60, -25, 10, 60])
@pytest.mark.parametrize(("with_palate", "within_mm"), [(True, 1), (False, 2)])
def test_the_probe_is_found_at_any_tilt(model, seen, tilt, with_palate, within_mm):
    probe = Rigid(tilt, 140, -75)
    palate = probe.apply(model.shape()["hard_palate"][2:])
    palate[5] = np.nan
    tongues = [Sighting.of(probe.apply(curve)) for curve in seen]
    evidence = Evidence.of(tongues, palate if with_palate else None)
    error = probe.then(find_pose(model, evidence).movement)
    assert np.hypot(*(error.apply(seen[0]) - seen[0]).T).mean() < within_mm


@pytest.mark.parametrize(
    ("factors", "word"), [((0.1, 0.1), "scale"), ((2.5, 2.5), "scale"), ((-1, 1), "facing")]
)
def test_a_wrong_scale_or_facing_is_named(model, seen, factors, word):
    contours = contours_of([curve * factors for curve in seen])
    with pytest.raises(VocalTractError, match=word):
        animate_contours(model, contours, rate=25)
    with pytest.raises(VocalTractError, match=word):
        generic_tract(contours, model.shape()["hard_palate"] * factors)


def test_what_is_missing_is_named(model, speech, seen):
    lips = fit_pca({i: {"lower_lip": shape["lower_lip"]} for i, shape in enumerate(speech)}).model
    for tract, contours, rate, words in [
        (model, contours_of(seen), None, "frame rate"),
        (model, Contours({0: {"tongue": seen[0]}}), 25, "in pixels"),
        (model, Contours(millimetres={0: {"jaw": seen[0]}}), 25, "no tongue is traced"),
        (lips, contours_of(seen), 25, "model has no tongue"),
    ]:
        with pytest.raises(VocalTractError, match=words):
            animate_contours(tract, contours, rate=rate)


def test_a_placement_that_is_far_out_is_remarked_on(model, seen):
    right, wrong = (
        animate_contours(model, contours_of(seen[:9]), Rigid(0, 0, y), rate=25) for y in (0, 60)
    )
    assert not right.notes()
    assert "placement" in wrong.notes()[0]
    assert np.abs(wrong.weights).max() <= 9


@pytest.mark.parametrize(("size", "with_palate"), [(0.78, True), (1.2, False)])
def test_a_generic_tract_takes_the_speakers_size_from_a_few_frames(model, seen, size, with_palate):
    probe = Rigid(25, -90, 30)
    curves = [probe.apply(size * curve) for curve in seen]
    palate = probe.apply(size * model.shape()["hard_palate"][2:])
    few, given = contours_of(curves[5::15]), palate if with_palate else None
    tract = generic_tract(few, given)
    placement = contour_placement(tract, few, given)
    animation = animate_contours(tract, contours_of(curves), placement, rate=25)
    heights = [np.ptp(each.shape()["pharynx_wall"][:, 1]) for each in (tract, model)]
    assert heights[0] / heights[1] == pytest.approx(size, rel=0.12)
    assert abs(probe.then(placement).degrees) < 7
    assert gap(animation, [placement.apply(curve) for curve in curves]) < 0.4
    roof_gap = distances_to_curve(roof_of(tract), placement.apply(palate)).mean()
    assert roof_gap < (0.5 if with_palate else 5)
    assert tract.generic
    assert "generic" in animation.notes()[0]
