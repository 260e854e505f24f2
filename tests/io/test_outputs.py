import av
import numpy as np
import pytest
from PIL import Image

import napari_vocaltract as vt
from napari_vocaltract.io.output import atomic_output


@pytest.fixture(scope="module")
def animation(model, samples):
    whole = vt.read_recording(samples / "ema/ask_tom.csv")
    return vt.animate(
        model, vt.Recording(whole.times[:121], {n: c[:121] for n, c in whole.coils.items()})
    )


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


def test_films_last_as_long_as_the_recording_and_move(tmp_path, animation):
    vt.write_film(tmp_path / "a.mp4", animation)
    with av.open(tmp_path / "a.mp4") as film:
        frames = list(film.decode(video=0))
    assert frames[-1].time == pytest.approx(0.6, abs=0.021)
    first, last = (frames[at].to_ndarray(format="gray")[100:].astype(int) for at in (0, -1))
    assert (np.abs(first - last) > 60).sum() > 500
    vt.write_film(tmp_path / "a.gif", animation)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(frames)


def test_an_animation_table_holds_every_sample(tmp_path, animation):
    vt.write_animation(tmp_path / "a.csv", animation)
    table = vt.read_contours(tmp_path / "a.csv")
    assert list(table.times.values()) == pytest.approx(animation.times)
    assert table.millimetres[77]["tongue"] == pytest.approx(animation.shape(77)["tongue"], abs=1e-4)
