"""Writing a file so that it appears whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, starts_with


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse a destination that cannot be written, or that holds an input or a project."""
    path = Path(path)
    with blaming(path):
        if not path.parent.is_dir():
            raise FileError(path, "its folder does not exist")
        if path.exists() and not path.is_file():
            raise FileError(path, "is a folder or a device, not a file to write")
        if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
            raise FileError(path, "is an input, and inputs are never overwritten")
    if starts_with(path, SQLITE_MAGIC):
        raise FileError(path, "is a project, and projects are never overwritten")
    return path


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    target = check_output(path).resolve()
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}{target.suffix}")
    with blaming(path):
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
