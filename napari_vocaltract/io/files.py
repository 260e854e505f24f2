"""First looks at a file."""

import os
from pathlib import Path

from charset_normalizer import from_bytes

from napari_vocaltract.errors import FileError, blaming

PathLike = str | os.PathLike[str]

SQLITE_MAGIC = b"SQLite format 3\0"
MAX_TEXT_BYTES = 4 * 2**30


def starts_with(path: PathLike, magic: bytes) -> bool:
    """Say whether `path` is a file that begins with these bytes."""
    with blaming(path):
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return file.read(len(magic)) == magic


def checked_file(path: PathLike, max_bytes: float = float("inf")) -> Path:
    """Return the path of a file that exists, holds something, and is not too large."""
    path = Path(path)
    with blaming(path):
        size = path.stat().st_size
    if not path.is_file():
        raise FileError(path, "is a folder or a device, not a file")
    if size == 0:
        raise FileError(path, "is empty")
    if size > max_bytes:
        raise FileError(path, f"is larger than the limit of {max_bytes / 2**20:,.0f} MB")
    return path


def read_text(path: PathLike) -> str:
    """Return a text file as Excel, Praat or a script saved it."""
    with blaming(path):
        data = checked_file(path, MAX_TEXT_BYTES).read_bytes()
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text)[:4096]:
        raise FileError(path, "is not a text file")
    return str(text)
