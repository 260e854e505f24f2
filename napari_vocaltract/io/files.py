"""First looks at a file."""

import os
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from napari_vocaltract.errors import FileError, blaming

PathLike = str | os.PathLike[str]

SQLITE_MAGIC = b"SQLite format 3\0"
MAX_TEXT_BYTES = 4 * 2**30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def head_of(file: Path, size: int = 4096) -> bytes:
    with blaming(file), file.open("rb") as stream:
        return stream.read(size)


def starts_with(path: PathLike, magic: bytes) -> bool:
    """Say whether `path` is a file that begins with these bytes."""
    with blaming(path):
        return Path(path).is_file() and head_of(Path(path), len(magic)) == magic


def checked_file(path: PathLike, max_bytes: float = inf) -> Path:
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
    # A sample of one letter lets validity alone decide: IPA would be judged a mess, and garbled.
    text = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None or "\0" in str(text)[:4096]:
        raise FileError(path, "is not a text file")
    return str(text)
