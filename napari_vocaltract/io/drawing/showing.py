"""An animation with all that goes with it, as a film or a still. PyAV and Matplotlib load late."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.sound import sound_of
from napari_vocaltract.progress import Progress, unreported


@dataclass(frozen=True)
class Filming:
    """How a film or a still is to look, and what part of the recording it shows."""

    look: Look = field(default_factory=Look)
    speed: float = 1.0
    span: tuple[float, float] | None = None
    """In seconds. A still is of its start."""


@dataclass(frozen=True)
class Show:
    animation: Animation
    source: Path | None = None
    """The recording or the film whose sound goes with it."""
    backdrop: tuple[Picture, Calibration] | None = None
    beside: Callable[[int], Picture] | None = None
    """Gives each sample's ultrasound picture."""
    facing: Facing | None = None
    """Of those pictures."""

    def styled(self, look: Look) -> Look:
        """Turn the tract to face as the ultrasound beside it does."""
        return replace(look, facing=look.facing or self.facing)

    def write_film(self, path: PathLike, filming: Filming, progress: Progress = unreported) -> None:
        from napari_vocaltract.io.drawing.film import write_film

        write_film(
            path,
            self.animation,
            self.backdrop,
            progress,
            look=self.styled(filming.look),
            audio=sound_of(self.source) if self.source else None,
            speed=filming.speed,
            span=filming.span,
            beside=self.beside,
        )

    def write_still(self, path: PathLike, filming: Filming) -> None:
        from napari_vocaltract.io.drawing.still import write_still

        times = self.animation.times
        seconds = max(filming.span[0], times[0]) if filming.span else times[0]
        if seconds > times[-1]:
            raise FileError(path, f"would show {seconds:g} s, after the end at {times[-1]:g} s")
        sample = self.animation.recording.sample_at(seconds)
        raw, look = self.beside(sample) if self.beside else None, self.styled(filming.look)
        write_still(path, self.animation, sample, self.backdrop, look=look, beside=raw)
