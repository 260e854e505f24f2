"""What a user can say about a coil recording that its file does not."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.companions import audio_beside, labels_beside
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token, as_phones, read_labels
from napari_vocaltract.io.output import check_output
from napari_vocaltract.io.palate_file import read_palate_for
from napari_vocaltract.io.recordings import (
    Sensors,
    Setup,
    arrange,
    infer_setup,
    palate_beside,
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

    def read(self, path: PathLike, *outputs: PathLike) -> Recording:
        """Read a recording, and refuse any of `outputs` that is one of its files."""
        return self._read(path, outputs)[0]

    def read_whole(
        self,
        path: PathLike,
        *outputs: PathLike,
        labels: PathLike | None = None,
        palate: PathLike | None = None,
    ) -> Recording:
        """Read a recording with its phones and palate: these files, or those beside it."""
        recording, sensors, setup = self._read(path, outputs)
        tokens, line, doubts = [Token(*token) for token in sensors.tokens], None, [*setup.doubts]
        with _sparing("The labels", doubts, given=labels):
            if found := labels or labels_beside(path):
                tokens = read_labels(found)
        with _sparing("The palate", doubts, given=palate):
            if found := palate or palate_beside(path):
                line = read_palate_for(found, setup, Path(path).stem)
        return replace(recording, phones=as_phones(tokens), palate=line, doubts=tuple(doubts))

    def _read(
        self, path: PathLike, outputs: Sequence[PathLike]
    ) -> tuple[Recording, Sensors, Setup]:
        sensors = read_sensors(path, self.rate)
        for output in outputs:
            companions = (find(path) for find in (audio_beside, labels_beside, palate_beside))
            check_output(output, [*sensors.files, *filter(None, [self.bite_plane, *companions])])
        with blaming(path):
            return arrange(sensors, setup := self.setup_for(sensors)), sensors, setup


@contextmanager
def _sparing(what: str, doubts: list[str], given: PathLike | None) -> Iterator[None]:
    """Do without a damaged file that the user did not ask for."""
    try:
        yield
    except FileError as error:
        if given:
            raise
        doubts.append(f"{what} could not be used. {error}.")
