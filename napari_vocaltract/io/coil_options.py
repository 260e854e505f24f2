"""What a user can say about a coil recording that its file does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import check_output
from napari_vocaltract.io.recordings import (
    Axis,
    Sensors,
    Setup,
    arrange,
    infer_setup,
    read_sensors,
    with_bite_plane,
    with_head_correction,
)


@dataclass(frozen=True)
class CoilOptions:
    """Whatever is left as None is taken from the file, or inferred from the coils' anatomy."""

    rate: float | None = None
    coils: Mapping[str, str] | Sequence[str] | None = None
    """Our names by the file's sensor names, or in the file's order. "" leaves a sensor out."""
    front: Axis | None = None
    up: Axis | None = None
    mm_per_unit: float | None = None
    correct_head: bool = False
    references: Sequence[str] | None = None
    """The sensors to correct head movement by. Naming them turns the correction on."""
    bite_plane: Path | None = None
    """A recording with a bite plate."""
    plate: Sequence[str] | None = None
    """The sensors on that plate."""

    def setup_for(self, sensors: Sensors) -> Setup:
        with blaming(sensors.path):
            setup = infer_setup(
                sensors,
                coils=self.coils,
                front=self.front,
                up=self.up,
                mm_per_unit=self.mm_per_unit,
            )
            if self.correct_head or self.references:
                setup = with_head_correction(setup, sensors, self.references)
        if self.bite_plane:
            with blaming(self.bite_plane):
                setup = with_bite_plane(setup, read_sensors(self.bite_plane, self.rate), self.plate)
        return setup

    def read(self, path: PathLike, output: PathLike | None = None) -> Recording:
        """Read a recording, and refuse an `output` that is one of its files."""
        return self.read_with_setup(path, output)[0]

    def read_with_setup(self, path: PathLike, output: PathLike | None) -> tuple[Recording, Setup]:
        sensors = read_sensors(path, self.rate)
        if output:
            check_output(output, [*sensors.files, self.bite_plane or path])
        with blaming(path):
            return arrange(sensors, setup := self.setup_for(sensors)), setup
