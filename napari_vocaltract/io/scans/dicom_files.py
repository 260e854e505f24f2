"""One DICOM file: the few facts needed from its header, and its pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.pixels import apply_color_lut, as_pixel_options, pixel_array
from pydicom.pixels.utils import get_expected_length
from pydicom.tag import Tag
from pydicom.valuerep import DT, TM

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.dicom_codecs import can_decode, decoder_for
from napari_vocaltract.io.scans.grey import as_real, rescaled, without_colour
from napari_vocaltract.io.scans.guards import (
    CUT_SHORT,
    FARTHEST_MM,
    IMPOSSIBLE_GRID,
    BoundedReader,
    check_size,
    decoding_quietly,
)

_UNDEFINED_LENGTH = 0xFFFFFFFF
_FUNCTIONAL_GROUPS = (
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelMeasuresSequence",
    "PixelValueTransformationSequence",
    "FrameContentSequence",
    "MREchoSequence",
    "MRImageFrameTypeSequence",
)


@dataclass(frozen=True, eq=False)
class Header:
    """What the pictures of one file share."""

    file: Path
    series: str
    instance: str
    number: int
    modality: str
    shape: tuple[int, int]
    fault: str | None
    """Why the pixels cannot be used. It concerns only whoever opens this series."""
    syntax: uid.UID
    pixels_at: int
    pixel_options: dict[str, Any]

    @property
    def is_ultrasound(self) -> bool:
        """Such a file is a recording by itself, whatever series it is filed under."""
        return self.modality == "US"


@dataclass(frozen=True, eq=False)
class Slice:
    """One picture of a file. Directions are DICOM's: left, back, up."""

    header: Header
    index: int
    position: tuple[float, ...]
    orientation: tuple[float, ...]
    """Along a row, then down a column. Empty, as is all geometry, where the file has none."""
    spacing: tuple[float, ...]
    """Between rows, then between columns."""
    slice_spacing: float
    contrast: tuple[str, ...]
    """Tells apart echoes, and magnitude from phase, within one series."""
    time_point: int
    clocks: tuple[float, ...]
    """Seconds by each of the clocks that scanners use, the best first. NaN where absent."""
    rescale: tuple[float, float]

    def read(self) -> Picture:
        header = self.header
        with decoding_quietly(header.file, "DICOM"), BoundedReader(header.file) as stream:
            colours = header.pixel_options["photometric_interpretation"]
            if header.syntax.is_deflated:
                samples = pixel_array(dcmread(stream), index=self.index)
            else:
                stream.seek(header.pixels_at)
                samples, _ = decoder_for(header.syntax).as_array(
                    stream, index=self.index, **header.pixel_options
                )
            if colours == "PALETTE COLOR":
                palette = attributes_of(header.file)
                every_colour = apply_color_lut(np.arange(int(samples.max()) + 1)[None], palette)
                samples = without_colour(every_colour)[0][samples]
        levels = as_real(without_colour(samples))
        if colours == "MONOCHROME1":
            levels = np.float32(2 ** header.pixel_options["bits_stored"] - 1) - levels
        return rescaled(levels, *self.rescale)


def attributes_of(file: Path) -> Dataset:
    with BoundedReader(file) as stream:
        return dcmread(stream, stop_before_pixels=True, force=True)


def slices_of(file: Path) -> tuple[Slice, ...]:
    """Return a file's pictures, unread. Reports, indexes and the like have none."""
    with blaming(file):
        status = file.stat()
    return _slices_of(file, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=50_000)
def _slices_of(file: Path, _inode: int, size: int, _changed: int) -> tuple[Slice, ...]:
    """Remember headers, since each series of a folder is sought among all its files."""
    with decoding_quietly(file, "DICOM"), BoundedReader(file) as stream:
        data = dcmread(stream, defer_size=1024, force=True)
        kind = data.file_meta.get("MediaStorageSOPClassUID") or data.SOPClassUID
        if "PixelData" not in data:
            # Nothing reliable says which series such a file was part of, so it stops them all.
            if "Image Storage" in kind.name or not len(data):
                raise FileError(file, CUT_SHORT)
            return ()
        frames = int(data.get("NumberOfFrames") or 1)
        check_size(file, (data.Rows, data.Columns), frames)
        header = _header(file, size, data, frames)
        return tuple(_slices(header, data, 1 if header.fault else frames))


