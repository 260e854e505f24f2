"""Writes the samples' file formats."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import av
import nibabel
import numpy as np
import polars as pl
from praatio import textgrid
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from napari_vocaltract.geometry.types import Floats, Picture, Shape
from sample_scans.generator import mri, ultrasound
from sample_scans.generator.articulation import COILS
from sample_scans.generator.utterances import Utterance

Row = Mapping[str, object]


def write_table(path: Path, rows: Iterable[Row]) -> None:
    pl.DataFrame(list(rows)).fill_nan(None).write_csv(path, float_precision=3)


def contour_rows(shape: Shape, unit: str, **leading: object) -> list[Row]:
    return [
        {**leading, "structure": name, "point": index, f"x_{unit}": x, f"y_{unit}": y}
        for name, places in shape.items()
        for index, (x, y) in enumerate(places.tolist())
    ]


def write_coils(path: Path, times: Floats, coils: Floats) -> None:
    columns = ["time", *(f"{coil}_{axis}" for coil in COILS for axis in "xy")]
    samples = np.column_stack([times, coils.reshape(len(times), -1)]).tolist()
    write_table(path, (dict(zip(columns, sample, strict=True)) for sample in samples))


def write_labels(path: Path, utterance: Utterance) -> None:
    grid = textgrid.Textgrid()
    for name, intervals in (("words", utterance.words), ("phones", utterance.phones)):
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, utterance.seconds))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def write_nifti(path: Path, volume: Picture) -> None:
    image = nibabel.Nifti1Image(volume, mri.AFFINE)
    image.set_qform(mri.AFFINE, "scanner")
    image.set_sform(mri.AFFINE, "scanner")
    image.header.set_xyzt_units("mm")
    nibabel.save(image, path)


def write_dicom(folder: Path, volume: Picture, phone: str) -> None:
    """Write one classic MR file a slice, facing left as scanners store them."""
    for index, plane in enumerate(volume):
        right, front, top, _ = mri.AFFINE @ [index, mri.SHAPE[1] - 1, mri.SHAPE[2] - 1, 1]
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        data.SOPClassUID = uid.MRImageStorage
        data.SOPInstanceUID = _uid(phone, str(index))
        data.StudyInstanceUID = _uid("study")
        data.SeriesInstanceUID = _uid(phone)
        data.FrameOfReferenceUID = _uid("scanner")
        data.PatientName = "Synthetic^Speaker"
        data.PatientID = "SYNTHETIC"
        data.PatientPosition = "HFS"
        data.Modality = "MR"
        data.ImageType = ["DERIVED", "SECONDARY", "OTHER"]
        data.ScanningSequence = "GR"
        data.SequenceVariant = "SP"
        data.MRAcquisitionType = "3D"
        data.SeriesDescription = phone
        data.SeriesNumber = 1
        data.InstanceNumber = index + 1
        # DICOM's axes point left, back and up.
        data.ImagePositionPatient = [-right, -front, top]
        data.ImageOrientationPatient = [0, 1, 0, 0, 0, -1]
        data.PixelSpacing = [mri.VOXEL_MM, mri.VOXEL_MM]
        data.SliceThickness = mri.SLICE_MM
        pixels = plane[::-1, ::-1].T.astype(np.uint16)
        data.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
        data.save_as(folder / f"{index + 1:03}.dcm", enforce_file_format=True)


def _uid(*parts: str) -> uid.UID:
    return uid.generate_uid(entropy_srcs=["synthetic speaker", *parts])


def write_film(path: Path, pictures: Iterable[Picture]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", ultrasound.FPS, {"crf": "24", "threads": "1"})
        stream.cctx.width, stream.cctx.height = ultrasound.WIDTH, ultrasound.HEIGHT
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())
