"""What every reader promises."""

from contextlib import suppress
from random import Random

import numpy as np
import pytest

from napari_vocaltract.errors import FileError
from napari_vocaltract.io import recordings as r
from napari_vocaltract.io.coil_table import write_recording
from napari_vocaltract.io.recordings.outlines import is_outline
from tests.fuzz.mutations import mutated
from tests.io.recordings import writers as w

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=w.FORMATS)
def kind(request):
    return w.FORMATS[request.param]


@pytest.fixture
def path(kind, tmp_path):
    return kind.write(tmp_path / "take.anything", w.speech())


@pytest.fixture
def rate(kind):
    return None if kind.timed else kind.rate


def test_coils_arrive_named_in_anatomical_millimetres(kind, path, rate):
    assert r.is_recording(path)
    assert not is_outline(path)
    recording = r.read_recording(path, rate)
    np.testing.assert_allclose(recording.times, np.arange(120) / kind.rate, atol=1e-6)
    others = np.arange(120) != w.GAP
    for name, truth in w.speech().items():
        np.testing.assert_allclose(recording.coils[name][others], truth[others, :2], atol=2e-3)
        if kind.solid:
            np.testing.assert_allclose(recording.lateral[name], truth[:, 2], atol=2e-3)
    assert np.isnan(recording.coils["T2"][w.GAP]).all()
    assert [recording.roles[name] for name in ("UL", "LI", "T3")] == ["lip", "jaw", "tongue"]


def test_a_stored_setup_serves_the_next_file(kind, path, rate, tmp_path):
    sensors = r.read_sensors(path, rate)
    setup = r.infer_setup(sensors)
    assert r.Setup.from_json(setup.to_json()) == setup
    assert "Jane" not in repr(sensors) + setup.to_json()
    later = kind.write(tmp_path / "later.anything", {n: c + 3 for n, c in w.speech(40).items()})
    assert setup.suits(r.read_sensors(later, rate))
    first = r.read_recording(later, rate, setup=setup).coils["T1"][0]
    np.testing.assert_allclose(first, w.speech()["T1"][0, :2] + 3, atol=2e-3)


def test_its_coil_table_reads_back_unchanged(path, rate, tmp_path):
    recording = r.read_recording(path, rate)
    write_recording(tmp_path / "out.csv", recording)
    again = r.read_recording(tmp_path / "out.csv")
    assert (again.roles, again.doubts) == (recording.roles, ())
    for series in ("coils", "lateral", "quality"):
        assert list(getattr(again, series)) == list(getattr(recording, series))
        for name, values in getattr(recording, series).items():
            np.testing.assert_allclose(getattr(again, series)[name], values, atol=1e-6)


def test_a_cut_file_is_recognised_and_refused(path, rate):
    path.write_bytes(path.read_bytes()[:-22])
    assert r.is_recording(path)
    with pytest.raises(FileError, match=r"take\.anything: is cut off"):
        r.read_recording(path, rate)


def test_a_damaged_file_gives_a_recording_or_one_message(kind, rate, tmp_path):
    path = kind.write(tmp_path / "take.anything", w.speech(12))
    whole, rng = path.read_bytes(), Random(1)
    for _ in range(15):
        path.write_bytes(mutated(whole, rng))
        r.is_recording(path)
        with suppress(FileError):
            recording = r.read_recording(path, rate)
            assert np.isfinite(recording.times).all()
            assert not any(np.isinf(xy).any() for xy in recording.coils.values())
