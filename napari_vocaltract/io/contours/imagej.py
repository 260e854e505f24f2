"""ImageJ's regions of interest: one in a .roi file, or a set in a .zip."""

import logging
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import numpy as np
from natsort import natsorted

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import cells
from napari_vocaltract.io.contours.structures import is_known_curve, structure_name
from napari_vocaltract.io.files import PathLike, checked_file, starts_with
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.wording import counted, unused_name

if TYPE_CHECKING:
    from roifile import ImagejRoi

_MAGIC, _ZIP_MAGIC = b"Iout", b"PK\3\4"
_LARGEST_PIXEL = 60_000
_OUR_NAME = "vocaltract structure: "
_AUTOMATIC_NAME = re.compile(r"(?:(\d{4,6})-)?\d{4,5}-\d{4,5}(?:-\d{1,2})?")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError)

# What roifile would warn of is refused or noted here.
logging.getLogger("roifile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Region:
    frame: int | None
    picture: str
    name: str
    points: Floats
    ours: bool


def recognises(head: Head) -> bool:
    is_set = head.data.startswith(_ZIP_MAGIC) and b".roi" in head.data.lower()
    return is_set or head.data.startswith(_MAGIC + b"\0")


def read(path: PathLike) -> Contours:
    try:
        found = [_region(title, data) for title, data in _members(path)]
    except (*_DAMAGE, ValueError, TypeError, OverflowError) as error:
        raise VocalTractError("is cut off or damaged: it is not a whole ImageJ ROI") from error
    regions = [region for region in found if region]
    numbered = any(region.frame is not None for region in regions)
    rows = {name: row for row, name in enumerate(natsorted({r.picture for r in regions}))}
    pixels: dict[int, dict[str, Floats]] = {}
    pictures = {}
    for region in regions:
        frame = (region.frame or 0) if numbered else rows[region.picture]
        shape = pixels.setdefault(frame, {})
        shape[unused_name(region.name, shape)] = region.points
        if region.picture and not numbered:
            pictures[frame] = region.picture
    ours = all(region.ours for region in regions)
    left = len(found) - len(regions)
    return Contours(
        {frame: shape if ours else _directed(shape) for frame, shape in sorted(pixels.items())},
        pictures=pictures,
        numbered=numbered,
        directed=ours,
        notes=(f"Left out {counted(left, 'ROI')} of a kind that is no tracing.",) if left else (),
    )


def _members(path: PathLike) -> list[tuple[str, bytes]]:
    file = checked_file(path, cells.MAX_BYTES)
    if starts_with(file, _MAGIC):
        return [(file.stem, file.read_bytes())]
    with zipfile.ZipFile(file) as archive:
        # macOS adds a hidden twin of each file.
        members = [
            m for m in archive.infolist() if re.search(r"(?i)(^|/)[^./][^/]*\.roi$", m.filename)
        ]
        if sum(member.file_size for member in members) > cells.MAX_BYTES:
            raise VocalTractError(f"unpacks to more than the limit of {cells.MAX_BYTES >> 20} MB")
        return [(PurePosixPath(m.filename).stem, archive.read(m)) for m in members]


def _region(title: str, data: bytes) -> _Region | None:
    from roifile import ROI_TYPE, ImagejRoi

    roi = ImagejRoi.frombytes(data)
    _check_whole(data)
    if roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.NOROI, ROI_TYPE.UNKNOWN):
        return None
    stored = np.asarray(roi.coordinates())
    if not len(stored) or not (np.abs(stored) <= _LARGEST_PIXEL).all():
        raise VocalTractError("has an ROI whose points are missing or lie on no picture")
    # ImageJ counts an area from its pixels' corners, and lines and points from their centres.
    is_area = roi.roitype in (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
    points = stored.astype(float) - 0.5 * is_area
    position = max(roi.t_position, roi.z_position, 0) or max(roi.position, 0)
    ours = re.search(f"{_OUR_NAME}(.+)", roi.props)
    if ours:
        picture, name = "", unquote(ours[1])
    elif automatic := _AUTOMATIC_NAME.fullmatch(title):
        position = position or int(automatic[1] or 0)
        picture, name = "", "tongue" if len(points) > 1 else "point"
    else:
        picture, name = _split_title(title)
    return _Region(position - 1 if position else None, picture, name, points, bool(ours))


def _check_whole(data: bytes) -> None:
    """roifile passes over a missing second header, which holds the frame and the name."""
    (start,) = struct.unpack_from(">i", data, 60)
    if start > 0:
        fields = struct.unpack_from(">16xii16xii", data, start)
        if any(at + 2 * size > len(data) for at, size in (fields[:2], fields[2:]) if at > 0):
            raise EOFError


def _split_title(title: str) -> tuple[str, str]:
    """Split `S16_F0952_upper-lip` into the picture's name and the structure's."""
    title = re.sub(r"-\d+$", "", title) if is_known_curve(title.rpartition("-")[0]) else title
    for gap in re.finditer("^|[_ ]", title):
        if is_known_curve(title[gap.end() :]):
            return title[: gap.start()], structure_name(title[gap.end() :])
    found = re.fullmatch(r"(.*\d)_(.+)", title)
    picture, name = found.groups() if found else ("", title)
    return picture, structure_name(name) or "curve"


def _directed(shape: Shape) -> Shape:
    """Turn the curves our way round, if a lip shows which way the speaker faces."""
    lip = shape.get("upper_lip", shape.get("lower_lip"))
    if lip is None or "tongue" not in shape:
        return shape
    facing: Facing = "left" if lip[:, 0].mean() < shape["tongue"][:, 0].mean() else "right"
    return {
        name: points[
            :: -1 if structure_for(name, len(points)).runs_backwards(points, facing) else 1
        ]
        for name, points in shape.items()
    }


def write(path: PathLike, contours: Contours) -> list[str]:
    rois = [
        _roi(frame, name, points)
        for frame in sorted(contours.pixels)
        for name, points in contours.pixels[frame].items()
    ]
    single = Path(path).suffix.lower() == ".roi"
    if single and len(rois) > 1:
        raise VocalTractError(f"can hold one ROI, not {len(rois):,}; write a .zip instead")
    with atomic_output(path) as scratch:
        if single:
            scratch.write_bytes(rois[0].tobytes())
        else:
            with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
                for roi in rois:
                    archive.writestr(f"{roi.name}.roi", roi.tobytes())
    return []


def _roi(frame: int, name: str, points: Floats) -> ImagejRoi:
    from roifile import ROI_TYPE, ImagejRoi

    if np.abs(points).max() > _LARGEST_PIXEL / 2:
        raise VocalTractError(f"cannot be written: {name} lies beyond the pixels that ImageJ has")
    safe = quote(name, safe="")
    roi = ImagejRoi.frompoints(points.astype(float), name=f"{frame + 1:04}_{safe}", position=frame)
    roi.roitype = ROI_TYPE.POLYLINE if len(points) > 1 else ROI_TYPE.POINT
    roi.props = f"{_OUR_NAME}{safe}\n"
    return roi
