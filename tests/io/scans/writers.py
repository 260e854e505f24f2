"""Synthetic heads and films, and writers of the files that hold them."""

from fractions import Fraction
from io import BytesIO

import av
import nibabel
import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate
from scipy.spatial.transform import Rotation

PATIENT = "Secret^Name"
SAGITTAL = np.array([[1.0, 0, 0], [0, 0, -1], [0, -1, 0]])
"""One row an array axis: slices to the right, rows down, columns back."""

_BLOBS = [  # Centre, radii and level, mirrored in x. The nose is at +y and the neck at -z.
    ((0, 0, 15), (62, 78, 70), 500),
    ((0, -15, -65), (38, 42, 50), 300),
    ((0, 82, -5), (11, 16, 20), 600),
    ((0, 38, -28), (20, 28, 11), -400),
    ((0, -2, -55), (11, 9, 35), -280),
    ((28, 58, 22), (11, 11, 11), 400),
    ((12, -5, 40), (6, 28, 9), -350),
    ((64, -5, 5), (7, 13, 19), 300),
]


def turn(yaw=0, roll=0, pitch=0):
    return Rotation.from_euler("zyx", [yaw, roll, pitch], degrees=True).as_matrix()


def affine_of(shape, voxel_mm, axes=SAGITTAL):
    """Return the affine of a grid centred on the scanner's origin."""
    affine = np.eye(4)
    affine[:3, :3] = np.transpose(axes) * voxel_mm
    affine[:3, 3] = -affine[:3, :3] @ (np.array(shape) - 1) / 2
    return affine