def _header(file: Path, size: int, data: Dataset, frames: int) -> Header:
    syntax = data.file_meta.get("TransferSyntaxUID") or (
        uid.ImplicitVRLittleEndian if data.original_encoding[0] else uid.ExplicitVRLittleEndian
    )
    pixels: Any = data.get_item("PixelData", keep_deferred=True)
    fault = None
    if not _is_whole(pixels, size, data, syntax, frames):
        fault = CUT_SHORT
    elif not can_decode(syntax):
        fault = "is compressed in a way that cannot be read: export it uncompressed"
    elif "MOSAIC" in data.get("ImageType", ()):
        fault = "is a mosaic of slices: convert it to NIfTI first"
    options = {} if fault else as_pixel_options(data, pixel_keyword="PixelData", pixel_vr=pixels.VR)
    return Header(
        file=file,
        series=f"{data.get('SeriesInstanceUID')} {data.get('SeriesNumber')}",
        instance=str(data.get("SOPInstanceUID")),
        number=int(data.get("InstanceNumber") or 0),
        modality=str(data.get("Modality")),
        shape=(data.Rows, data.Columns),
        fault=fault,
        syntax=syntax,
        pixels_at=0 if fault else pixels.value_tell,
        pixel_options=options,
    )


def _is_whole(pixels: Any, size: int, data: Dataset, syntax: uid.UID, frames: int) -> bool:
    if pixels.length == _UNDEFINED_LENGTH:
        # pydicom has found the end of the compressed pictures, and each has an 8-byte tag.
        return bool(pixels.value_tell + 8 * frames <= size)
    fits = pixels.value_tell + pixels.length <= size or syntax == uid.DeflatedExplicitVRLittleEndian
    return bool(fits and pixels.length >= get_expected_length(data))


def _slices(header: Header, data: Dataset, frames: int) -> Iterator[Slice]:
    shared = _groups(data.get("SharedFunctionalGroupsSequence", []), 0)
    per_frame = data.get("PerFrameFunctionalGroupsSequence", [])
    for index in range(frames):
        facts = _Facts(*_groups(per_frame, index), *shared, data)
        position, orientation, spacing = (
            facts.numbers(keyword)
            for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
        )
        placed = (len(position), len(orientation), len(spacing)) == (3, 6, 2)
        between = abs(facts.number("SpacingBetweenSlices", 0.0))
        if not (np.abs([*position, *orientation, *spacing, between]) < FARTHEST_MM).all():
            raise FileError(header.file, IMPOSSIBLE_GRID)
        yield Slice(
            header=header,
            index=index,
            position=position if placed else (),
            orientation=orientation if placed else (),
            spacing=spacing if placed else (),
            slice_spacing=between,
            contrast=(
                str(facts.get("EchoNumbers", "EffectiveEchoTime")),
                str(facts.get("ComplexImageComponent") or data.get("ImageType", [])[2:3]),
            ),
            time_point=int(facts.get("TemporalPositionIndex", "TemporalPositionIdentifier") or 0),
            clocks=(
                facts.time_of_day(),
                facts.number("TriggerTime", np.nan) / 1000,
                facts.number("FrameTime", np.nan) / 1000 * index,
            ),
            rescale=(facts.number("RescaleSlope", 1.0), facts.number("RescaleIntercept", 0.0)),
        )


def _groups(sequence: Any, index: int) -> list[Dataset]:
    if not sequence:
        return []
    return [group[0] for name in _FUNCTIONAL_GROUPS if (group := sequence[index].get(name))]


class _Facts:
    """Looks for an attribute in a frame's own groups, then the shared ones, then the file."""

    def __init__(self, *places: Dataset) -> None:
        self._places = places

    def get(self, *keywords: str) -> Any:
        tags = [Tag(keyword) for keyword in keywords]
        found = (place[tag] for place in self._places for tag in tags if tag in place)
        return next((element.value for element in found if not element.is_empty), None)

    def number(self, keyword: str, default: float) -> float:
        value = self.get(keyword)
        return default if value is None else float(value)

    def numbers(self, keyword: str) -> tuple[float, ...]:
        return tuple(map(float, self.get(keyword) or ()))

    def time_of_day(self) -> float:
        try:
            stamp = self.get("FrameAcquisitionDateTime")
            time = DT(stamp) if stamp else TM(self.get("AcquisitionTime") or "")
        except ValueError:  # Anonymisers write anything here.
            return np.nan
        if time is None:
            return np.nan
        return 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6
