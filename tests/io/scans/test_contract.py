"""What every reader must do, on a file of each format."""

import gc
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import nibabel
import numpy as np
import pytest
import tifffile
from pydicom import uid

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.fan import Fan, FanPainter
from napari_vocaltract.io.scans import find_scans, fingerprint, is_scan, open_scan
from tests.fuzz.mutations import mutated
from tests.io.scans import writers as w

PICTURES = w.film(14)
FILM = PICTURES[:, None]
VOLUMES = FILM.repeat(3, axis=1)
THIN, THICK = (w.affine_of(each.shape[1:], (5, 2, 2)) for each in (FILM, VOLUMES))


def tiff(path, **options):
    tifffile.imwrite(path, PICTURES, **options)
    return path


def nifti(path, **options):
    return w.write_nifti(path, np.moveaxis(VOLUMES, 0, -1), THICK, 0.05, **options)


def nifti_pair(path):
    single = nifti(path.with_name(".single.nii"))
    nibabel.save(nibabel.load(single), path)
    return path


def rle(data):
    data.compress(uid.RLELossless, generate_instance_uid=False)


# Each writes PICTURES as a scan named aa, and has the frame rate and the scale to expect.
FORMATS = {
    "nifti": (lambda at: nifti(at / "aa.nii"), 20, 2),
    "nifti gz": (lambda at: nifti(at / "aa.nii.gz"), 20, 2),
    "nifti 2": (lambda at: nifti(at / "aa", kind=nibabel.Nifti2Image), 20, 2),
    "nifti plain": (lambda at: w.write_nifti(at / "aa.nii", PICTURES.T, np.eye(4)), None, None),
    "dicom film": (lambda at: w.write_dicom(at / "aa", FILM, THIN)[0].parent, 20, 2),
    "dicom volumes": (lambda at: w.write_dicom(at / "aa", VOLUMES, THICK)[0].parent, 20, 2),
    "enhanced": (lambda at: w.write_enhanced(at / "aa.dcm", VOLUMES, THICK), 20, 2),
    "enhanced rle": (lambda at: w.write_enhanced(at / "aa.dcm", FILM, THIN, rle), 20, 2),
    "nifti pair": (lambda at: nifti_pair(at / "aa.hdr"), 20, 2),
    "cine jpeg": (lambda at: w.write_cine(at / "aa.dcm", PICTURES, "YBR_FULL_422"), 20, 2),
    "cine palette": (lambda at: w.write_cine(at / "aa.dcm", PICTURES, "PALETTE COLOR"), 20, 2),
    "cine rle": (lambda at: w.write_cine(at / "aa.dcm", PICTURES, alter=rle), 20, 2),
    "scan lines": (lambda at: w.write_scan_lines(at / "aa.ult", PICTURES), 20, 0.5),
    "mp4": (lambda at: w.write_video(at / "aa.mp4", PICTURES), 25, None),
    "mov": (
        lambda at: w.write_video(at / "aa.mov", PICTURES, "mjpeg", muxer={"movflags": "faststart"}),
        25,
        None,
    ),
    "mkv": (lambda at: w.write_video(at / "aa.mkv", PICTURES, "ffv1"), 25, None),
    "avi": (lambda at: w.write_video(at / "aa.avi", PICTURES, "rawvideo"), 25, None),
    "tiff": (lambda at: tiff(at / "aa.tif", compression="lzw"), None, None),
    "imagej": (
        lambda at: tiff(
            at / "aa.tif",
            imagej=True,
            resolution=(0.5, 0.5),
            metadata={"axes": "TYX", "unit": "mm", "finterval": 0.05},
        ),
        20,
        2,
    ),
    "png folder": (lambda at: w.write_pictures(at / "aa", PICTURES), None, None),
    "jpeg folder": (lambda at: w.write_pictures(at / "aa", PICTURES, ".jpg"), None, None),
    "tiff folder": (lambda at: w.write_pictures(at / "aa", PICTURES, ".tif"), None, None),
}


