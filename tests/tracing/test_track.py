"""Tracking the synthetic speaker, whose true shapes are known exactly."""

import pickle
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import distances_to_curve, resample
from napari_vocaltract.tracing.confidence import confidence_of, error_of
from napari_vocaltract.tracing.track import Key, Tracker, suggest_frames
from napari_vocaltract.tracing.track.body import Body
from napari_vocaltract.tracing.track.keys import lay_out
from tests.tracing.samples import MRI_MM, ULTRASOUND_MM, errors_mm, static_study, ultrasound_film

SCAN_KEYS, FILM_KEYS = (2, 8, 14, 19, 25), (16, 56, 96, 132, 172)


def scan_keys():
    pictures, shapes = static_study()
    return [Key(pictures[scan], shapes[scan]) for scan in SCAN_KEYS]


def learn_scans(keys, **options):
    return Tracker.learn(keys, mm_per_pixel=MRI_MM, modality="mri", **options)


@cache
def tracked_study():
    return learn_scans(scan_keys()).track(static_study()[0])


def film_keys(frames=FILM_KEYS):
    pictures, shapes, _ = ultrasound_film()
    return [Key(pictures[frame], shapes[frame], frame) for frame in frames]


def learn_film(keys=None, **options):
    keys = film_keys() if keys is None else keys
    return Tracker.learn(keys, mm_per_pixel=ULTRASOUND_MM, modality="ultrasound", **options)


@cache
def tracked_film():
    pictures, _, times = ultrasound_film()
    return learn_film().track(pictures, times)


def film_errors(tracked):
    return errors_mm(tracked, ultrasound_film()[1], "tongue", ULTRASOUND_MM)


@pytest.mark.parametrize("name", STRUCTURES)
def test_every_structure_is_followed_through_head_movement(name):
    limit = 3.5 if STRUCTURES[name].contour == "tongue" else 1 if name == "LL" else 0.5
    assert errors_mm(tracked_study(), static_study()[1], name, MRI_MM).mean() < limit


@pytest.mark.parametrize("name", ["hard_palate", "upper_incisor", "lower_incisor"])
def test_bone_moves_but_stays_rigid(name):
    outlines = tracked_study().points[name]
    assert np.ptp([pdist(outline) for outline in outlines], axis=0).max() < 1e-6
    assert np.ptp(outlines, axis=0).max() > 2


@pytest.mark.parametrize("name", ["UL", "LL", "T1", "T2", "T3"])
def test_sliding_points_stay_on_their_curves(name):
    points = tracked_study().points
    for curve, point in zip(points[STRUCTURES[name].contour], points[name], strict=True):
        assert distances_to_curve(curve, point)[0] < 0.2


def test_the_ends_stay_on_the_same_flesh():
    true_ends = [shape["tongue"][[0, -1]] for shape in static_study()[1].values()]
    gaps = np.linalg.norm(tracked_study().points["tongue"][:, [0, -1]] - true_ends, axis=-1)
    assert gaps.mean() * MRI_MM < 2


@pytest.mark.parametrize("way", [1, -1])
def test_the_tongue_stops_at_the_palate(way):
    x = np.linspace(0, 60, 16)
    shape = {"hard_palate": np.c_[x, 0 * x][::way], "tongue": np.c_[x, 5 + 0 * x]}
    parts, shapes = lay_out([Key(np.zeros((9, 9)), shape)], 1, {})
    tongue, raised = parts[1].span, shapes.copy()
    raised[0, tongue, 1] -= 8 * np.sin(np.pi * x / 60)
    points, pressed = Body.learn(parts, shapes, solid=True).constrained(raised)
    assert points[0, tongue, 1] == pytest.approx(np.maximum(raised[0, tongue, 1], 0))
    assert (pressed == (raised[..., 1] < -1e-6)).all()


def test_keys_may_differ_in_structures_point_counts_and_direction():
    keys, (pictures, shapes) = scan_keys(), static_study()
    keys[0] = replace(keys[0], shape={"tongue": resample(keys[0].shape["tongue"], 70)[::-1]})
    keys[1] = replace(keys[1], shape={name: keys[1].shape[name] for name in ("velum", "LI")})
    tracked = learn_scans(keys).track(pictures)
    for name in "tongue", "velum", "LI", "hard_palate":
        assert errors_mm(tracked, shapes, name, MRI_MM).mean() < 0.6
    assert (tracked.points["tongue"][:, 0, 0] < tracked.points["tongue"][:, -1, 0]).all()


def test_a_film_is_followed():
    assert film_errors(tracked_film()).mean() < 0.2
    assert tracked_film().inferred["tongue"].mean() < 0.1


def test_one_key_gives_the_whole_range_of_movement():
    pictures, shapes, times = ultrasound_film()
    tracked = learn_film(film_keys([96]), others=pictures[::4]).track(pictures, times)
    true_heights = [resample(shape["tongue"], 99)[:, 1].min() for shape in shapes.values()]
    heights = tracked.points["tongue"][list(shapes), :, 1].min(axis=1)
    assert np.ptp(heights) == pytest.approx(np.ptp(true_heights), rel=0.1)
    assert film_errors(tracked).mean() < 0.3


def test_a_film_passes_through_its_keys():
    shapes = {frame: ultrasound_film()[1][frame] for frame in FILM_KEYS}
    assert errors_mm(tracked_film(), shapes, "tongue", ULTRASOUND_MM).max() < 0.05


