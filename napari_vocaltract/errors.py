"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class VocalTractError(Exception):
    """Something that the user can put right. The message is one line and says what."""


class FileError(VocalTractError):
    """A fault that lies with one file."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, " ".join(cause.split())

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class UnknownRateError(FileError):
    """A recording has no times, and no rate was given."""

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path, "has no times, so give its sampling rate (--rate)")


class CancelledError(Exception):
    """The user stopped the work. It is no fault, so nothing that goes on past faults stops it."""


@contextmanager
def blaming(path: str | PathLike[str]) -> Iterator[None]:
    """Name `path` in any user's or operating system's error that names no file yet."""
    try:
        yield
    except FileError:
        raise
    except VocalTractError as error:
        raise FileError(path, str(error)) from error
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from error
