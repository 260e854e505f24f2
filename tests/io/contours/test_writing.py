import numpy as np
import pytest
from numpy.testing import assert_allclose

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import format_for, read_contours, write_contours
from tests.io.contours import contour_files as files
from tests.io.contours.contour_files import TONGUE

NAMES = ["hard_palate", "hyoid", "T1", "c2", "my curve, 2", "ɑ/b_1"]


def random_shapes(random, tongues_only):
    frames = np.sort(random.choice(60, random.integers(1, 6), replace=False)).tolist()
    counts = {name: random.choice([1, 2, 7]) for name in NAMES if not tongues_only}
    tongue = random.choice([2, 11, 30])
    return {
        frame: {"tongue": random.uniform(2, 600, (tongue, 2))}
        | {n: random.uniform(-5, 600, (c, 2)) for n, c in counts.items() if random.random() < 0.6}
        for frame in frames
    }


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("format", ["table", "edgetrak", "aaa", "deeplabcut", "imagej"])
def test_reads_back_equal(tmp_path, format, seed):
    shapes = random_shapes(np.random.default_rng(seed), format == "edgetrak")
    unit = "millimetres" if format == "aaa" else "pixels"
    write_contours(tmp_path / "out", Contours(**{unit: shapes}), format)
    back = getattr(read_contours(tmp_path / "out"), unit)
    assert {f: set(s) for f, s in back.items()} == {f: set(s) for f, s in shapes.items()}
    for frame, shape in shapes.items():
        for name, points in shape.items():
            assert_allclose(back[frame][name], points, atol=1e-4)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_rows_keep_their_times_and_labels_and_stay_rows(tmp_path, name):
    contours = read_contours(files.aaa_bare(tmp_path / "in"))
    write_contours(tmp_path / name, contours)
    back = read_contours(tmp_path / name)
    assert (back.times, back.labels, back.numbered) == (contours.times, contours.labels, False)


def test_what_is_lost_is_noted(tmp_path):
    pixels = {0: {"tongue": TONGUE, "hyoid": TONGUE[:1]}, 2: {"tongue": TONGUE[:5]}}
    notes = " ".join(write_contours(tmp_path / "a.con", Contours(pixels, times={0: 1.0})))
    for words in ("other structures", "Resampled 1 tongue", "zeros for 1 frame", "the times"):
        assert words in notes


@pytest.mark.parametrize(
    ("name", "contours", "cause"),
    [
        ("a.tsv", Contours({0: {"tongue": TONGUE}}), "needs millimetres"),
        ("a.zip", Contours(millimetres={0: {"tongue": TONGUE}}), "needs pixels"),
        ("a.csv", Contours(fractions={0: {"tongue": TONGUE / 400}}), "their scan"),
        ("a.con", Contours({0: {"velum": TONGUE}}), "only tongues"),
        ("a.roi", Contours({0: {"tongue": TONGUE, "velum": TONGUE}}), "one ROI"),
        ("a.csv", Contours(), "no contours"),
    ],
)
def test_what_cannot_be_written_leaves_no_file(tmp_path, name, contours, cause):
    with pytest.raises(FileError, match=cause):
        write_contours(tmp_path / name, contours)
    assert not list(tmp_path.iterdir())


def test_a_single_roi(tmp_path):
    assert format_for("A.ROI") == "imagej"
    write_contours(tmp_path / "a.roi", Contours({4: {"velum": TONGUE}}))
    assert_allclose(read_contours(tmp_path / "a.roi").pixels[4]["velum"], TONGUE)
