"""Handing a path to the reader of its format."""

from pathlib import Path

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.scans.finding import pictures_in, scans_in
from napari_vocaltract.io.scans.formats import (
    Format,
    contents,
    format_of,
    main_file,
    required_format,
)
from napari_vocaltract.io.scans.scan import Scan


def open_scan(path: PathLike, plane: Plane | None = None) -> Scan:
    """Open a file or folder that holds one scan. One DICOM file stands for its series.

    A volume is cut at `plane`, by default its midsagittal plane. Other scans ignore it.
    """
    path = Path(path)
    with blaming(path):
        return _open_folder(path, plane) if path.is_dir() else _open_file(main_file(path), plane)


def _open_folder(folder: Path, plane: Plane | None) -> Scan:
    found = scans_in(folder)
    if folder not in found:
        if len(found) > 1:
            raise FileError(folder, f"holds {len(found)} scans, not one: choose one of them")
        return open_scan(found[0], plane)
    if any(format_of(file) is Format.DICOM for file in contents(folder)):
        from napari_vocaltract.io.scans.dicom import open_series
        from napari_vocaltract.io.scans.dicom_series import series_in

        if series := series_in(folder):
            return open_series(series[0], plane)
    from napari_vocaltract.io.scans.pictures import Pictures

    return Pictures(folder, pictures_in(folder))


def _open_file(file: Path, plane: Plane | None) -> Scan:
    match kind := required_format(file):
        case Format.DICOM:
            from napari_vocaltract.io.scans.dicom import open_series
            from napari_vocaltract.io.scans.dicom_series import series_of

            return open_series(series_of(file), plane)
        case Format.NIFTI:
            from napari_vocaltract.io.scans.nifti import open_nifti

            return open_nifti(file, plane)
        case Format.AVI | Format.MP4 | Format.MATROSKA:
            from napari_vocaltract.io.scans.video import Video

            return Video(file, kind)
        case Format.SCAN_LINES | Format.SCAN_LINE_PARAMETERS:
            from napari_vocaltract.io.scans.scan_lines import ScanLines

            return ScanLines(file)
        case Format.TIFF:
            from napari_vocaltract.io.scans.tiff import Tiff

            return Tiff(file)
        case Format.PICTURE:
            from napari_vocaltract.io.scans.pictures import Pictures

            return Pictures(file, [file])
