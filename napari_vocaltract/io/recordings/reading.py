"""The one entry point for recordings."""

from collections.abc import Mapping, Sequence

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.recordings.formats import read_sensors
from napari_vocaltract.io.recordings.inference import infer_setup
from napari_vocaltract.io.recordings.setup import Setup, arrange


def read_recording(
    path: PathLike,
    rate: float | None = None,
    *,
    setup: Setup | None = None,
    coils: Mapping[str, str] | Sequence[str] | None = None,
    front: Axis | None = None,
    up: Axis | None = None,
    mm_per_unit: float | None = None,
) -> Recording:
    """Read an EMA or microbeam recording of any format, in anatomical millimetres.

    `rate`, in samples a second, stands in for missing times. Give a session's `setup`, or any of
    the other choices; the rest is inferred, and the result's `doubts` say what was guessed.
    """
    if setup and any(choice is not None for choice in (coils, front, up, mm_per_unit)):
        raise FileError(path, "takes either a setup or coils, axes and unit, not both")
    sensors = read_sensors(path, rate)
    setup = setup or infer_setup(sensors, coils=coils, front=front, up=up, mm_per_unit=mm_per_unit)
    return arrange(sensors, setup)
