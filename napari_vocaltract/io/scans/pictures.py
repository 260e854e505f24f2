"""A single picture, or a folder with one picture a frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.formats import Format, format_of, name_of
from napari_vocaltract.io.scans.grey import as_real
from napari_vocaltract.io.scans.guards import MAX_SIDE, check_size, decoding_quietly
from napari_vocaltract.io.scans.scan import Scan

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "WEBP")


class Pictures(Scan):
    """Pictures of one size, as stored. Their dots per inch are for printers and give no scale."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        self.path, self.files, self.name = path, tuple(files), name_of(path)
        self.frames = len(files)
        if path.is_dir():
            self.frame_names = tuple(file.name for file in files)
        self.shape = _shape(files[0])
        for file in files[1:]:
            self._check_shape(file, _shape(file))
        # An interrupted copy spoils the last file.
        self._read(self.frames - 1)

    def _read(self, index: int) -> Picture:
        file = self.files[index]
        if format_of(file) is Format.TIFF:
            picture = _tiff(file).frame(0)
        else:
            with _opened(file) as image:
                is_deep = image.mode.startswith(("I", "F"))
                picture = as_real(np.asarray(image if is_deep else image.convert("L")))
        self._check_shape(file, picture.shape)
        return picture

    def _check_shape(self, file: Path, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            raise FileError(
                file,
                f"is {shape[1]} x {shape[0]} pixels, but {self.files[0].name} in the same folder "
                f"is {self.shape[1]} x {self.shape[0]}: open them as separate scans",
            )


def _shape(file: Path) -> tuple[int, int]:
    if format_of(file) is Format.TIFF:
        return _tiff(file).shape
    with _opened(file) as image:
        return image.height, image.width


def _tiff(file: Path) -> Scan:
    from napari_vocaltract.io.scans.tiff import Tiff

    return Tiff(file)


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    with decoding_quietly(file, "picture"):
        try:
            with Image.open(file, formats=_PILLOW_FORMATS) as image:
                check_size(file, image.size)
                yield image
        except Image.DecompressionBombError:
            raise FileError(file, f"is over the limit of {MAX_SIDE} pixels a side") from None
