from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_vocaltract as vt
from napari_vocaltract.animation.contact import kept_apart, touching
from napari_vocaltract.animation.model_parts import rows_of, unobserved
from napari_vocaltract.geometry.curves import nearest_on_polyline

PAIRS = [
    ("tongue", "hard_palate"),
    ("tongue", "velum"),
    ("tongue", "pharynx_wall"),
    ("velum", "pharynx_wall"),
    ("lower_lip", "upper_lip"),
]


def straddles(line, other):
    step, offset = np.diff(line, axis=0)[:, None], other - line[:-1, None]
    sides = step[..., 0] * offset[..., 1] - step[..., 1] * offset[..., 0]
    return sides[:, :-1] * sides[:, 1:] < 0


def crossings(model, points):
    shape = model.by_structure(points)
    return [
        (a, b)
        for a, b in PAIRS
        if {a, b} <= set(shape)
        and (straddles(shape[a], shape[b]) & straddles(shape[b], shape[a]).T).any()
    ]


def wild(model, seed, count=20):
    return model.points(np.random.default_rng(seed).normal(0, 1.5, (count, 8)))


@given(seed=st.integers(0, 999), turn=st.floats(-np.pi, np.pi))
def test_nothing_crosses_whatever_is_traced_and_whichever_way(model, seed, turn):
    rng = np.random.default_rng(seed)
    kept = {n: r[:: rng.choice([-1, 1])] for n, r in rows_of(model).items() if rng.random() < 0.8}
    rows = np.concatenate(list(kept.values()))
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    other = replace(
        model,
        names=tuple(kept),
        counts=tuple(map(len, kept.values())),
        mean=model.mean[rows] @ rotation,
        components=model.components[:, rows] @ rotation,
    )
    assert not any(crossings(other, points) for points in kept_apart(other, wild(other, seed)))


def test_only_what_overlaps_moves_and_only_once(model):
    raw = wild(model, 0, 300)
    raw[:50, rows_of(model)["tongue"], 0] -= 8
    apart = kept_apart(model, raw)
    assert {pair for points in raw for pair in crossings(model, points)} == set(PAIRS)
    moved = model.by_structure(np.abs(apart - raw).max(axis=(0, 2)))
    soft = {"tongue", "velum", "upper_lip", "lower_lip", "T1", "T2", "T3", "UL", "LL"}
    assert {name for name, shifts in moved.items() if shifts.any()} == soft
    np.testing.assert_array_equal(kept_apart(model, apart), apart)
    np.testing.assert_allclose(kept_apart(model, raw[7:8])[0], apart[7], atol=1e-9)


def test_a_rising_tongue_flattens_smoothly_and_carries_its_coils(model):
    rows = rows_of(model)
    raw = np.repeat(model.mean[None], 281, axis=0)
    body = np.concatenate([rows[name] for name in ("tongue", "T1", "T2", "T3")])
    raw[:, body, 1] += np.linspace(0, 14, len(raw))[:, None]
    apart = kept_apart(model, raw)
    assert np.abs(np.diff(apart, axis=0)).max() < 0.5
    low, high = (model.by_structure(apart[at]) for at in (0, -1))
    assert not touching(low)["tongue"].any()
    assert touching(high)["tongue"].sum() > 10
    assert high["T2"][0, 1] < raw[-1, rows["T2"][0], 1] - 2
    assert nearest_on_polyline(high["tongue"], high["T2"])[0] == pytest.approx(high["T2"], abs=1.5)


def test_a_model_of_points_alone_is_left_alone():
    rng = np.random.default_rng(0)
    shapes = {frame: {n: rng.normal(size=(1, 2)) for n in ("UL", "LL")} for frame in range(5)}
    model = vt.fit_pca(shapes).model
    raw = model.points(rng.normal(size=(9, 2)))
    np.testing.assert_array_equal(kept_apart(model, raw), raw)


def test_what_nothing_observes_is_inferred(model):
    coils = ["UL", "LL", "LI", "T1", "T2", "T3"]
    assert unobserved(model, coils) == {"velum", "epiglottis", "neck"}
    curves = unobserved(model, ["tongue"]) - set(coils)
    assert curves == {
        *("velum", "epiglottis", "neck", "upper_lip", "lower_lip", "jaw", "chin", "lower_incisor")
    }
