"""A palate for a coil recording, from any kind of file that can hold one."""

from dataclasses import replace

from napari_vocaltract.animation.reconstruction import palate_from_trace
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.io.contours import is_contours, read_contours
from napari_vocaltract.io.files import PathLike, checked_file
from napari_vocaltract.io.recordings import Setup, arrange, is_recording, read_palate, read_sensors
from napari_vocaltract.io.recordings.outlines import is_outline

_OUTLINES = ("hard_palate", "pharynx_wall")
# The order of a trace's samples matters, but not their times.
_ANY_RATE = 100.0


def read_outlines(path: PathLike, setup: Setup, recording: str | None = None) -> Shape:
    """Return `hard_palate`, `pharynx_wall` or both, in a recording's millimetres.

    A system's own palate file and a palate-trace recording are read as its coils are. A contour
    file is taken to be in millimetres already.
    """
    with blaming(checked_file(path)):
        if is_outline(path):
            return read_palate(path, setup, recording)
        if is_recording(path):
            sensors = read_sensors(path, _ANY_RATE)
            probes = {name: name for name in sensors.positions if name not in setup.references}
            trace = arrange(sensors, replace(setup, coils=probes))
            return {"hard_palate": palate_from_trace(trace)}
        if not is_contours(path):
            kinds = "contours, a palate-trace recording, or columns x and y with no others"
            raise FileError(path, f"is not a palate, which is {kinds}")
        for shape in read_contours(path).millimetres.values():
            if "hard_palate" in shape:
                return {name: shape[name] for name in _OUTLINES if name in shape}
    raise FileError(path, "has no hard_palate in millimetres")


def read_palate_for(path: PathLike, setup: Setup, recording: str | None = None) -> Floats:
    """Return the palate alone, or refuse a file that has only a pharynx wall."""
    if (palate := read_outlines(path, setup, recording).get("hard_palate")) is None:
        raise FileError(path, "runs up and down, like a pharynx wall and not a palate")
    return palate
