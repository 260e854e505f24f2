import shutil

import imagecodecs
import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans import find_scans, open_scan
from tests.io.scans import writers as w

VOXELS, AFFINE = w.stack()


def write(folder, **options):
    return w.write_dicom(folder, VOXELS[None], AFFINE, **options)


def test_dicom_and_nifti_of_an_oblique_axial_volume_agree(tmp_path):
    shape, axial = (31, 61, 41), np.array([[0, 0, 1], [0, -1, 0], [-1, 0, 0]])
    affine = w.affine_of(shape, (7, 3.3, 4.1), axial @ w.turn(4, 3, 12).T)
    voxels = w.head(shape, affine, w.turn(-6, 5), noise=15)
    dicom = open_scan(w.write_dicom(tmp_path / "aa", voxels[None], affine)[0])
    nifti = open_scan(w.write_nifti(tmp_path / "aa.nii", voxels, affine))
    assert dicom.mm_per_pixel == nifti.mm_per_pixel == 3.3
    np.testing.assert_allclose(dicom.frame(0), nifti.frame(0), atol=1)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.ImplicitVRLittleEndian, None),
        (uid.DeflatedExplicitVRLittleEndian, None),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (
            uid.JPEGLosslessSV1,
            lambda p: imagecodecs.jpeg8_encode(p, lossless=True, bitspersample=16),
        ),
        (uid.JPEG2000Lossless, lambda p: imagecodecs.jpeg2k_encode(p, codecformat="j2k")),
    ],
)
def test_every_lossless_encoding_gives_the_same_picture(tmp_path, syntax, encode):
    def alter(data):
        if encode:
            data.PixelData = encapsulate([bytes(encode(data.pixel_array))])
            data["PixelData"].VR = "OB"
        data.file_meta.TransferSyntaxUID = syntax

    files = write(tmp_path, alter=alter)
    np.testing.assert_array_equal(open_scan(tmp_path).frame(0), VOXELS[2])
    w.cut(files[0], 0.9)
    with pytest.raises(FileError, match=r"cut.short"):
        open_scan(tmp_path)


def test_old_files_without_a_preamble_are_read(tmp_path):
    for file in write(tmp_path):
        data = dcmread(file)
        data.preamble = None
        del data.file_meta
        data.save_as(file, implicit_vr=True)
    np.testing.assert_array_equal(open_scan(tmp_path).frame(0), VOXELS[2])


def test_stored_values_are_rescaled(tmp_path):
    write(tmp_path, alter=lambda data: data.update({"RescaleSlope": 2, "RescaleIntercept": -5}))
    np.testing.assert_array_equal(open_scan(tmp_path).frame(0), 2.0 * VOXELS[2] - 5)


def test_without_geometry_there_is_no_scale(tmp_path):
    write(tmp_path, alter=lambda data: data.pop("ImageOrientationPatient"))
    scan = open_scan(tmp_path)
    assert (scan.frames, scan.mm_per_pixel, scan.facing, scan.fps) == (5, None, None, None)


def test_series_in_one_folder_are_told_apart(tmp_path):
    first = write(tmp_path, prefix="a")
    second = w.write_dicom(tmp_path, 2 * VOXELS[None], AFFINE, series=2, prefix="b")
    write(tmp_path, prefix="c", alter=lambda data: data.update({"EchoNumbers": 2}))
    assert [path.name for path in find_scans([tmp_path])] == ["a0", "b0", "c0"]
    assert find_scans(first + second[2:]) == [tmp_path / "a0", tmp_path / "b0"]
    with pytest.raises(FileError, match="holds 3 scans"):
        open_scan(tmp_path)
    w.cut(first[0], 0.9)
    scan = open_scan(second[3])
    assert (scan.path, scan.name, set(scan.files)) == (tmp_path / "b0", "b0", set(second))
    np.testing.assert_array_equal(scan.frame(0), 2 * VOXELS[2])


def test_copies_and_reports_do_not_join_a_series(tmp_path):
    files = write(tmp_path)
    shutil.copy(files[1], tmp_path / "copy")
    report = dcmread(files[0])
    del report.PixelData
    report.SOPClassUID = uid.BasicTextSRStorage
    report.save_as(tmp_path / "report.dcm", enforce_file_format=True)
    assert len(open_scan(tmp_path).files) == 5
    with pytest.raises(FileError, match="without pictures"):
        open_scan(tmp_path / "report.dcm")


@pytest.mark.parametrize(
    ("frames", "slices", "lost", "cause"),
    [
        (1, 5, [2], "slice missing"),
        (1, 3, [1], "slice missing"),
        (6, 1, [3], "frame is missing after number 3"),
        (3, 3, [8], "from 2 to 3 frames"),
        (4, 2, [2, 3], "frame is missing"),
    ],
)
def test_a_series_with_a_gap_is_refused(tmp_path, frames, slices, lost, cause):
    files = w.write_dicom(tmp_path, np.stack([VOXELS[:slices]] * frames), AFFINE)
    for number in lost:
        files[number].unlink()
    with pytest.raises(FileError, match=cause):
        open_scan(tmp_path)


def test_a_file_cut_anywhere_spoils_its_series_and_betrays_no_patient(tmp_path):
    file = w.write_dicom(tmp_path, VOXELS[None, :2], AFFINE)[-1]
    whole = file.read_bytes()
    for length in range(0, 900, 5):
        file.write_bytes(whole[:length])
        with pytest.raises(FileError) as error:
            open_scan(tmp_path)
        assert error.value.path == file
        assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ({"Rows": 60_000}, "over the limit"),
        ({"NumberOfFrames": 1_000_000}, "cut short"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "M", "MOSAIC"]}, "mosaic"),
        ({"PixelSpacing": [0, 0]}, "impossible"),
        ({"ImageOrientationPatient": [0] * 6}, "impossible"),
    ],
)
def test_an_unusable_header_is_refused(tmp_path, claim, cause):
    write(tmp_path, alter=lambda data: data.update(claim))
    with pytest.raises(FileError, match=cause):
        open_scan(tmp_path)
