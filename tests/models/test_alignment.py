import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import normals

POINTS = ["nasion", "sella", "basion"]
TRACED = [
    ["hard_palate"],
    ["hard_palate", "pharynx_wall"],
    ["hard_palate", "pharynx_wall", "upper_incisor", *POINTS],
]


def head_movements(rng, count=28):
    centre = np.array([20.0, -40])
    moves = [
        vt.Rigid.about(centre, rng.uniform(-5, 5), rng.uniform(-5, 5, 2)) for _ in range(count)
    ]
    return [vt.Rigid(), *moves[1:]]


def retraced(shape, names, rng, noise):
    """Trace again, with jitter and with a slow wander across each curve."""
    traced = {"tongue": shape["tongue"]}
    for name in names:
        points = shape[name] + rng.normal(0, noise, shape[name].shape)
        if len(points) > 1:
            wander = np.polynomial.legendre.legval(
                np.linspace(-1, 1, len(points)), rng.normal(0, noise, 4)
            )
            points += normals(shape[name]) * wander[:, None]
        traced[name] = points
    return traced


def tongue_error(shapes, alignment, tongue):
    aligned = np.array([shape["tongue"] for shape in alignment.apply(shapes).values()])
    return np.sqrt(np.square(aligned - tongue).sum(axis=-1).mean())


@pytest.mark.parametrize("by", ["palate", "points", "palate-only"])
@pytest.mark.parametrize("count", [2, 28])
def test_a_known_head_movement_is_recovered(truth, by, count):
    head, moves = truth.shapes[0], head_movements(np.random.default_rng(0), count)
    shapes = {frame: move.move(head) for frame, move in enumerate(moves)}
    assert tongue_error(shapes, vt.align(shapes, by), head["tongue"]) < 1e-4


def test_the_sample_speakers_head_movements_are_recovered(truth, samples):
    rows = np.loadtxt(samples / "truth/head_movement.csv", str, delimiter=",", skiprows=1)
    found = vt.align(truth.shapes, reference=list(rows[:, 0]).index("ax")).movements
    for frame, row in enumerate(rows):
        left = vt.Rigid(*row[1:].astype(float)).then(found[frame])
        assert (left.degrees, left.x, left.y) == pytest.approx((0, 0, 0), abs=0.02)


@pytest.mark.parametrize("names", TRACED[1:])
@pytest.mark.parametrize("seed", range(5))
def test_a_still_head_with_noisy_tracings_is_left_still(truth, names, seed):
    rng = np.random.default_rng(seed)
    shapes = {frame: retraced(truth.shapes[0], names, rng, 0.5) for frame in range(28)}
    assert set(vt.align(shapes).movements.values()) == {vt.Rigid()}
    assert max(abs(m.degrees) for m in vt.align(shapes, "palate-only").movements.values()) > 2


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_palate_alone_adds_next_to_nothing(truth, seed):
    rng, tongue = np.random.default_rng(seed), truth.shapes[0]["tongue"]
    shapes = {frame: retraced(truth.shapes[0], TRACED[0], rng, 0.5) for frame in range(28)}
    plain = tongue_error(shapes, vt.align(shapes, "palate-only"), tongue)
    assert tongue_error(shapes, vt.align(shapes), tongue) < plain / 4


@pytest.mark.parametrize(("names", "share"), [(TRACED[1], 0.85), (TRACED[2], 0.7)])
def test_other_rigid_structures_beat_the_palate_alone(truth, names, share):
    rng, head = np.random.default_rng(1), truth.shapes[0]
    shapes = {
        frame: move.move(retraced(head, names, rng, 0.5 if frame else 0))
        for frame, move in enumerate(head_movements(rng))
    }
    plain = tongue_error(shapes, vt.align(shapes, "palate-only"), head["tongue"])
    assert tongue_error(shapes, vt.align(shapes), head["tongue"]) < share * plain


def test_one_moved_frame_among_still_ones_is_found(truth):
    rng = np.random.default_rng(2)
    shapes = {frame: retraced(truth.shapes[0], TRACED[2], rng, 0.4) for frame in range(20)}
    shapes[7] = vt.Rigid(4, 3, -2).move(shapes[7])
    movements = dict(vt.align(shapes).movements)
    assert movements.pop(7).degrees == pytest.approx(-4, abs=0.6)
    assert set(movements.values()) == {vt.Rigid()}


def test_a_misplaced_reference_point_loses_its_say(truth):
    rng, head = np.random.default_rng(3), truth.shapes[0]
    moves = head_movements(rng)
    shapes = {f: move.move(retraced(head, TRACED[2], rng, 0.3)) for f, move in enumerate(moves)}
    shapes[5]["nasion"] = shapes[5]["nasion"] + 20
    assert abs(moves[5].then(vt.align(shapes).movements[5]).degrees) < 1


def test_a_bending_neck_does_not_turn_the_head(truth):
    rng, head = np.random.default_rng(4), truth.shapes[0]
    shapes = {}
    for frame, move in enumerate(head_movements(rng)):
        shape = retraced(head, TRACED[2], rng, 0.2)
        bend = vt.Rigid.about(head["pharynx_wall"][0], rng.normal(0, 4), np.zeros(2))
        shapes[frame] = move.move(shape | {"pharynx_wall": bend.apply(shape["pharynx_wall"])})
    assert tongue_error(shapes, vt.align(shapes), head["tongue"]) < 0.7


def test_direction_and_unit_do_not_matter(truth):
    shapes = {frame: truth.shapes[frame] for frame in range(6)}
    other = {f: {n: 3 * xy[:: (-1) ** f] for n, xy in s.items()} for f, s in shapes.items()}
    turns = [[m.degrees for m in vt.align(each).movements.values()] for each in (shapes, other)]
    assert turns[0] == pytest.approx(turns[1], abs=1e-3)


def test_frames_that_cannot_be_aligned_are_named(truth):
    shapes = {0: truth.shapes[0], 1: truth.shapes[1], 9: {"tongue": truth.shapes[2]["tongue"]}}
    assert vt.align(shapes).unaligned == (9,)
    with pytest.raises(vt.VocalTractError, match="reference frame needs a hard palate"):
        vt.align(shapes, reference=9)


def test_residuals_include_a_fit_without_each_structure(truth):
    residuals = {
        r.structure: r for r in vt.alignment_residuals(truth.shapes, vt.align(truth.shapes))
    }
    wall = residuals["pharynx_wall"]
    assert wall.in_fit
    assert wall.before > 1
    assert wall.left_out < 0.05
    assert not residuals["tongue"].in_fit


@pytest.mark.parametrize("by", ["palate", "points"])
def test_reference_points_in_one_place_are_refused(by):
    shapes = {frame: dict.fromkeys(POINTS[:2], np.full((1, 2), frame / 3)) for frame in range(3)}
    with pytest.raises(vt.VocalTractError, match="one place"):
        vt.align(shapes, by)
