"""Snapping on synthetic pictures of an arch, whose true outline is known exactly."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.special import erfc

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import (
    arc_lengths,
    distances_to_curve,
    mean_sum_of_distances,
)
from napari_vocaltract.tracing.confidence import error_of
from napari_vocaltract.tracing.snap import force_field, snap_curve

CENTRE, RADIUS, SIDE_MM = np.array([60.0, 70.0]), 35.0, 120
METHODS = ["guided", "classic"]


def arch(offsets=0.0, count=8):
    """Points in millimetres over the top of the circle, moved outwards by `offsets`."""
    angles = np.radians(np.linspace(200, 340, count))
    radii = np.broadcast_to(RADIUS + offsets, count)
    return CENTRE + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def stroke(offset):
    return arch(offset * np.r_[0.2, np.ones(6), 0.2])


def ring(inner, outer, scale=0.5):
    """A picture that is 1 between two distances outside the circle."""
    y, x = np.indices((round(SIDE_MM / scale),) * 2) * scale
    outside = np.hypot(x - CENTRE[0], y - CENTRE[1]) - RADIUS
    blur = max(0.7, 0.6 * scale)
    return (erfc((outside - outer) / blur) - erfc((outside - inner) / blur)) / 2


def mri(tissue, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.02, (2, *tissue.shape))
    return np.hypot(tissue + 0.08 + noise[0], noise[1])


def ultrasound(echo, seed=0):
    speckle = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=echo.shape), 1)
    return np.clip((0.2 + 0.7 * echo) * (1 + 0.5 * speckle), 0, 1)


TONGUE = mri(ring(-99, 0))
ECHO = ultrasound(ring(0, 3))
PICTURES = {"mri": TONGUE, "ultrasound": ECHO}


def snap(picture, rough_mm, modality="mri", scale=0.5, structure="tongue", **more):
    return snap_curve(
        picture,
        rough_mm / scale,
        mm_per_pixel=scale,
        modality=modality,
        structure=structure,
        **more,
    )


def misses(snapped, scale=0.5):
    """Each point's distance from the circle, in millimetres."""
    return np.abs(np.hypot(*(snapped.points * scale - CENTRE).T) - RADIUS)


@pytest.mark.parametrize("scale", [0.1, 0.5, 1.25, 3.0])
@pytest.mark.parametrize("method", METHODS)
def test_a_stroke_reaches_the_edge_at_any_pixel_size(scale, method):
    snapped = snap(mri(ring(-99, 0, scale)), stroke(4), scale=scale, method=method)
    assert np.median(misses(snapped, scale)) < max(0.4, 0.5 * scale)
    gaps = np.diff(arc_lengths(snapped.points)) * scale
    assert 1 < gaps.min() <= gaps.max() < 2


@pytest.mark.parametrize("modality", PICTURES)
@pytest.mark.parametrize("seed", range(5))
def test_direction_facing_and_grey_range_do_not_matter(modality, seed):
    rough = stroke(2) + np.random.default_rng(seed).normal(0, 1, (8, 2))
    picture = PICTURES[modality]
    points = snap(picture, rough, modality).points
    backwards = snap(picture, rough[::-1], modality).points[::-1]
    mirrored = snap(picture[:, ::-1], [SIDE_MM - 0.5, 0] + rough * [-1, 1], modality).points
    rescaled = snap((picture * 50_000 - 30_000).astype(np.int16), rough, modality).points
    assert np.hypot(*(points[[0, -1]] / 2 - rough[[0, -1]]).T).max() < 3
    assert backwards == pytest.approx(points, abs=0.05)
    assert mean_sum_of_distances([2 * SIDE_MM - 1, 0] + mirrored * [-1, 1], points) < 0.2
    assert mean_sum_of_distances(rescaled, points) < 0.05


def test_the_tongue_does_not_jump_to_a_nearer_and_brighter_palate():
    picture = mri(0.6 * ring(-99, 0) + ring(3, 20))
    assert misses(snap(picture, stroke(4))).mean() < 0.4
    assert np.median(misses(snap(picture, stroke(4), method="classic"))) > 2


def test_the_palate_does_not_jump_to_the_tongue():
    picture = mri(ring(-99, -3) + 0.6 * ring(0, 20))
    assert misses(snap(picture, stroke(-4), structure="hard_palate")).mean() < 0.4


@pytest.mark.parametrize("tissue", [(-99, 0), (0, 99)])
def test_a_users_own_structure_finds_its_tissue_on_either_side(tissue):
    assert misses(snap(mri(ring(*tissue)), stroke(3), structure="mine")).mean() < 0.4


def test_the_jaw_is_the_middle_of_a_dark_rim():
    assert misses(snap(mri(1 - ring(-1.2, 1.2)), stroke(3), structure="jaw")).mean() < 0.3


@pytest.mark.parametrize("offset", [-5, 5])
def test_ultrasound_takes_the_lower_edge_of_the_band(offset):
    assert misses(snap(ECHO, stroke(offset), "ultrasound")).mean() < 0.4


def test_a_shadow_is_bridged_and_doubted():
    echo = ring(0, 3)
    echo[:, 100:140] = 0
    snapped = snap(ultrasound(echo), stroke(3), "ultrasound")
    from_middle = np.abs(snapped.points[:, 0] - 120)
    assert misses(snapped).max() < 1
    shadow, clear = from_middle < 12, from_middle > 30
    assert snapped.inferred[shadow].all()
    assert not snapped.inferred[clear].any()
    errors = error_of(snapped.confidence)
    assert errors[shadow].min() > 1.5 * errors[clear].mean()


