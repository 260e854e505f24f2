import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.io.output import atomic_output


def test_a_failed_write_leaves_the_earlier_output(tmp_path):
    def fail():
        with atomic_output(tmp_path / "out.csv") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(vt.FileError, match=r"out.csv: No space left"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_model_comes_back_whole(tmp_path, model):
    vt.save_model(tmp_path / "m", model)
    np.testing.assert_equal(vt.load_model(tmp_path / "m").shape([1, -2]), model.shape([1, -2]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"vocaltract_model_version": 99}, "newer"),
        ({"mean": np.zeros((3, 2))}, "damaged"),
        ({"names": np.array([print], object)}, "damaged"),
    ],
)
def test_a_doctored_model_is_refused(tmp_path, model, change, cause):
    vt.save_model(tmp_path / "m.npz", model)
    with np.load(tmp_path / "m.npz") as arrays:
        changed = dict(arrays) | change
    np.savez(tmp_path / "m.npz", **changed)
    with pytest.raises(vt.FileError, match=cause):
        vt.load_model(tmp_path / "m.npz")
