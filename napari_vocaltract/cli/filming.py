"""The options that say how a film or a still looks, shared by every command that writes one."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Annotated

from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.choices import Facing, Style
from napari_vocaltract.cli.options import option_group


@dataclass(frozen=True)
class FilmOptions:
    style: Annotated[
        Style | None,
        Option(description="By default, outlines if there is a scan to put them on."),
    ] = None
    show_coils: Annotated[bool, Option("--show-coils/--hide-coils", description="With trails.")] = (
        True
    )
    uncertainty: Annotated[bool, Option("--uncertainty", description="Draw the 90% band.")] = False
    target: Annotated[
        float | None,
        Option(metavar="SECONDS", description="Hold the shape at this time as a target."),
    ] = None
    facing: Annotated[Facing | None, Option(description="By default, as the scan faces.")] = None
    speed: Annotated[float, Option(ge=0.05, le=4, description="0.25 is four times slower.")] = 1.0
    start: Annotated[
        float | None,
        Option("--start", metavar="SECONDS", description="Of a film, or a still's time."),
    ] = None
    stop: Annotated[float | None, Option("--stop", metavar="SECONDS", description="Of a film.")] = (
        None
    )

    def for_animation(self, animation: Callable[[], vt.Animation]) -> vt.Filming:
        """Return the choices. `animation` is called only if a target is to be taken from it."""
        target = None
        if self.target is not None:
            target = (moving := animation()).shape(moving.recording.sample_at(self.target))
        look = vt.Look(
            self.style,
            coils=self.show_coils,
            uncertainty=self.uncertainty,
            target=target,
            facing=self.facing,
        )
        span = -inf if self.start is None else self.start, inf if self.stop is None else self.stop
        return vt.Filming(look, self.speed, None if span == (-inf, inf) else span)


with_film_options = option_group("film_options", FilmOptions)
