from pathlib import Path

import nibabel
import numpy as np
import polars as pl
import pydicom
import pytest
from matplotlib.path import Path as Polygon
from scipy.ndimage import map_coordinates

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.geometry.curves import (
    distances_to_curve,
    nearest_on_polyline,
    normals,
    resample,
)
from napari_vocaltract.geometry.rigid import Rigid
from sample_scans.generator import mri
from sample_scans.generator.articulation import COILS, CONDYLE, articulate
from sample_scans.generator.phones import PHONES, VOWELS
from sample_scans.generator.utterances import PHRASES, poses, say

SAMPLES = Path(__file__).parents[1] / "sample_scans"
CLOSURES = {
    "p m": ("lower_lip", "upper_lip"),
    "f": ("lower_lip", "upper_incisor"),
    "t d n l": ("tongue", "hard_palate"),
    "k g ng": ("tongue", "velum"),
}
NEIGHBOURS = {
    "tongue": ("upper_incisor", "lower_incisor", "velum", "epiglottis", "upper_lip", "lower_lip"),
    "lower_lip": ("upper_lip", "upper_incisor", "lower_incisor"),
    "upper_lip": ("upper_incisor",),
    "lower_incisor": ("upper_incisor",),
    "pharynx_wall": ("velum", "epiglottis", "tongue"),
    "hard_palate": ("tongue",),
}


@pytest.fixture(scope="module")
def held():
    return [(phone, articulate(pose).shape) for phone, pose in PHONES.items()]


@pytest.fixture(scope="module")
def spoken():
    """The shape at the middle of each phone of each phrase, and unlabelled ones at its start."""
    shapes = []
    for utterance in map(say, PHRASES.values()):
        for start, end, phone in utterance.phones:
            entering, middle = poses(utterance, np.array([start, (start + end) / 2]))
            shapes += [("", articulate(entering).shape), (phone, articulate(middle).shape)]
    return shapes


def gaps(line, places):
    return np.hypot(*(nearest_on_polyline(line, places)[0] - places).T)


def shapes_in(name):
    shapes = {}
    table = pl.read_csv(SAMPLES / "truth" / name)
    for (frame, structure), rows in table.group_by("frame", "structure"):
        shapes.setdefault(frame, {})[structure] = rows.select("x_mm", "y_mm").to_numpy()
    return shapes


def movements_in(name):
    table = pl.read_csv(SAMPLES / "truth" / name)
    return [Rigid(*row) for row in table.select("degrees", "x_mm", "y_mm").rows()]


def test_no_structure_enters_another(held, spoken):
    for phone, shape in held + spoken:
        for name, others in NEIGHBOURS.items():
            for other in others:
                inside = shape[name][Polygon(shape[other]).contains_points(shape[name])]
                assert gaps(shape[other], inside).max(initial=0) < 0.2, (phone, name, other)


def test_closures_close_and_vowels_stay_open(held, spoken):
    for phone, shape in held + spoken:
        for phones, (mover, wall) in CLOSURES.items():
            gap = gaps(shape[wall], shape[mover]).min()
            if phone in phones.split():
                assert gap < 0.2, phone
            elif phone in VOWELS:
                assert gap > 1.5, (phone, wall)


def test_the_velum_opens_for_nasals_and_shuts_for_obstruents(held, spoken):
    for phone, shape in held + spoken:
        port = gaps(shape["pharynx_wall"], shape["velum"]).min()
        if phone in ("m", "n", "ng"):
            assert port > 2, phone
        elif phone in ("p", "t", "d", "k", "g", "f", "th", "dh", "s", "z", "sh"):
            assert port < 0.2, phone


def test_the_jaw_turns_about_its_condyle(held):
    jaws = np.array([np.vstack([s["jaw"], s["lower_incisor"], s["LI"]]) for _, s in held])
    assert np.ptp(jaws[:, -1, 1]) > 8
    assert np.ptp(np.linalg.norm(jaws - CONDYLE, axis=2), axis=0).max() < 1e-9


def test_true_contours_follow_the_checklist():
    for shape in shapes_in("contours.csv").values():
        assert shape.keys() == STRUCTURES.keys()
        for name, structure in STRUCTURES.items():
            if structure.kind == "curve":
                assert 6 <= len(shape[name]) <= 20
                assert (
                    not structure.heading
                    or (shape[name][-1] - shape[name][0]) @ structure.heading > 0
                )
            if structure.contour:
                assert distances_to_curve(shape[structure.contour], shape[name])[0] < 0.25


def test_true_contours_agree_with_the_generator(held):
    truth = shapes_in("contours.csv")
    for frame, movement in enumerate(movements_in("head_movement.csv")):
        phone, shape = held[frame]
        for name, line in mri.HEAD_TO_REFERENCE.then(movement).move(shape).items():
            assert distances_to_curve(truth[frame][name], line).max() < 0.21, (phone, name)


def test_the_true_tongue_lies_on_the_edge_in_each_scan():
    truth = shapes_in("contours.csv")
    for frame, path in enumerate(sorted((SAMPLES / "mri").iterdir())):
        image = nibabel.load(path)
        midline = image.get_fdata()[image.shape[0] // 2]
        tongue = resample(truth[frame]["tongue"], 60)
        across = tongue + np.array([-2, 0, 2])[:, None, None] * normals(tongue)
        voxels = (across - image.affine[1:3, 3]) / image.header.get_zooms()[1:]
        air, edge, flesh = np.median(map_coordinates(midline, voxels.T), axis=0)
        assert air < 0.25 * flesh
        assert 0.4 < edge / flesh < 0.7


def test_placed_coils_lie_on_the_moving_truth():
    (placement,) = movements_in("ema_placement.csv")
    samples = pl.read_csv(SAMPLES / "ema/ask_tom.csv").drop("time").to_numpy()
    for frame, shape in shapes_in("ask_tom.csv").items():
        true = np.vstack([shape[coil] for coil in COILS])
        assert np.abs(placement.apply(samples[frame].reshape(-1, 2)) - true).max() < 0.7


def test_the_dicom_series_is_the_nifti_volume():
    image = nibabel.load(SAMPLES / "mri/aa.nii.gz")
    slices = [pydicom.dcmread(path) for path in (SAMPLES / "dicom/aa").iterdir()]
    assert len(slices) == image.shape[0]
    for data in slices:
        steps = np.reshape(data.ImageOrientationPatient, (2, 3)) * data.PixelSpacing[0]
        lps = np.indices((data.Columns, data.Rows)).T @ steps + data.ImagePositionPatient
        voxels = nibabel.affines.apply_affine(np.linalg.inv(image.affine), lps * [-1, -1, 1])
        expected = image.get_fdata()[tuple(voxels.round().astype(int).T)].T
        assert np.array_equal(data.pixel_array, expected)


def test_the_samples_are_under_six_megabytes():
    files = [path for path in SAMPLES.rglob("*.*") if path.suffix != ".pyc"]
    assert sum(path.stat().st_size for path in files) < 6_000_000