def test_a_chunk_with_its_context_matches_the_whole_after_pickling():
    pictures, _, times = ultrasound_film()
    tracker = pickle.loads(pickle.dumps(learn_film()))
    context = tracker.context(60)
    seen = slice(58 - context, 94 + context)
    chunk = tracker.track(pictures[seen], times[seen], seen.start).points["tongue"]
    assert chunk[context:-context] == pytest.approx(
        tracked_film().points["tongue"][58:94], abs=0.01
    )


@pytest.mark.parametrize("noise", [0, 60])
def test_lost_contact_is_marked_and_does_not_spread(noise):
    pictures, _, times = ultrasound_film()
    pictures, rng = pictures[:45], np.random.default_rng(0)
    pictures[30:36] = rng.integers(0, noise + 1, (6, *pictures[0].shape), np.uint8)
    tracked = learn_film().track(pictures, times[:45])
    assert np.flatnonzero(tracked.inferred["tongue"].all(axis=1)).tolist() == [*range(30, 36)]
    assert tracked.error_mm["tongue"][30:36].min() > 10
    assert np.abs(tracked.points["tongue"][36] - tracked_film().points["tongue"][36]).mean() < 0.5


def test_a_shadow_is_bridged_marked_and_doubted():
    pictures, shapes, _ = ultrasound_film()
    shade = 1 - np.exp(-(((np.arange(320) - 160) / 22) ** 4))
    tracked = learn_film().track([pictures[40] * shade])
    from_middle = np.abs(tracked.points["tongue"][0, :, 0] - 160)
    shadow, clear, errors = from_middle < 10, from_middle > 35, tracked.error_mm["tongue"][0]
    assert tracked.inferred["tongue"][0, shadow].all()
    assert errors[shadow].min() > 2 * np.median(errors[clear])
    assert errors_mm(tracked, {0: shapes[40]}, "tongue", ULTRASOUND_MM) < 0.6


def test_pixel_size_gain_and_facing_do_not_matter():
    pictures, shapes, _ = ultrasound_film()
    frames = list(shapes)[::3]

    def changed(frame):
        return cv2.resize(pictures[frame][:, ::-1], None, fx=2, fy=2).astype(np.uint16) * 9 + 100

    moved = {f: {"tongue": shapes[f]["tongue"] * [-2, 2] + [638.5, 0.5]} for f in shapes}
    keys = [Key(changed(frame), moved[frame]) for frame in FILM_KEYS]
    tracker = Tracker.learn(keys, mm_per_pixel=ULTRASOUND_MM / 2, modality="ultrasound")
    tracked = tracker.track([changed(frame) for frame in frames])
    truth = dict(enumerate(moved[frame] for frame in frames))
    assert errors_mm(tracked, truth, "tongue", ULTRASOUND_MM / 2).mean() < 0.2


@pytest.mark.parametrize("modality", ["mri", "ultrasound"])
@pytest.mark.parametrize("seed", range(12))
def test_any_scribble_on_any_picture_gives_finite_results(modality, seed):
    rng = np.random.default_rng(seed)
    size, scale = rng.integers(2, 60, 2), rng.uniform(0.1, 3)
    pictures = list(rng.normal(size=(4, *size)) * (seed % 3) + (np.nan if seed == 3 else 0))
    names = rng.choice([*STRUCTURES, "own", "tongue", "hard_palate"], rng.integers(1, 5))
    keys = [
        Key(
            picture,
            {name: rng.uniform(-9, 70, (rng.integers(1, 5), 2)) * (seed != 4) for name in names},
            frame,
        )
        for frame, picture in enumerate(pictures[: 1 + seed % 2])
    ]
    tracker = Tracker.learn(keys, mm_per_pixel=scale, modality=modality, others=pictures)
    tracked = tracker.track(pictures, np.arange(4) / 50)
    for name in names:
        assert np.isfinite(tracked.points[name]).all()
        assert (tracked.error_mm[name] > 0).all()


def test_bad_input_is_refused():
    picture = ultrasound_film()[0][0]
    with pytest.raises(VocalTractError, match="at least one frame"):
        learn_film([])
    with pytest.raises(VocalTractError, match="without an x or a y"):
        learn_film([Key(picture, {"T1": np.array([[1, np.nan]])})])
    with pytest.raises(VocalTractError, match="check the scale"):
        Tracker.learn(film_keys(), mm_per_pixel=9, modality="ultrasound")
    with pytest.raises(VocalTractError, match="320 x 100 pixels"):
        learn_film().track([picture[:100]])


def test_suggestions_cover_each_kind_of_shape_and_skip_blank_frames():
    pictures, rng = ultrasound_film()[0], np.random.default_rng(0)
    kinds = [pictures[frame] + rng.normal(0, 5, (240, 320)) for frame in np.repeat([16, 56, 96], 6)]
    kinds += [np.zeros((240, 320))] * 6
    assert sorted(index // 6 for index in suggest_frames(kinds, 3)) == [0, 1, 2]
    assert sorted(index // 6 for index in suggest_frames(kinds, 2, traced=[7])) == [0, 2]
    assert sorted(suggest_frames(kinds[:3], 5, traced=[1])) == [0, 2]


def test_confidence_and_error_are_one_scale():
    errors = np.array([0, 1, 9, np.inf])
    assert confidence_of(errors) == pytest.approx([1, 0.5, 0.1, 0])
    assert error_of(confidence_of(errors)) == pytest.approx(errors)
