from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.io import recordings as r
from napari_vocaltract.io.recordings.sensors import Convention
from tests.io.recordings import writers as w

AXES = [(a, b) for a in get_args(Axis) for b in get_args(Axis) if a[1] != b[1]]
PLATE = {"BP1": (0, 0, 0), "BP2": (-32, 0, 18), "BP3": (-32, 0, -18)}


def sensors_of(tracks, unit=1):
    times = np.arange(w.length(tracks)) / 100
    return r.Sensors(Path("take"), "test", times, tracks, Convention(unit, (("+x", "+y"),)))


def numbered(tracks):
    return {f"Ch{n}": track for n, track in enumerate(tracks.values(), 1)}


def nodding(tracks, seed, degrees=5):
    """The head at some tilt and place, swaying about it."""
    rng = np.random.default_rng(seed)
    sway = np.sin(np.linspace(0, 7, w.length(tracks))[:, None] + rng.uniform(0, 6, 3))
    turns = Rotation.from_rotvec(rng.uniform(-12, 12, 3) + degrees * sway, degrees=True)
    shifts = rng.uniform(-90, 90, 3) + degrees * sway
    return {name: turns.apply(track) + shifts for name, track in tracks.items()}


@settings(max_examples=12)
@given(st.sampled_from(AXES), st.sampled_from([1, 10, 0.01, 1000]), st.permutations(range(9)))
def test_numbered_sensors_are_named_on_any_axes_in_any_order_and_unit(axes, unit, order):
    truth = w.speech() | w.still(w.SKULL)
    names = [list(truth)[place] for place in order]
    tracks = numbered({name: (w.on_axes(truth[name], *axes) + 40) / unit for name in names})
    setup = r.infer_setup(sensors_of(tracks, None))
    assert (setup.front, setup.up, setup.mm_per_unit) == (*axes, unit)
    found = [coil[:3] for coil in setup.coils.values()]
    assert found == [name if name in w.PLACES else "REF" for name in names]
    assert len(setup.doubts) == 3


def test_sensors_that_look_like_no_head_stay_unnamed():
    places = np.random.default_rng(0).uniform(-120, 120, (8, 3))
    setup = r.infer_setup(sensors_of(numbered(w.still(dict(enumerate(places))))))
    assert all(sensor == coil for sensor, coil in setup.coils.items())
    assert "do not show the axes" in setup.doubts[0]


def test_the_tongue_is_ordered_by_position_without_coils_off_the_midline():
    coils = w.speech()
    tracks = {"TB": coils["T3"], "TD": coils["T2"], "TT": coils["T1"], "UL": coils["UL"]}
    recording = r.arrange(
        sensors := sensors_of(tracks | {"TR": coils["T2"] + [3, -2, 16]}), r.infer_setup(sensors)
    )
    assert list(recording.coils) == ["T3", "T2", "T1", "UL", "TR_side"]
    assert recording.roles["TR_side"] == "off-midline"


def test_an_empty_tongue_coil_keeps_its_number():
    coils = w.speech()
    tracks = {"TT": coils["T1"], "TM": coils["T2"] * np.nan, "TD": coils["T3"]}
    assert list(r.infer_setup(sensors_of(tracks)).coils.values()) == ["T1", "T2", "T3"]


def test_what_is_given_is_kept_and_the_rest_inferred():
    sensors = sensors_of(numbered(w.speech()))
    setup = r.infer_setup(sensors, coils=["nose tip", "-", "jaw"], front="+x", up="+y")
    assert list(setup.coils.values()) == ["nose tip", "", "LI", "T1", "T2", "T3"]
    setup = r.infer_setup(sensors, coils={"ch6": "T1"}, front="-z", mm_per_unit=2)
    assert (setup.coils["Ch6"], setup.front, setup.mm_per_unit) == ("T1", "-z", 2)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"front": "+x", "up": "-x"}, "both lie along x"),
        ({"front": "ahead"}, "not an axis"),
        ({"up": "+z"}, "no z axis"),
        ({"mm_per_unit": 0}, "cannot be 0"),
        ({"coils": ["UL", "UL"]}, "both named UL"),
        ({"coils": list("abcdefg")}, "6 sensors, not 7"),
        ({"coils": {"T9": "UL"}}, "no sensor T9"),
        ({"coils": [""] * 6}, "no coil"),
    ],
)
def test_impossible_choices_are_refused(tmp_path, choices, cause):
    with pytest.raises(FileError, match=cause):
        r.read_recording(w.table(tmp_path / "take.csv", w.speech()), **choices)