@pytest.fixture(params=FORMATS)
def kind(request):
    return request.param


@pytest.fixture
def path(kind, tmp_path):
    return FORMATS[kind][0](tmp_path)


def read_all(path):
    scan = open_scan(path)
    return np.stack([scan.frame(index) for index in range(scan.frames)])


def test_a_scan_holds_what_was_written(kind, path):
    _, fps, mm_per_pixel = FORMATS[kind]
    scan = open_scan(path)
    assert is_scan(path)
    assert find_scans([path.parent]) == [scan.path] == [path]
    painter = FanPainter(Fan(48, 64, 0.03, 20))
    expected = np.array([*map(painter.paint, PICTURES)]) if kind == "scan lines" else PICTURES
    assert (scan.name, scan.frames, *scan.shape) == ("aa", *expected.shape)
    assert (scan.notes, scan.prompt, scan.has_audio) == ((), None, False)
    assert {open_scan(file).path for file in scan.files if not scan.frame_names} <= {path}
    assert (scan.fps, scan.mm_per_pixel) == pytest.approx((fps, mm_per_pixel))
    assert scan.times == (pytest.approx(np.arange(14) / fps, abs=1e-6) if fps else None)
    assert np.abs(read_all(path) - expected.astype(float)).mean() < 3
    for index in (-1, 14):
        with pytest.raises(FileError, match="has no frame"):
            scan.frame(index)


def test_threads_reading_in_any_order_get_what_playing_does(path):
    order = np.random.default_rng(0).integers(14, size=60).tolist()
    with ThreadPoolExecutor(3) as pool:
        pictures = list(pool.map(open_scan(path).frame, order))
    np.testing.assert_array_equal(pictures, read_all(path)[order])


def test_a_scan_is_freed_as_soon_as_it_is_dropped(path):
    gc.disable()
    try:
        scan = open_scan(path)
        scan.frame(3)
        reference = weakref.ref(scan)
        del scan
        assert reference() is None
    finally:
        gc.enable()


def test_the_fingerprint_follows_content_and_not_place(path, tmp_path):
    scan = open_scan(path)
    copy = tmp_path / "elsewhere.txt"
    if path.is_dir():
        shutil.copytree(path, copy)
    elif len(scan.files) == 1:
        shutil.copy(path, copy)
    else:
        for file in scan.files:
            shutil.copy(file, copy.with_suffix(file.suffix))
        copy = copy.with_suffix(path.suffix)
    before = fingerprint(scan)
    assert fingerprint(open_scan(copy)) == before
    scan.files[-1].write_bytes(scan.files[-1].read_bytes()[::-1])
    assert fingerprint(scan) != before


@pytest.mark.parametrize("share", [0, 0.03, 0.3, 0.6, 0.75])
def test_a_cut_file_is_named_in_one_quiet_error(path, share, capfd, recwarn):
    file = w.cut(open_scan(path).files[-1], share)
    with pytest.raises(FileError) as error:
        read_all(path)
    assert error.value.path == file
    assert "\n" not in str(error.value)
    assert not capfd.readouterr().err
    assert not recwarn.list


def test_damage_gives_pictures_or_a_file_error(path, capfd, recwarn):
    file = open_scan(path).files[0]
    whole, random = file.read_bytes(), Random(0)
    for _ in range(4):
        file.write_bytes(mutated(whole, random))
        with suppress(FileError):
            assert np.isfinite(read_all(path)).all()
    assert not capfd.readouterr().err
    assert not recwarn.list


def test_libraries_load_only_for_their_own_format(tmp_path):
    program = (
        "import sys; from napari_vocaltract.io.scans import open_scan; open_scan(sys.argv[1]);"
        "print(*{'av', 'nibabel', 'pydicom', 'tifffile', 'PIL'} & set(sys.modules))"
    )
    video = w.write_video(tmp_path / "aa.mp4", PICTURES)
    assert subprocess.check_output([sys.executable, "-c", program, video]).split() == [b"av"]
