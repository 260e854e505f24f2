"""NIfTI-1 and NIfTI-2 files of two to four dimensions."""

import gzip
import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from numpy.lib.recfunctions import structured_to_unstructured

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slicing import Grid
from napari_vocaltract.io.files import starts_with
from napari_vocaltract.io.scans.formats import GZIP_START, name_of, sibling
from napari_vocaltract.io.scans.grey import as_real, rescaled, without_colour
from napari_vocaltract.io.scans.guards import (
    CUT_SHORT,
    MAX_UNPACKED_BYTES,
    check_size,
    decoding,
    decoding_quietly,
)
from napari_vocaltract.io.scans.scan import Scan
from napari_vocaltract.io.scans.volume import Source, Unplaced, Volume

_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_CHUNK_BYTES = 2**22


def open_nifti(file: Path, plane: Plane | None) -> Scan:
    """Open a volume or, if the file has no geometry, each of its slices as a frame."""
    packed = starts_with(file, GZIP_START)
    with decoding_quietly(file, "NIfTI"):
        header = _header(file, packed)
        sizes = (*header.get_data_shape(), 1, 1, 1)
        affine = _affine(header)
        if math.prod(sizes[4:]) > 1:
            raise FileError(file, "has more than four dimensions")
        shape = sizes[:2] if affine is None else sizes[:3]
        frames = math.prod(sizes[len(shape) :])
        check_size(file, shape, frames)
        times = _times(header, frames) if frames == sizes[3] else None
    voxels = _voxel_file(file, header)
    files = tuple(dict.fromkeys([file, voxels]))
    with decoding(voxels, "NIfTI"):
        read = _frame_reader(voxels, packed, header, shape, frames)
    if affine is not None:
        source = Source(file, files, name_of(file), frames, times, read)
        return Volume.open(source, Grid(affine, shape), plane)
    source = Source(file, files, name_of(file), frames, times, lambda index: read(index).T)
    return Unplaced(source, (shape[1], shape[0]), "mri")


def _header(file: Path, packed: bool) -> Nifti1Header:
    """Read the fixed header alone: extensions are of no use here and may claim any size."""
    with gzip.open(file) if packed else file.open("rb") as stream:
        head = stream.read(Nifti2Header.sizeof_hdr)
    kind = Nifti2Header if head[4:7] in (b"n+2", b"ni2") else Nifti1Header
    return kind(head[: kind.sizeof_hdr])


def _is_pair(header: Nifti1Header) -> bool:
    return bool(header["magic"] == header.pair_magic)


def _voxel_file(file: Path, header: Nifti1Header) -> Path:
    if not _is_pair(header):
        return file
    name = re.sub(r"(?i)(\.hdr)?(\.gz)?$", r".img\2", file.name, count=1)
    if voxels := sibling(file, [name]):
        return voxels
    raise FileError(file, f"is a NIfTI header, but {name} is not beside it")


def _affine(header: Nifti1Header) -> Floats | None:
    """Return the matrix from voxels to millimetres, unless it is absent or a placeholder."""
    if not (header["sform_code"] or header["qform_code"]):
        return None
    affine = header.get_best_affine()
    if np.array_equal(np.abs(affine), np.eye(4)):
        return None
    affine[:3] *= _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
    return affine


def _times(header: Nifti1Header, frames: int) -> Floats | None:
    step = float(header["pixdim"][4]) * _SECONDS.get(header.get_xyzt_units()[1], 0.0)
    return np.arange(frames) * step if frames > 1 and 0 < step < math.inf else None


def _frame_reader(
    file: Path, packed: bool, header: Nifti1Header, shape: tuple[int, ...], frames: int
) -> Callable[[int], Picture]:
    dtype: np.dtype[Any] = header.get_data_dtype()
    slope, intercept = header.get_slope_inter()
    count = math.prod(shape)
    start = max(header.get_data_offset(), 0 if _is_pair(header) else header.single_vox_offset)
    end = start + frames * count * dtype.itemsize
    unpacked = _unpacked(file, end) if packed else None
    if (file.stat().st_size if unpacked is None else len(unpacked)) < end:
        raise FileError(file, CUT_SHORT)

    def read(index: int) -> Picture:
        offset = start + index * count * dtype.itemsize
        with decoding(file, "NIfTI"):
            if unpacked is None:
                values = np.fromfile(file, dtype, count, offset=offset)
            else:
                values = np.frombuffer(unpacked, dtype, count, offset)
            if dtype.names:
                values = without_colour(structured_to_unstructured(values)[None])[0]
            elif slope is not None:
                values = rescaled(values, slope, intercept)
            return as_real(values).reshape(shape, order="F")

    return read


def _unpacked(file: Path, promised: int) -> bytes:
    """Unpack piece by piece, so that memory follows what the file holds, not what it claims."""
    if promised > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // 2**30
        raise FileError(file, f"unpacks to over the limit of {limit} GB: unpack it to a .nii file")
    held = io.BytesIO()
    with gzip.open(file) as stream:
        # Reading on past the last voxel makes gzip test its checksum.
        while held.tell() <= promised and (chunk := stream.read(_CHUNK_BYTES)):
            held.write(chunk)
    return held.getvalue()
