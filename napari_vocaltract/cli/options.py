"""The arguments and options that several commands share."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import wraps
from math import isfinite
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract import choices
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.wording import numbers_in


def _checked_scale(mm_per_pixel: float | None) -> float | None:
    from napari_vocaltract.geometry.calibration import checked_scale

    return None if mm_per_pixel is None else checked_scale(mm_per_pixel)


def _checked_place(place: tuple[float, float] | None) -> tuple[float, float] | None:
    if place and not all(map(isfinite, place)):
        raise VocalTractError("the probe's origin must be two numbers")
    return place


Command = Callable[..., None]
ContourFile = Annotated[Path, Argument(metavar="CONTOURS")]
ScanFile = Annotated[Path, Argument(metavar="SCAN")]
ProjectFile = Annotated[Path, Argument(metavar="PROJECT")]
ScanName = Annotated[
    str, Argument(metavar="SCAN", description="The scan's name, as `info` lists it.")
]
Speaker = Annotated[str | None, Option(description="Needed when the project has several.")]
TracingSet = Annotated[
    str | None, Option("--set", description="The tracing set. By default, the first.")
]
Frame = Annotated[int, Option(description="The frame of the scan.")]
RecordingName = Annotated[str | None, Option(description="Its name. By default, the first.")]
Output = Annotated[Path, Option("--output", "-o", description="The file to write.")]
Scale = Annotated[
    float | None,
    Option(
        description="The size of a pixel, where the file does not say.", callback=_checked_scale
    ),
]
Facing = Annotated[
    choices.Facing | None, Option(description="The side of the picture that the lips are on.")
]
Modality = Annotated[choices.Modality | None, Option(description="What made the pictures.")]
ContourFormat = Annotated[
    choices.ContourFormat | None,
    Option(
        "--format",
        description="For contours. By default .con, .tsv and .zip choose, and else table.",
    ),
]
SourceRecording = Annotated[
    str | None,
    Option(
        "--from-recording",
        description="Which one, by name or number, if a contour file has several.",
    ),
]
Correction = Annotated[
    tuple[float, float, float] | None,
    Option(
        metavar="SCALE X Y",
        description="Scale contours, negatively to mirror them, and shift them in pixels. By "
        "default this is found from the pictures; 1 0 0 takes them as they are.",
    ),
]
Offset = Annotated[
    float | None,
    Option("--slice", description="A volume's slice, in mm to the speaker's right of the midline."),
]
ProbeOrigin = Annotated[
    tuple[float, float] | None,
    Option(metavar="X Y", description="The fan's apex, in pixels.", callback=_checked_place),
]
SHIFT = Option(metavar="X Y", description="Move what is placed forward and up, in mm.")
ROTATE = Option(description="Turn what is placed, in degrees that raise the lips.")
DYNAMICS_HELP = "reverting is learnt from the recording, and smoothed. identity is the paper's."
Distances = Annotated[
    str | None,
    Option(metavar="MM", description="The tongue coils' distances from the tip, as 10,30,50."),
]
PalateFile = Annotated[
    Path | None,
    Option("--palate", description="A palate trace, or a recording of a coil swept along it."),
]


def as_correction(given: Correction) -> vt.Correction | None:
    return vt.Correction(abs(given[0]), given[1], given[2], given[0] < 0) if given else None


def as_distances(text: Distances) -> list[float] | None:
    return numbers_in(text or "") or None


def _parameters_of(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    """A group's own type is imported only for checking, so that `--help` loads no library."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def option_group(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Make a decorator that shows Typer the options of `gather` in place of one parameter."""
    shared = _parameters_of(gather)

    def decorate(command: Command) -> Command:
        own = [p for p in _parameters_of(command).values() if p.name != name]

        @wraps(command)
        def run(**values: Any) -> None:
            gathered = gather(**{option: values.pop(option) for option in shared})
            command(**values, **{name: gathered})

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
