"""Writing a file so that it appears whole or not at all."""

import errno
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from mimetypes import guess_type
from pathlib import Path

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, starts_with

_SCRATCH = ".partial-"
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_ABANDONED_SECONDS = 24 * 3600


def is_figure_name(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".png", ".svg", ".pdf")


def is_film_or_picture_name(path: PathLike) -> bool:
    return (guess_type(path)[0] or "").startswith(("video/", "image/"))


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
    if not os.access(path.resolve().parent, os.W_OK):
        raise FileError(path, "its folder is read-only")
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(path, "is read-only")
    return path


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    target = check_output(path).resolve()
    scratch = target.with_name(f"{_SCRATCH}{secrets.token_hex(4)}{target.suffix}")
    _remove_abandoned(target.parent)
    with blaming(path):
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            try:
                scratch.replace(target)
            except PermissionError as error:  # Windows does not replace a file that is open.
                raise FileError(
                    path, "cannot be replaced; close any program that has it open"
                ) from error
        except Exception as error:
            # An encoder that fails again as it closes hides the cause behind an error of its own.
            if isinstance(cause := error.__context__, OSError) and cause.errno in _NO_ROOM:
                raise FileError(path, os.strerror(cause.errno)) from error
            raise
        finally:
            with suppress(OSError):  # It must not hide why the writing failed.
                scratch.unlink()


@cache
def _remove_abandoned(folder: Path) -> None:
    """Remove, once a run, the scratch files that killed processes have left in a folder."""
    for scratch in folder.glob(f"{_SCRATCH}{'[0-9a-f]' * 8}*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS:
                scratch.unlink()