def head(shape, affine, rotation=None, shift=0.0, noise=0.0, seed=0):
    """Return a head whose plane of symmetry has the normal `rotation[:, 0]`."""
    places = np.moveaxis(np.indices(shape), 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    own = ((places - [shift, 0, 0]) @ (turn() if rotation is None else rotation)).astype("f4")
    x, y, z = np.abs(own[..., 0]), own[..., 1], own[..., 2]
    levels = np.zeros(shape, "f4")
    for (cx, cy, cz), (rx, ry, rz), level in _BLOBS:
        radius = np.sqrt(((x - cx) / rx) ** 2 + ((y - cy) / ry) ** 2 + ((z - cz) / rz) ** 2)
        levels += level * np.clip(0.5 + (1 - radius) * min(rx, ry, rz) / 6, 0, 1)
    return np.abs(levels + np.random.default_rng(seed).normal(0, noise, shape)).astype(np.uint16)


def stack(slices=5):
    """Return a thin sagittal stack about the midline, and its affine."""
    affine = affine_of((slices, 48, 56), (5, 4, 4))
    return head((slices, 48, 56), affine, noise=10), affine


def film(count, shape=(48, 64)):
    """Return pictures that spell their own number in bars, which survives compression."""
    return np.stack([spelling(number, shape) for number in range(count)])


def spelling(number, shape):
    picture = np.full(shape, 30, np.uint8)
    picture[: shape[0] // 2] += (190 * (number >> np.arange(shape[1]) * 8 // shape[1] & 1)).astype(
        np.uint8
    )
    return picture


def number_in(picture):
    bars = picture[len(picture) // 4, picture.shape[1] // 16 :: picture.shape[1] // 8]
    return int((bars > 125) @ 2 ** np.arange(8))


def write_nifti(path, voxels, affine, seconds=None, kind=nibabel.Nifti1Image):
    image = kind(voxels, affine)
    if seconds:
        image.header.set_xyzt_units("mm", "sec")
        image.header["pixdim"][4] = seconds
    path.write_bytes(image.to_bytes()) if path.suffix != ".gz" else nibabel.save(image, path)
    return path


def _dataset(pixels, series, number, kind=uid.MRImageStorage):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID, data.Modality, data.PatientName = kind, "MR", PATIENT
    data.SeriesDescription = PATIENT
    data.set_pixel_data(np.ascontiguousarray(pixels, np.uint16), "MONOCHROME2", 16)
    data.SeriesInstanceUID, data.InstanceNumber = f"1.2.3.{series}", number
    data.SOPInstanceUID = f"1.2.3.{series}.{number}"
    return data


def _place(affine, number, position, orientation, measures):
    down, across = np.linalg.norm(affine[:3, 1:3], axis=0)
    lps = np.diag([-1, -1, 1]) @ affine[:3]
    position.ImagePositionPatient = (lps[:, 3] + number * lps[:, 0]).round(6).tolist()
    ways = np.concatenate([lps[:, 2] / across, lps[:, 1] / down])
    orientation.ImageOrientationPatient = ways.round(6).tolist()
    measures.PixelSpacing = [round(down, 6), round(across, 6)]
    measures.SpacingBetweenSlices = round(np.linalg.norm(lps[:, 0]), 6)


def write_dicom(folder, volumes, affine, series=1, prefix="IM", alter=None):
    """Write (frames, slices, rows, columns) 50 ms apart, in files named out of order."""
    folder.mkdir(exist_ok=True, parents=True)
    places = list(np.ndindex(volumes.shape[:2]))
    names = np.random.default_rng(0).permutation(len(places))
    files = []
    for number, (frame, level) in enumerate(places):
        data = _dataset(volumes[frame, level], series, number + 1)
        data.AcquisitionTime = f"1200{frame * 0.05:09.6f}"
        _place(affine, level, data, data, data)
        if alter:
            alter(data)
        files.append(folder / f"{prefix}{names[number]}")
        data.save_as(files[-1], enforce_file_format=True)
    return files


def write_enhanced(path, volumes, affine, alter=None):
    """Write one multi-frame file, with time running faster than position."""
    pixels = volumes.swapaxes(0, 1).reshape(-1, *volumes.shape[2:])
    data = _dataset(pixels, 1, 1, uid.EnhancedMRImageStorage)
    shared = Dataset()
    shared.PlaneOrientationSequence, shared.PixelMeasuresSequence = [Dataset()], [Dataset()]
    data.SharedFunctionalGroupsSequence, data.PerFrameFunctionalGroupsSequence = [shared], []
    for level, frame in np.ndindex(volumes.shape[1::-1]):
        own, position, content = Dataset(), Dataset(), Dataset()
        own.PlanePositionSequence, own.FrameContentSequence = [position], [content]
        content.TemporalPositionIndex = frame + 1
        content.FrameAcquisitionDateTime = f"200001011200{frame * 0.05:09.6f}"
        _place(
            affine,
            level,
            position,
            shared.PlaneOrientationSequence[0],
            shared.PixelMeasuresSequence[0],
        )
        data.PerFrameFunctionalGroupsSequence.append(own)
    if alter:
        alter(data)
    data.save_as(path, enforce_file_format=True)
    return path


def write_pictures(folder, pictures, suffix=".png"):
    folder.mkdir(exist_ok=True, parents=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"frame{number}{suffix}", dpi=(300, 300))
    return folder


def write_video(
    path, pictures, codec="libx264", options=None, ticks=None, audio_at=None, muxer=None
):
    """Write at 25 frames a second, or with each frame at its tick of 40 ms."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, 25, options or {"g": "12"})
        stream.cctx.height, stream.cctx.width = pictures[0].shape
        stream.cctx.pix_fmt = {"rawvideo": "bgr24", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if audio_at is not None:
            audio = container.add_stream("pcm_s16le", 8000, layout="mono")
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
            sound.sample_rate, sound.pts = 8000, round(audio_at * 8000)
            container.mux(audio.encode(sound))
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "gray")
            frame.pts, frame.time_base = int(number if ticks is None else ticks[number]), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


_TICK = Fraction(1, 25)


def write_scan_lines(path, lines, ending=".param", **changes):
    """Write (frames, lines, samples) at 20 frames a second, with their parameters."""
    parameters = {
        "NumVectors": lines.shape[1],
        "PixPerVector": lines.shape[2],
        "ZeroOffset": 20,
        "BitsPerPixel": 8,
        "Angle": 0.03,
        "Kind": 0,
        "PixelsPerMm": 2,
        "FramesPerSec": 20,
        "TimeInSecsOfFirstFrame": 0,
    } | changes
    text = "".join(f"{key}={value}\r\n" for key, value in parameters.items())
    path.with_name(path.stem + ending).write_bytes(text.encode())
    lines.tofile(path)
    return path


def write_cine(path, pictures, colours="MONOCHROME2", alter=None, **region):
    """Write DICOM ultrasound at 20 frames a second and 2 mm a pixel."""
    data = _dataset(pictures, 1, 1, uid.UltrasoundMultiFrameImageStorage)
    data.Modality, data.FrameTime = "US", 50
    if colours == "PALETTE COLOR":
        data.set_pixel_data(255 - pictures, colours, 8)
        for colour in ("Red", "Green", "Blue"):
            data.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 8])
            data.add_new(f"{colour}PaletteColorLookupTableData", "OW", bytes(range(256))[::-1])
    elif colours == "YBR_FULL_422":
        data.set_pixel_data(np.stack([pictures] * 3, -1), "RGB", 8)
        jpegs = [BytesIO() for _ in pictures]
        for picture, jpeg in zip(pictures, jpegs, strict=True):
            Image.fromarray(picture).convert("RGB").save(jpeg, "JPEG", subsampling=1)
        data.PixelData = encapsulate([jpeg.getvalue() for jpeg in jpegs])
        data.PhotometricInterpretation = colours
        data.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    data.SequenceOfUltrasoundRegions = [Dataset()]
    data.SequenceOfUltrasoundRegions[0].update(
        {
            "RegionSpatialFormat": 1,
            "RegionLocationMaxX1": data.Columns - 1,
            "RegionLocationMaxY1": data.Rows - 1,
            "PhysicalUnitsXDirection": 3,
            "PhysicalDeltaX": 0.2,
            "PhysicalDeltaY": 0.2,
        }
        | region
    )
    if alter:
        alter(data)
    data.save_as(path, enforce_file_format=True)
    return path


def cut(file, share):
    data = file.read_bytes()
    file.write_bytes(data[: int(len(data) * share)])
    return file
