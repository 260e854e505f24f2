import zipfile
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.contours import is_contours, read_contours, recordings_in
from tests.fuzz.mutations import mutated
from tests.io.contours import contour_files as files
from tests.io.contours.contour_files import FAN, TONGUE

every_format = pytest.mark.parametrize("write", files.WRITERS, ids=lambda write: write.__name__)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "no suffix"


@every_format
def test_is_recognised_by_content_and_keeps_nothing_personal(write, path):
    assert is_contours(write(path))
    everything = repr(read_contours(path))
    assert "tongue" in everything
    assert "Doe" not in everything
    assert "/2016" not in everything


@every_format
def test_a_file_cut_within_a_row_is_recognised_and_refused(write, path):
    data = write(path).read_bytes()
    path.write_bytes(data[:-16])
    assert is_contours(path)
    with pytest.raises(FileError, match="cut off"):
        read_contours(path)


@every_format
@pytest.mark.filterwarnings("error")
def test_a_mutated_file_gives_finite_points_or_a_file_error(write, path, capfd):
    whole, random = write(path).read_bytes(), Random(0)
    for _ in range(100):
        path.write_bytes(mutated(whole, random))
        is_contours(path)
        try:
            shapes = read_contours(path).traced
        except FileError:
            continue
        assert all(np.isfinite(p).all() for shape in shapes.values() for p in shape.values())
    assert capfd.readouterr().err == ""


def test_aaa_without_a_header(path):
    contours = read_contours(files.aaa_bare(path))
    assert_allclose(contours.millimetres[0]["tongue"], FAN)
    assert_allclose(contours.millimetres[1]["tongue"], FAN[2:])
    assert contours.times == {0: 1.25, 1: 1.5, 2: 0.5}
    assert contours.labels == {0: "closure", 2: "burst"}
    assert recordings_in(path) == ['1: say "pa', '2: say "pa']
    assert read_contours(path, "2").times == {2: 0.5}
    with pytest.raises(FileError, match="no recording 3, only 1: say"):
        read_contours(path, "3")


def test_a_client_after_the_date_is_not_taken_for_the_prompt(path):
    files.text(path, [[files.DATE, files.CLIENT, "pa", 0.5, *FAN.ravel()]])
    assert "Doe" not in repr(read_contours(path))


def test_aaa_palate(tmp_path):
    path = files.text(tmp_path / "s1-palate.tsv", [["s1", 0.0, files.DATE, *FAN.ravel()]])
    assert list(read_contours(path).millimetres[0]) == ["hard_palate"]


def test_aaa_with_several_splines(path):
    shape = read_contours(files.aaa_headed(path)).millimetres[0]
    assert list(shape) == ["tongue", "hyoid", "mandible", "hard_palate"]
    assert_allclose(shape["tongue"], TONGUE)
    assert_allclose(shape["mandible"], [[3, 4]])


def test_aaa_polar(path):
    contours = read_contours(files.aaa_polar(path))
    assert contours.about_apex
    assert contours.times == {0: 0.5, 2: 0.6}
    assert_allclose(contours.millimetres[2]["tongue"], FAN, atol=1e-4)
    assert_allclose(contours.confidence[0]["tongue"][-2:], [0.2, 1])


def test_aaa_blocks_with_no_header_or_no_count(path):
    files.text(path, [[files.CLIENT, files.DATE, 42, *files.RADII, *files.ANGLES, *[50] * 42]])
    assert_allclose(read_contours(path).millimetres[0]["tongue"], FAN, atol=1e-4)
    header = ["Prompt", 'X,Y values of spline "Tongue"', 'Confidence values of spline "Tongue"']
    files.text(path, [header, ["pa", *TONGUE.ravel(), *[50] * 11]])
    assert_allclose(read_contours(path).millimetres[0]["tongue"], TONGUE)


def test_edgetrak(path):
    assert_allclose(read_contours(files.edgetrak(path)).pixels[1]["tongue"], TONGUE + 1)


@pytest.mark.parametrize("compressed", [False, True])
def test_getcontours_mat(path, compressed):
    contours = read_contours(files.getcontours_mat(path, compressed))
    assert (contours.times, contours.labels) == ({2: 0.1, 7: 0.25}, {7: "burst"})
    for frame in (2, 7):
        assert_allclose(contours.pixels[frame]["tongue"], TONGUE)


def test_getcontours_export(path):
    contours = read_contours(files.getcontours_tsv(path))
    assert_allclose(contours.pixels[7]["tongue"], TONGUE)
    assert_allclose(contours.millimetres[7]["tongue"], TONGUE * [0.5, -0.5])


@pytest.mark.parametrize("separator", ",;")
def test_deeplabcut_labels(path, separator):
    contours = read_contours(files.dlc_labels(path, separator))
    assert contours.pictures == {25: "img025.png", 58: "img058.png"}
    assert [list(shape) for shape in contours.pixels.values()] == [["tongue", "hyoid"], ["tongue"]]
    assert_allclose(contours.pixels[25]["tongue"], TONGUE)


def test_deeplabcut_predictions(path):
    contours = read_contours(files.dlc_predictions(path))
    assert_allclose(contours.pixels[4]["tongue"], TONGUE)
    assert_allclose(contours.confidence[5]["tongue"], np.linspace(0, 1, 11))


def test_ultratrace(path):
    files.ultratrace(path, ["one", "two"])
    with pytest.raises(FileError, match="choose one of one and two"):
        read_contours(path)
    contours = read_contours(path, "two")
    assert not contours.shapes
    assert_allclose(contours.fractions[6]["tongue"] * [400, 200], TONGUE)


def test_imagej(path):
    contours = read_contours(files.imagej(path))
    assert set(contours.pixels[0]) == {"tongue", "upper_lip", "c1"}
    assert contours.pictures == {0: "S16_F0952"}
    assert_allclose(contours.pixels[0]["tongue"], TONGUE)


def test_a_zip_that_claims_too_much_is_refused(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("tongue.roi", b"Iout")
        archive.infolist()[0].file_size = 2**30
    with pytest.raises(FileError, match="limit"):
        read_contours(path)


def test_a_palate_outline(tmp_path):
    path = files.text(tmp_path / "s1_pal.dat", [(-x, 10 - (x - 25) ** 2 / 60) for x in range(50)])
    assert is_contours(path)
    assert list(read_contours(path).millimetres[0]) == ["hard_palate"]


@pytest.mark.parametrize(
    "rows",
    [
        [[n / 500, 1, *np.linspace(10, 900, 20)] for n in range(5)],
        [[12.5, -3.1, 40.2, 80.0, 12.0, 2.5, 0] * 12] * 5,
        [[12.5, 3.1, 40.2, 80.0, 12.0, 2.5, 0] * 16] * 5,
        [[n * 6866, *[1000000] * 16] for n in range(5)],
        [["time", "T1_x", "T1_y"], [0, 1, 2]],
        [[0.0, 0.3, "sil"], [0.3, 0.4, "a"]],
        [[1e30, 2, 3, 4]] * 2,
        [[" "]],
        [],
    ],
)
def test_other_files_are_not_contours(path, rows):
    assert not is_contours(files.text(path, rows))
    assert not is_contours(path.parent)