def with_bar(picture):
    picture[56:62, 60:180] = 1


def with_text(picture):
    letters = np.zeros(picture.shape, np.uint8)
    cv2.putText(letters, "ZELE EEZ 25", (80, 62), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255, 2)
    picture[letters > 127] = 1


def with_fan_border(picture):
    picture[ring(-99, -4) > 0.5] = 0


@pytest.mark.parametrize(("draw", "offset"), [(with_bar, 4), (with_text, 4), (with_fan_border, -3)])
def test_what_the_machine_draws_does_not_attract(draw, offset):
    picture = ultrasound(0.2 * ring(0, 3))
    draw(picture)
    assert misses(snap(picture, stroke(offset), "ultrasound")).max() < 1


def test_an_echo_on_pure_black_is_not_painted_out():
    assert misses(snap(ring(0, 3), stroke(3), "ultrasound")).mean() < 0.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(10))
def test_pins_stay_exactly_and_in_order(method, seed):
    rng = np.random.default_rng(seed)
    rough = (stroke(2) + rng.normal(0, 1, (8, 2))).repeat(rng.integers(1, 3, 8), axis=0)
    pinned = rng.random(len(rough)) < seed / 9
    snapped = snap(TONGUE, rough, pinned=pinned, method=method)
    assert np.array_equal(snapped.points[snapped.pinned], rough[pinned] / 0.5)
    assert arc_lengths(snapped.points)[-1] / 2 < 1.2 * arc_lengths(rough)[-1]
    assert ((snapped.confidence >= 0) & (snapped.confidence <= 1)).all()


def test_the_curve_bends_round_a_pin_and_returns_to_the_edge():
    rough = stroke(3)
    snapped = snap(TONGUE, rough, pinned=np.arange(8) == 3)
    far = np.hypot(*(snapped.points / 2 - rough[3]).T) > 10
    assert misses(snapped)[far].mean() < 0.4


@pytest.mark.parametrize("modality", PICTURES)
def test_snapping_again_neither_drifts_nor_shrinks(modality):
    first = points = snap(PICTURES[modality], stroke(3), modality).points
    for _ in range(10):
        points = snap(PICTURES[modality], points / 2, modality).points
    assert points == pytest.approx(first, abs=0.1)


def test_a_dense_curve_beside_the_edge_still_moves():
    assert misses(snap(TONGUE, arch(1.2, count=80))).mean() < 0.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("modality", PICTURES)
@pytest.mark.parametrize("level", [0, 7, np.nan])
def test_a_flat_picture_returns_the_stroke(method, modality, level):
    snapped = snap(np.full((240, 240), level), stroke(3), modality, method=method)
    assert distances_to_curve(stroke(3), snapped.points / 2).max() < 0.02
    assert snapped.inferred.all()
    assert error_of(snapped.confidence).mean() > 1


def test_a_stroke_may_leave_the_picture():
    snapped = snap(TONGUE[:, :130], stroke(3))
    assert misses(snapped)[snapped.points[:, 0] < 125].mean() < 0.4
    assert snapped.inferred[snapped.points[:, 0] > 135].all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("modality", PICTURES)
def test_any_scribble_on_any_picture_gives_a_finite_curve(method, modality):
    rng = np.random.default_rng(0)
    for trial in range(40):
        picture = rng.random(rng.integers(1, 60, 2)) ** 8
        rough = rng.normal(10, rng.choice([0, 0.5, 2, 20]), (rng.integers(2, 6), 2))
        if trial % 4 == 0:
            rough = np.vstack([rough, rough[::-1]])
        snapped = snap(picture, rough, modality, scale=rng.uniform(0.1, 3), method=method)
        assert len(snapped.points) == len(snapped.pinned) == len(snapped.confidence) >= 2
        assert np.isfinite(snapped.points).all()
        assert np.isfinite(snapped.confidence).all()


@pytest.mark.parametrize(
    ("rough", "scale", "cause"),
    [
        ([(1, 1)], 1, "at least 2 points"),
        ([(1, 1), (np.nan, 9)], 1, "an x and a y"),
        ([(1, 1), (9, 9)], 0, "scale"),
        ([(0, 0), (1e9, 0)], 1, "limit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(rough, scale, cause):
    with pytest.raises(VocalTractError, match=cause):
        snap_curve(TONGUE, np.array(rough), mm_per_pixel=scale, modality="mri")


@pytest.mark.parametrize("near", [None, stroke(3) / 0.5])
def test_the_arrows_point_at_the_edge(near):
    places, vectors = force_field(
        ring(-99, 0), mm_per_pixel=0.5, modality="mri", near=near, structure="tongue", spacing_mm=2
    )
    outwards = places / 2 - CENTRE
    outside = np.hypot(*outwards.T) - RADIUS
    beside = (np.abs(np.abs(outside) - 4) < 2) & (outwards[:, 1] < -20)
    assert beside.sum() > 50
    assert ((vectors * outwards).sum(axis=1) * outside < 0)[beside].all()
    assert 0.5 < np.hypot(*vectors.T).max() <= 1
    assert 0 <= places.min() <= places.max() <= 239
