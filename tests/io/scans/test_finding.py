import av
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.scans import EXPORT_MARK, find_scans, is_scan, open_scan
from tests.io.scans import writers as w

VOXELS, AFFINE = w.stack(3)


def litter(folder):
    for name in ("notes.csv", "README", ".DS_Store", "._a1.nii.gz", "._frame1.png"):
        (folder / name).write_text("stray")


def test_a_folder_gives_its_scans_in_natural_order(tmp_path):
    w.write_nifti(tmp_path / "a10.nii.gz", VOXELS, AFFINE)
    w.write_nifti(tmp_path / "a2.nii", VOXELS, AFFINE)
    w.write_video(tmp_path / "B1.avi", w.film(3))
    w.write_dicom(tmp_path / "a3" / "series", VOXELS[None], AFFINE)
    w.write_pictures(tmp_path / "c", w.film(2))
    w.write_pictures(tmp_path, w.film(1))
    litter(tmp_path)
    found = find_scans([tmp_path, tmp_path / "a2.nii"])
    assert [open_scan(path).name for path in found] == ["a2", "series", "a10", "B1", "c"]
    assert open_scan(tmp_path / "a3").path == tmp_path / "a3" / "series"


def test_files_of_one_series_picked_together_are_one_scan(tmp_path):
    assert find_scans(w.write_dicom(tmp_path, VOXELS[None], AFFINE)) == [tmp_path]


def test_a_series_in_one_numbered_file_takes_its_folders_name(tmp_path):
    (tmp_path / "aa").mkdir()
    w.write_enhanced(tmp_path / "aa" / "0001.dcm", VOXELS[None], AFFINE)
    assert [open_scan(path).name for path in find_scans([tmp_path])] == ["aa"]


def test_a_folder_of_pictures_is_one_scan_whatever_lies_about(tmp_path):
    w.write_pictures(tmp_path, w.film(12))
    w.write_pictures(tmp_path / "masks", w.film(1))
    litter(tmp_path)
    assert open_scan(tmp_path).frame_names == tuple(f"frame{n}.png" for n in range(12))


def test_a_damaged_scan_in_a_folder_is_not_taken_for_a_stray(tmp_path):
    w.write_nifti(tmp_path / "aa.nii.gz", VOXELS, AFFINE)
    (tmp_path / "oo.nii.gz").touch()
    with pytest.raises(FileError, match=r"oo\.nii\.gz: is empty"):
        find_scans([tmp_path])


@pytest.mark.parametrize(
    ("name", "cause"), [("lost.nii", "does not exist"), ("notes.csv", "is not a"), ("", "holds no")]
)
def test_what_is_no_scan_is_refused(tmp_path, name, cause):
    litter(tmp_path)
    path = tmp_path / name
    assert not is_scan(path)
    for attempt in (lambda: open_scan(path), lambda: find_scans([path])):
        with pytest.raises(FileError, match=cause) as error:
            attempt()
        assert error.value.path == path


@pytest.mark.parametrize("path", ["nul\0byte", "long" * 2000])
def test_sniffing_an_impossible_path_does_not_raise(path):
    assert not is_scan(path)


@pytest.mark.parametrize(
    ("file", "name"), [("a.b.NII", "a.b"), ("take.2", "take.2"), ("ɑː.dat", "ɑː")]
)
def test_a_name_loses_only_its_suffixes(tmp_path, file, name):
    assert open_scan(w.write_nifti(tmp_path / file, VOXELS, AFFINE)).name == name


def export_into(folder):
    text = PngInfo()
    text.add_text("Software", EXPORT_MARK)
    Image.fromarray(w.film(1)[0]).save(folder / "a slice.png", pnginfo=text)
    with av.open(str(folder / "a film.mp4"), "w") as container:
        container.metadata["comment"] = EXPORT_MARK
        stream = container.add_stream("h264", 25, width=64, height=48)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(w.film(1)[0], "gray")))
        container.mux(stream.encode())


@pytest.mark.parametrize("kind", ["pictures", "dicom"])
def test_our_exports_do_not_change_the_scan_that_they_lie_in(tmp_path, kind):
    if kind == "dicom":
        w.write_dicom(tmp_path, VOXELS[None], AFFINE)
    else:
        w.write_pictures(tmp_path, w.film(3))
    before = open_scan(tmp_path).files
    export_into(tmp_path)
    assert find_scans([tmp_path]) == [tmp_path]
    assert open_scan(tmp_path).files == before
    assert open_scan(tmp_path / "a film.mp4").frames == 1
