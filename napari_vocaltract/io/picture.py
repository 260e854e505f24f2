"""Saving one picture."""

from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.io.scans import EXPORT_MARK, as_grey_levels


def write_picture(path: PathLike, picture: Picture) -> None:
    """Write a PNG. Eight-bit pictures keep their levels, and others are windowed to them."""
    if Path(path).suffix.lower() != ".png":
        raise FileError(path, "a scan is converted to a picture, so this name must end in .png")
    levels = picture if picture.dtype == "uint8" else as_grey_levels(picture)
    mark = PngInfo()
    mark.add_text("Software", EXPORT_MARK)
    with atomic_output(path) as scratch:
        Image.fromarray(levels).save(scratch, "PNG", pnginfo=mark)