def test_our_table_is_never_turned_or_reordered(tmp_path):
    coils = {name: track * [-10, -1, 1] for name, track in w.speech().items()}
    recording = r.read_recording(w.table(tmp_path / "take.csv", coils))
    for name, track in coils.items():
        np.testing.assert_allclose(recording.coils[name], track[:, :2], atol=1e-5)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"coils": 1, "front": "+x", "up": "+y"}'])
def test_a_damaged_setup_is_refused(text):
    with pytest.raises(VocalTractError, match="damaged"):
        r.Setup.from_json(text)


@settings(max_examples=8)
@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_head_correction_and_bite_plane_bring_every_file_into_one_frame(seed, bite_first, in_line):
    skull = w.still(w.SKULL | {"nose": (-12, 70, 0)})
    truth = w.speech() | skull
    first, second = (sensors_of(nodding(truth, seed + n)) for n in (1, 2))
    plate = {"OS": (0, 0, 0), "MS": (-30, 0, 0)} if in_line else PLATE
    bite = sensors_of(nodding(w.still(plate) | skull, seed, degrees=0.5))
    setup = r.infer_setup(first)
    if bite_first:
        setup = r.with_head_correction(r.with_bite_plane(setup, bite), first)
    else:
        setup = r.with_bite_plane(r.with_head_correction(setup, first), bite)
    for sensors in (first, second):
        recording = r.arrange(sensors, r.Setup.from_json(setup.to_json()))
        for name, track in truth.items():
            found = np.column_stack([recording.coils[name], recording.lateral[name]])
            np.testing.assert_allclose(found, track, atol=0.02)
    assert r.with_head_correction(r.with_bite_plane(setup, None), first, ()) == r.infer_setup(first)


def test_references_are_found_by_rigidity_and_may_drop_out():
    skull = dict(zip("abcd", [*w.SKULL.values(), (0, 6, 0)], strict=True))
    tracks = nodding(w.speech(gap=False) | w.still(skull) | {"e": w.speech()["T3"] + 9}, 0)
    tracks["a"][3:5] = tracks["b"][4] = np.nan
    sensors = sensors_of(tracks)
    setup = r.with_head_correction(r.infer_setup(sensors), sensors)
    assert setup.references == tuple("abcd")
    recording = r.arrange(sensors, setup)
    assert np.flatnonzero(np.isnan(recording.coils["T1"][:, 0])).tolist() == [4]
    assert np.nanstd(recording.coils["d"], axis=0).max() < 0.01
    assert recording.roles["d"] == "reference"


def test_a_flat_recording_is_corrected_by_two_references():
    truth = w.speech() | w.still({"UI": (0, 0, 0), "BN": (-6, 58, 0)})
    turns = Rotation.from_euler("z", np.linspace(-6, 6, 120)[:, None], degrees=True)
    sensors = sensors_of({name: turns.apply(track)[:, :2] for name, track in truth.items()})
    recording = r.arrange(sensors, r.with_head_correction(r.infer_setup(sensors), sensors))
    np.testing.assert_allclose(recording.coils["T3"], truth["T3"][:, :2], atol=0.1)


def test_corrections_that_cannot_work_are_refused():
    line = w.still({"a": (0, 0, 0), "b": (0, 30, 0), "c": (0, 60, 1)})
    sensors = sensors_of(w.speech() | line)
    setup = r.infer_setup(sensors)
    for references, cause in (("ab", "needs 3"), ("abc", "in a line"), ("abz", "no positions")):
        with pytest.raises(FileError, match=cause):
            r.with_head_correction(setup, sensors, list(references))
    for plate, cause in (
        (None, "name them"),
        (["a"], "two sensors"),
        (["a", "b"], "front to back"),
    ):
        with pytest.raises(FileError, match=cause):
            r.with_bite_plane(setup, sensors, plate)
    with pytest.raises(FileError, match="lacks the session's sensors a, b and c"):
        r.arrange(replace(sensors, positions=w.speech()), setup)
