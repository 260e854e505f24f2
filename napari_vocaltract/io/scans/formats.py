"""Telling formats apart by their first bytes, and listing the files of a folder."""

import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path

from natsort import natsort_keygen, ns

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import head_of


class Format(Enum):
    """Each format with the pattern that its files start with. The first match counts."""

    DICOM = rb".{128}DICM|\x08\x00[\x00\x05\x08\x16]\x00(UL|CS|UI|.\x00\x00\x00)"
    NIFTI = rb".{344}n[+i]1\x00|.{4}n[+i]2\x00"
    AVI = rb"RIFF.{4}AVI "
    MP4 = rb".{4}(ftyp(?!M4A |hei|avif)|moov)|[\x00-\x08].{3}(mdat|wide|free)"
    MATROSKA = rb"\x1a\x45\xdf\xa3"
    TIFF = rb"II[*+]\x00|MM\x00[*+]"
    PICTURE = rb"\x89PNG|\xff\xd8\xff|BM.{4}\x00{4}|P[56]\s+[#\d]|RIFF.{4}WEBP"
    SCAN_LINE_PARAMETERS = rb"(\xef\xbb\xbf|[^\x00]*\n)?NumVectors *= *\d"
    SCAN_LINES = rb"(?!)"  # They have no header, so only their suffix tells.


VIDEOS = (Format.AVI, Format.MP4, Format.MATROSKA)
PARAMETER_ENDINGS = (".param", "US.txt")
EXPORT_MARK = "Exported by napari-vocaltract"
"""As a PNG's text or an MP4's comment, this keeps the file from joining the scan it lies in."""
GZIP_START = b"\x1f\x8b"

_PASSED_OVER = re.compile(r"^\.|\.vocaltract(-journal)?$")
_SUFFIXES = re.compile(
    r"\.(nii(\.gz)?|dcm|ima|avi|mp4|m4v|mov|mkv|webm|tiff?|png|jpe?g|bmp|p[gp]m|webp|ult)$", re.I
)
_HEAD_BYTES = 4096
_natural = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


def format_of(file: Path) -> Format | None:
    """Return the format of a file, or None if it is no scan."""
    if not file.is_file():
        return None
    if file.suffix.lower() == ".ult":
        return Format.SCAN_LINES
    head, candidates = head_of(file, _HEAD_BYTES), list(Format)
    if head.startswith(GZIP_START):
        candidates = [Format.NIFTI]
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    return next((kind for kind in candidates if re.match(kind.value, head, re.DOTALL)), None)


def formats_in(folder: Path) -> dict[Path, Format | None]:
    """Return the format of each entry, without our own exports if there is any other scan."""
    kinds = {entry: format_of(entry) for entry in contents(folder)}
    others = {entry: kind for entry, kind in kinds.items() if not _is_export(entry, kind)}
    return others if any(others.values()) else kinds


def _is_export(file: Path, kind: Format | None) -> bool:
    if kind not in (Format.PICTURE, Format.MP4):
        return False
    with blaming(file), file.open("rb") as stream:
        if kind is Format.MP4:  # Its comment comes last.
            stream.seek(max(0, file.stat().st_size - _HEAD_BYTES))
        return EXPORT_MARK.encode() in stream.read(_HEAD_BYTES)


def main_file(file: Path) -> Path:
    """Return the file that stands for a scan in two files, given either. Others are their own."""
    if format_of(file) is Format.SCAN_LINE_PARAMETERS:
        ending = "|".join(map(re.escape, PARAMETER_ENDINGS))
        name = re.sub(f"({ending})$", "", file.name, flags=re.IGNORECASE) + ".ult"
        if scan_lines := sibling(file, [name]):
            return scan_lines
        raise FileError(file, f"describes ultrasound scan lines, but {name} is not beside it")
    if file.suffix.lower() == ".img" and file.is_file():
        header = sibling(file, [f"{file.stem}.hdr"])
        if header and format_of(header) is Format.NIFTI:
            return header
    return file


def sibling(file: Path, names: Sequence[str]) -> Path | None:
    """Return the first file with one of these names beside `file`, in any letter case."""
    with blaming(file):
        for name in names:
            if file.with_name(name).is_file():
                return file.with_name(name)
        beside = {entry.name.casefold(): entry for entry in file.parent.iterdir()}
    return next((beside[name] for name in map(str.casefold, names) if name in beside), None)


def required_format(file: Path) -> Format:
    """Return the format of a file that has to be a scan."""
    with blaming(file):
        if kind := format_of(file):
            return kind
        if not file.exists():
            raise FileError(file, "does not exist")
        if file.stat().st_size == 0:
            raise FileError(file, "is empty")
    raise FileError(
        file, "is not a DICOM, NIfTI, .ult, video or picture file, or its start is damaged"
    )


def is_named_like_a_scan(file: Path) -> bool:
    return bool(_SUFFIXES.search(file.name))


def name_of(path: Path) -> str:
    """Return a folder's name, or a file's without its suffixes."""
    if path.is_dir():
        return path.resolve().name
    name = _SUFFIXES.sub("", path.name)
    # What follows the last dot of IM.0001 is no suffix.
    return re.sub(r"(\.[A-Za-z]\w{0,3})+$", "", name) or name if name == path.name else name


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (_natural(path), path.parts))


def contents(folder: Path) -> list[Path]:
    """Return what a folder holds, in natural order and without hidden entries or projects.

    Merely opening and closing a project's file would drop this process's SQLite lock on it.
    """
    with blaming(folder):
        names = [entry.name for entry in folder.iterdir() if not _PASSED_OVER.search(entry.name)]
    return [folder / name for name in sorted(sorted(names), key=_natural)]


def refuse_broken_siblings(members: Iterable[Path], strays: Iterable[Path]) -> None:
    """Raise for a stray file that is numbered like the members of a series: it was one."""
    patterns = {_numbering(member) for member in members}
    for stray in strays:
        if _numbering(stray) in patterns and stray.is_file():
            required_format(stray)


def _numbering(file: Path) -> str:
    return re.sub(r"\d+", "0", file.name)
