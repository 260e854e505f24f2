from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_vocaltract as vt
from napari_vocaltract.io.labels import Token

TOKENS = [
    Token("words", 0.0, 0.5, "tea"),
    Token("phones", 0.0, 0.25, "t"),
    Token("phones", 0.25, 0.26, "h"),
    Token("phones", 0.26, 0.5, "i"),
    Token("phones", 7.0, 8.0, "t"),
]
TIMES = np.arange(10) / 10


def chosen(**options):
    frames, owners = vt.Selection(**options).frames(TOKENS, TIMES)
    return list(zip(frames.tolist(), owners.tolist(), strict=True))


def test_labels_midpoints_and_tiers_choose_frames():
    assert chosen(labels=("t",)) == [(0, 0), (1, 0), (2, 0)]
    assert chosen(labels=("t", "i"), midpoints=True) == [(1, 0), (4, 2)]
    assert chosen(labels=("h",)) == [(3, 1)]
    assert [frame for frame, _ in chosen(labels=("tea",))] == [0, 1, 2, 3, 4]
    assert chosen(labels=("T",)) == []
    with pytest.raises(vt.VocalTractError, match="different tiers"):
        chosen(labels=("t", "tea"))


@given(st.lists(st.floats(-1, 2), min_size=0, max_size=8, unique=True))
def test_no_restriction_keeps_every_frame(edges):
    edges.sort()
    tokens = [Token("a", start, stop, "x") for start, stop in pairwise(edges)]
    assert set(vt.Selection().frames(tokens, TIMES)[0]) == set(range(10))


def test_the_offset_moves_frames_against_their_labels(samples, tmp_path):
    with vt.Project.create(tmp_path / "p") as project:
        study = project.study()
        (film,) = study.scans.add([samples / "ultrasound/ask_tom.mp4"])
        study.tokens.set(film.id, [Token("phones", 1.005, 1.055, "a")])
        before = study.chosen_frames(film, vt.Selection(("a",)))
        study.set_offset(film, 0.5)
        assert study.chosen_frames(film, vt.Selection(("a",))) == [frame - 30 for frame in before]
