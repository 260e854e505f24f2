"""Contours in the formats of other programs, and landing them on a scan."""

from napari_vocaltract.io.contours.reading import is_contours, read_contours, recordings_in
from napari_vocaltract.io.contours.writing import format_for, write_contours

__all__ = [
    "format_for",
    "is_contours",
    "read_contours",
    "recordings_in",
    "write_contours",
]
