"""Telling what kind of thing a file holds, by its contents."""

from pathlib import Path
from typing import Literal

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.audio import is_audio
from napari_vocaltract.io.contours import is_contours
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, checked_file, starts_with
from napari_vocaltract.io.labels import is_labels
from napari_vocaltract.io.measure_table import is_measure_table
from napari_vocaltract.io.model_file import is_model
from napari_vocaltract.io.recordings import is_recording
from napari_vocaltract.io.scans import is_scan

Kind = Literal["project", "model", "scan", "audio", "labels", "recording", "contours"]


def kind_of(path: PathLike) -> Kind:
    """Return what a file is, whole or damaged. A folder is taken to hold scans."""
    with blaming(path):
        if Path(path).is_dir():
            return "scan"
    path = checked_file(path)
    if starts_with(path, SQLITE_MAGIC):
        return "project"
    if is_model(path):
        return "model"
    if is_scan(path):
        return "scan"
    if is_audio(path):
        return "audio"
    if is_labels(path):
        return "labels"
    if is_recording(path):
        return "recording"
    if is_contours(path):
        return "contours"
    if is_measure_table(path):
        raise FileError(path, "is a table of measures, which only `gestures` reads")
    raise FileError(
        path,
        "is not a scan, contours, a coil recording or labels in a known format, "
        "or its start is damaged",
    )
