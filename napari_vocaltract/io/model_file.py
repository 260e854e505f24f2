"""Model files: plain arrays in a NumPy archive, with a format version."""

import zlib
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.files import PathLike, checked_file
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.models.pca import ShapeModel

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 256 * 2**20
_VERSION_KEY = "vocaltract_model_version"


def model_to_bytes(model: ShapeModel) -> bytes:
    buffer = BytesIO()
    np.savez(
        buffer,
        vocaltract_model_version=FORMAT_VERSION,
        kind="pca",
        names=np.array(model.names),
        counts=model.counts,
        mean=model.mean,
        components=model.components,
        variances=model.variances,
        total_variance=model.total_variance,
        shapes=model.shapes,
    )
    return buffer.getvalue()


def model_from_bytes(data: bytes) -> ShapeModel:
    try:
        if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > MAX_MODEL_BYTES:
            raise VocalTractError("unpacks to more than any model holds")
        arrays = np.load(BytesIO(data), allow_pickle=False)
        if int(arrays[_VERSION_KEY]) > FORMAT_VERSION:
            raise VocalTractError("was written by a newer napari-vocaltract; upgrade to open it")
        return ShapeModel(
            tuple(map(str, arrays["names"])),
            tuple(map(int, arrays["counts"])),
            arrays["mean"].astype(float),
            arrays["components"].astype(float),
            arrays["variances"].astype(float),
            float(arrays["total_variance"]),
            int(arrays["shapes"]),
        )
    except (
        BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        TypeError,
        EOFError,
        MemoryError,
    ) as error:
        raise VocalTractError("is not a model file, or is damaged") from error


def is_model(path: PathLike) -> bool:
    """Say whether a file starts like a model file, whole or not."""
    with blaming(path), Path(path).open("rb") as file:
        head = file.read(128)
    return head.startswith(b"PK") and _VERSION_KEY.encode() in head


def load_model(path: PathLike) -> ShapeModel:
    """Read a model file."""
    if not is_model(checked_file(path, MAX_MODEL_BYTES)):
        raise FileError(path, "is not a model file; `vocaltract fit` makes one")
    with blaming(path):
        return model_from_bytes(Path(path).read_bytes())


def save_model(path: PathLike, model: ShapeModel) -> None:
    """Write a model file to exactly this path."""
    with atomic_output(path) as scratch:
        scratch.write_bytes(model_to_bytes(model))
