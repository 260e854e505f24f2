from dataclasses import replace
from itertools import permutations

import nibabel
import numpy as np
import pytest

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.volumes.slicing import Grid, centre_of
from napari_vocaltract.geometry.volumes.symmetry import midsagittal_plane
from napari_vocaltract.io.scans import open_scan
from tests.io.scans import writers as w

SHAPE = (41, 55, 51)
AFFINE = w.affine_of(SHAPE, 4)


def opened(tmp_path, voxels, affine):
    return open_scan(w.write_nifti(tmp_path / "aa.nii", voxels, affine))


def test_every_storage_order_gives_the_same_picture(tmp_path):
    image = nibabel.Nifti1Image(w.head(SHAPE, AFFINE, w.turn(7, -5), 6, noise=20), AFFINE)
    expected = opened(tmp_path, image.get_fdata(), AFFINE).frame(0)
    random = np.random.default_rng(0)
    for order in permutations(range(3)):
        stored = image.as_reoriented(np.column_stack([order, random.choice([-1, 1], 3)]))
        picture = opened(tmp_path, stored.get_fdata(), stored.affine).frame(0)
        np.testing.assert_allclose(picture, expected, atol=0.5)


@pytest.mark.parametrize(
    ("shape", "voxel_mm", "rotation"),
    [
        ((41, 37, 101), (4, 6, 2), w.turn()),
        (SHAPE, 4, w.turn(pitch=25)),
        (SHAPE, 4, w.turn(30, 15, -20)),
        ((1, 55, 51), 4, w.turn(pitch=100)),
    ],
)
def test_oblique_and_unequal_voxels_give_the_upright_head(tmp_path, shape, voxel_mm, rotation):
    affine = w.affine_of(shape, voxel_mm, w.SAGITTAL @ rotation.T)
    scan = opened(tmp_path, w.head(shape, affine), affine)
    upright = (1, *scan.shape)
    expected = w.head(upright, w.affine_of(upright, scan.mm_per_pixel))[0]
    assert (scan.facing, scan.modality) == ("left", "mri")
    assert np.corrcoef(scan.frame(0).ravel(), expected.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("seed", range(6))
def test_the_plane_follows_a_tilted_head_under_noise_and_uneven_brightness(seed):
    random = np.random.default_rng(seed)
    rotation, shift = w.turn(*random.uniform(-15, 15, 3)), random.uniform(-15, 15)
    gain = np.linspace(0.85, 1.15, SHAPE[0])[:, None, None]
    voxels = w.head(SHAPE, AFFINE, rotation, shift, noise=40, seed=seed) * gain
    plane = midsagittal_plane(voxels, Grid(AFFINE, SHAPE))
    assert np.degrees(np.arccos(plane.normal @ rotation[:, 0])) < 1
    assert abs((centre_of(plane) - [shift, 0, 0]) @ rotation[:, 0]) < 1
    assert plane.shape == SHAPE[1:]


@pytest.mark.parametrize(
    ("slices", "offset"), [(1, 0), (3, 0), (5, 0), (7, 0), (7, 1), (7, -2), (15, 0), (15, 3)]
)
def test_a_straight_head_is_shown_on_its_own_slice_unblurred(tmp_path, slices, offset):
    shape = (slices, 55, 51)
    affine = w.affine_of(shape, (5, 4, 4))
    voxels = w.head(shape, affine, shift=5 * offset, noise=20)
    picture = opened(tmp_path, voxels, affine).frame(0)
    np.testing.assert_array_equal(picture, voxels[slices // 2 + offset])


@pytest.mark.parametrize("noise", [0, 30])
def test_without_symmetry_the_middle_slice_is_shown(tmp_path, noise):
    voxels = np.random.default_rng(0).normal(100, noise, SHAPE).astype("f4")
    np.testing.assert_array_equal(opened(tmp_path, voxels, AFFINE).frame(0), voxels[20])


def test_a_stored_plane_gives_the_identical_picture(tmp_path):
    scan = opened(tmp_path, w.head(SHAPE, AFFINE, w.turn(9, 4)), AFFINE)
    moved = scan.with_plane(scan.plane.shifted(7))
    np.testing.assert_array_equal(open_scan(scan.path, moved.plane).frame(0), moved.frame(0))
    assert not np.allclose(moved.frame(0), scan.frame(0), atol=20)


def test_shifts_reach_the_outer_slices_and_slabs_average(tmp_path):
    voxels, affine = w.stack()
    scan = opened(tmp_path, voxels, affine)
    assert scan.slice_spacing_mm == 5
    assert scan.offset_range(scan.plane) == (-10, 10)
    rightmost = scan.plane.shifted(10)
    assert scan.offset_range(rightmost) == (-20, 0)
    for plane, expected in [
        (rightmost, voxels[4:]),
        (scan.plane.shifted(2.5), voxels[2:4]),
        (replace(scan.plane, slab_mm=15), voxels[1:4]),
        (replace(rightmost, slab_mm=15), voxels[3:]),
    ]:
        np.testing.assert_allclose(scan.with_plane(plane).frame(0), expected.mean(0), atol=1e-3)


def test_a_lone_coronal_slice_has_a_scale_but_faces_nowhere(tmp_path):
    voxels = w.film(2)[1:]
    affine = w.affine_of(voxels.shape, 2, [[0, 1, 0], [0, 0, -1], [-1, 0, 0]])
    scan = opened(tmp_path, voxels, affine)
    assert (scan.facing, scan.mm_per_pixel) == (None, 2)
    np.testing.assert_array_equal(scan.frame(0), voxels[0])


@pytest.mark.parametrize("affine", [None, np.eye(4), np.diag([-1.0, -1, 1, 1])])
def test_a_placeholder_geometry_gives_no_scale(tmp_path, affine):
    scan = opened(tmp_path, w.film(1)[0].T, affine)
    assert (scan.mm_per_pixel, scan.facing, scan.plane, scan.shape) == (None, None, None, (48, 64))


def test_metres_slopes_and_missing_values_are_converted(tmp_path):
    voxels, affine = w.stack(1)
    values = voxels.astype("f4")
    values[0, 0, 0] = np.nan
    image = nibabel.Nifti1Image(values, np.diag([1e-3, 1e-3, 1e-3, 1]) @ affine)
    image.header.set_xyzt_units("meter")
    image.header.set_slope_inter(2, 0)
    nibabel.save(image, tmp_path / "aa.nii")
    scan = open_scan(tmp_path / "aa.nii")
    assert scan.mm_per_pixel == 4
    np.testing.assert_array_equal(scan.frame(0), 2 * np.nan_to_num(values[0]))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("dim", [3, 800, 800, 800, 1, 1, 1, 1], "cut short"),
        ("dim", [3, 8000, 8000, 8000, 1, 1, 1, 1], "over the limit"),
        ("dim", [5, 2, 2, 2, 2, 2, 1, 1], "more than four dimensions"),
        ("dim", [3, 5, -48, 56, 1, 1, 1, 1], "no pictures"),
        ("srow_x", [0, 0, 0, 0], "impossible"),
        ("srow_y", [0, 0, -1e-4, 0], "over the limit"),
    ],
)
def test_an_absurd_header_is_refused(tmp_path, field, value, cause):
    image = nibabel.Nifti1Image(*w.stack())
    whole = image.to_bytes()
    header = nibabel.Nifti1Header(whole[:348])
    header[field] = value
    (tmp_path / "aa.nii").write_bytes(header.binaryblock + whole[348:])
    with pytest.raises(FileError, match=cause):
        open_scan(tmp_path / "aa.nii")
