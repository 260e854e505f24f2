import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_vocaltract as vt
from napari_vocaltract.cli import main
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.models.probe import match_palates
from napari_vocaltract.project.modelling.probe import (
    correct_probe,
    palate_of,
    probe_movement,
    stored_correction,
)

X = np.linspace(100, 45, 56)
PALATE = np.column_stack([X, -25 - 12 / (1 + np.exp((88 - X) / 4)) - (X - 70) ** 2 / 200])
PLATE = np.array([[110.0, -45], [90, -47], [70, -49]])
MOVED = Rigid.about(np.array([70, -90]), 5, np.array([2, -3]))


def miss(found, moved):
    tongue = PALATE - [0, 15]
    return np.abs(found.apply(moved.apply(tongue)) - tongue).max()


@given(st.floats(-12, 12), st.floats(-8, 8), st.floats(-8, 8), st.integers(20, 35))
def test_a_movement_is_recovered_from_partial_palates_with_gaps(degrees, x, y, gap):
    moved, seen = Rigid.about(PALATE[28], degrees, np.array([x, y])), PALATE.copy()
    seen[gap : gap + 5] = np.nan
    assert miss(match_palates(moved.apply(seen[:46]), PALATE[5:]).movement, moved) < 0.2


def test_a_featureless_palate_is_known_to_slide():
    flat = np.column_stack([X, np.zeros(len(X))])
    assert match_palates(flat + np.array([0, 3]), flat).doubt_mm > 3


@pytest.fixture
def blocks(tmp_path, samples):
    """A study with two scans in one session and a third in another."""
    with vt.Project.create(tmp_path / "blocks.vocaltract") as project:
        study = project.study()
        for names in ("ab", "c"):
            film = samples / "ultrasound/ask_tom.mp4"
            scans = study.scans.add([shutil.copy(film, tmp_path / f"{name}.mp4") for name in names])
            study.scans.calibrate(*scans, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        yield study, *study.scans.all()


def draw(study, scan, name, curve):
    vt.trace(study, scan.site(3), name, scan.calibration().to_pixels(curve), snap=False)


def test_blocks_are_corrected_by_their_palates_as_one_undo_step(blocks, capsys):
    study, a, b, c = blocks
    draw(study, a, "hard_palate", PALATE[::3])
    draw(study, c, "hard_palate", MOVED.apply(PALATE[48:2:-3]))
    traced = study.tracings(c.site(3))
    assert probe_movement(study, c) is None
    assert main(["study", "probe", str(study.store.path)]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:4] == ["a", "(reference)", "2", "0.00"]
    assert miss(probe_movement(study, c), MOVED) < 0.2
    assert probe_movement(study, b) == Rigid()
    assert palate_of(study, b)[0][0] == pytest.approx(PALATE[0])
    assert study.tracings(c.site(3)) == traced
    correct_probe(study, reference=c)
    assert miss(probe_movement(study, a), MOVED.inverse()) < 0.2
    study.store.undo()
    assert stored_correction(study).reference == a.id


def test_a_movement_follows_changes_to_what_it_was_found_from(blocks):
    study, a, _, c = blocks
    draw(study, a, "hard_palate", PALATE[::3])
    draw(study, c, "hard_palate", MOVED.apply(PALATE[::3]))
    correct_probe(study)
    draw(study, a, "tongue", PALATE[::5] - [0, 15])
    assert stored_correction(study).up_to_date
    study.scans.calibrate(a, c, mm_per_pixel=0.9)
    assert not stored_correction(study).up_to_date
    assert probe_movement(study, c).x == pytest.approx(2 * MOVED.inverse().x, abs=0.3)
    study.store.undo()
    assert stored_correction(study).up_to_date
    study.set_tracings(a.site(3), {"hard_palate": None})
    assert probe_movement(study, c) is None


def test_a_palate_from_speech_is_left_out_with_a_note(blocks, samples):
    study, a, _, c = blocks
    draw(study, a, "hard_palate", PALATE[::3])
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    for frame in (20, 56, 96, 132):
        vt.trace(study, c.site(frame), "tongue", truth[frame]["tongue"], snap=False)
    vt.build_palate(study, c)
    assert "only a lower bound: c" in correct_probe(study).notes[0]
    assert probe_movement(study, c) is None
    assert palate_of(study, c)[1]
    with pytest.raises(vt.VocalTractError, match="reference block needs a palate"):
        correct_probe(study, reference=c)


def test_bite_planes_part_a_session_and_carry_the_palate(blocks):
    study, a, b, c = blocks
    name = study.add_structure("Bite plane")
    draw(study, a, "hard_palate", PALATE[::3])
    draw(study, a, name, PLATE)
    draw(study, b, name, MOVED.apply(PLATE[1::-1]))
    draw(study, c, name, MOVED.inverse().apply(PLATE))
    assert correct_probe(study, "bite-plane").notes == []
    for scan, moved in ((b, MOVED), (c, MOVED.inverse())):
        assert miss(probe_movement(study, scan), moved) < 1e-3
        assert palate_of(study, scan)[0][0] == pytest.approx(moved.apply(PALATE[0]), abs=1e-3)
