"""TIFF files, a page a frame."""

import math
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.scans.formats import name_of
from napari_vocaltract.io.scans.grey import as_real, without_colour
from napari_vocaltract.io.scans.guards import CUT_SHORT, check_size, decoding_quietly
from napari_vocaltract.io.scans.scan import Scan

_MILLIMETRES = {"mm": 1.0, "cm": 10.0}
_MOST_SAMPLES = 4


def is_stack(file: Path) -> bool:
    with decoding_quietly(file, "TIFF"), TiffFile(file) as tiff:
        return tiff.pages.is_multipage


class Tiff(Scan):
    """Pages as stored. Only a calibration made in ImageJ gives a scale or a frame rate."""

    def __init__(self, file: Path) -> None:
        self.path, self.files, self.name = file, (file,), name_of(file)
        with decoding_quietly(file, "TIFF"):
            self._tiff = TiffFile(file)
            weakref.finalize(self, self._tiff.close)
            self.frames = len(self._tiff.pages)
            first = self._tiff.pages.first
            self.shape = (first.imagelength, first.imagewidth)
            check_size(file, self.shape, self.frames)
            imagej = self._tiff.imagej_metadata or {}
            if self._promises_another_page() or imagej.get("images", 1) > self.frames:
                raise FileError(file, CUT_SHORT)
            self._page(self.frames - 1)
            across, down = first.resolution
            if imagej.get("unit") in _MILLIMETRES and math.isclose(across, down, rel_tol=1e-4):
                self.mm_per_pixel = checked_scale(_MILLIMETRES[imagej["unit"]] / across)
            step = imagej.get("finterval", 0)
            if step > 0 and imagej.get("frames") == self.frames and "tunit" not in imagej:
                self.fps, self.times = 1 / step, np.arange(self.frames) * step

    def _promises_another_page(self) -> bool:
        """tifffile takes a link to a page beyond the file's end for the end of the stack."""
        size = self._tiff.tiff.offsetsize
        self._tiff.filehandle.seek(self._tiff.pages.next_page_offset or 0)
        return self._tiff.filehandle.read(size) != bytes(size)

    def _page(self, index: int) -> Any:
        page = self._tiff.pages[index].aspage()
        if (page.imagelength, page.imagewidth) != self.shape:
            raise FileError(self.path, f"has pages of different sizes, such as page {index + 1}")
        if page.size > math.prod(self.shape) * _MOST_SAMPLES:
            raise FileError(self.path, "has pages that are neither grey nor colour pictures")
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > self._tiff.filehandle.size:
            raise FileError(self.path, CUT_SHORT)
        return page

    def _read(self, index: int) -> Picture:
        # This also keeps two threads from moving the one file handle at once.
        with decoding_quietly(self.path, "TIFF"):
            page = self._page(index)
            samples = page.asarray()
            if page.photometric == PHOTOMETRIC.PALETTE:
                samples = page.colormap.T[samples]
            elif page.axes.startswith("S"):
                samples = np.moveaxis(samples, 0, -1)
            if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind in "ub":
                samples = ~samples
            return as_real(without_colour(samples))
