"""The options that say how to read a coil recording, shared by every command that takes one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from napari_vocaltract.choices import Axis
from napari_vocaltract.cli.options import option_group

if TYPE_CHECKING:
    from napari_vocaltract.io.coil_options import CoilOptions

_NAMES_HELP = (
    "Coil names: in the file's order, as UL,LL,,T1, or by sensor, as 'Ch7=T1,Ch8=T2'. "
    "An empty name leaves a sensor out."
)


def _from_options(
    rate: Annotated[
        float | None, Option(description="Samples a second, if the file has no times.")
    ] = None,
    coils: Annotated[str | None, Option(metavar="NAMES", description=_NAMES_HELP)] = None,
    front: Annotated[Axis | None, Option(description="The file's axis towards the lips.")] = None,
    up: Annotated[Axis | None, Option(description="The file's axis that points up.")] = None,
    mm_per_unit: Annotated[float | None, Option(description="The file's unit: 10 for cm.")] = None,
    correct_head: Annotated[
        bool, Option("--correct-head", description="Remove head movement by the reference coils.")
    ] = False,
    references: Annotated[
        str | None,
        Option(metavar="SENSORS", description="The reference coils, as the file names them."),
    ] = None,
    bite_plane: Annotated[
        Path | None,
        Option(metavar="FILE", description="Rotate to this bite-plate recording's plane."),
    ] = None,
    plate: Annotated[
        str | None, Option(metavar="SENSORS", description="The bite plate's sensors.")
    ] = None,
) -> CoilOptions:
    from napari_vocaltract.io.coil_options import CoilOptions

    if plate and not bite_plane:
        raise BadParameter("it needs --bite-plane", param_hint="--plate")
    names: list[str] | dict[str, str] | None = _split(coils)
    if names and "=" in str(coils):
        if not all("=" in pair for pair in names):
            raise BadParameter("give every coil as SENSOR=NAME, or none", param_hint="--coils")
        pairs = (pair.rpartition("=") for pair in names)
        names = {sensor.strip(): name.strip() for sensor, _, name in pairs}
    return CoilOptions(
        rate,
        names,
        front,
        up,
        mm_per_unit,
        correct_head,
        _split(references),
        bite_plane,
        _split(plate),
    )


def _split(text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


with_coil_options = option_group("coil_options", _from_options)
