"""One entry point for contours, whatever wrote them."""

import csv
import re
from collections.abc import Callable

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.contour_table import Contours, is_contour_header, read_contour_table
from napari_vocaltract.io.contours import aaa, deeplabcut, edgetrak, getcontours, imagej, ultratrace
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.recordings.outlines import is_outline, read_outline
from napari_vocaltract.wording import listed

Reader = Callable[[PathLike], Contours | dict[str, Contours]]
"""Returns contours by recording if the recordings' frame numbers would clash."""


_READERS: list[tuple[Callable[[Head], bool], Reader]] = [
    (imagej.recognises, imagej.read),
    (getcontours.recognises_mat, getcontours.read_mat),
    (ultratrace.recognises, ultratrace.read),
    (deeplabcut.recognises, deeplabcut.read),
    (lambda head: head.has_columns(is_contour_header), read_contour_table),
    (lambda head: head.has_columns(getcontours.is_header), getcontours.read_text_export),
    (aaa.recognises, aaa.read),
    (edgetrak.recognises, edgetrak.read),
]


def _reader_for(path: PathLike) -> Reader | None:
    with blaming(path):
        head = Head.of(path)
        readers = (read for recognises, read in _READERS if head.lines and recognises(head))
        return next(readers, None)


def is_contours(path: PathLike) -> bool:
    """Say whether a file starts as contours do, whole or not."""
    try:
        return _reader_for(path) is not None or is_outline(path)
    except VocalTractError:
        return False


def _is_bare_outline(path: PathLike) -> bool:
    return _reader_for(path) is None and is_outline(path)


def _read(path: PathLike) -> Contours | dict[str, Contours]:
    # The table's reader says best what an unknown file lacks.
    read = _reader_for(path) or read_contour_table
    with blaming(path):
        try:
            found = read(path)
        except csv.Error as error:
            raise VocalTractError("is damaged: its text cannot be split into cells") from error
    if not (found.traced if isinstance(found, Contours) else found):
        raise FileError(path, "holds no traced contour")
    return found


def _by_recording(found: Contours | dict[str, Contours]) -> dict[str, Contours]:
    if not isinstance(found, Contours):
        return found
    frames: dict[str, dict[int, int]] = {}
    for frame, name in (found.recordings or found.scans).items():
        frames.setdefault(name, {})[frame] = frame
    return {name: found.renumbered(own) for name, own in frames.items()}


def recordings_in(path: PathLike) -> list[str]:
    """Return the names that `read_contours` takes as `recording`: none for most formats."""
    return [] if _is_bare_outline(path) else list(_by_recording(_read(path)))


def read_contours(path: PathLike, recording: str | None = None) -> Contours:
    """Read a file of contours, or one recording of it, given by name or by number from 1.

    For a file of several speakers' palates, `recording` is the speaker.
    """
    if _is_bare_outline(path):
        return Contours(millimetres={0: read_outline(path, recording)}, numbered=False)
    found = _read(path)
    if recording is None and isinstance(found, Contours):
        return found
    choices = _by_recording(found)
    if not choices:
        raise FileError(path, "names no recordings to choose from")
    if recording is None:
        if len(choices) > 1:
            raise FileError(path, f"holds several recordings; choose one of {listed(choices)}")
        return next(iter(choices.values()))
    if recording in choices:
        return choices[recording]
    if re.fullmatch("[0-9]{1,6}", recording) and 0 < int(recording) <= len(choices):
        return list(choices.values())[int(recording) - 1]
    raise FileError(path, f"has no recording {recording}, only {listed(choices)}")
