"""What every scan offers, whatever its format."""

from abc import ABC, abstractmethod
from pathlib import Path

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.geometry.volumes.plane import Plane


class Scan(ABC):
    """A sequence of grey pictures with square pixels, read on demand.

    Whatever the file does not say is None. No patient detail is kept.
    """

    path: Path
    """Given to `open_scan`, this opens the same scan again."""
    files: tuple[Path, ...]
    """Every file that the pictures come from."""
    name: str
    """The file's or folder's name without suffixes."""
    frames: int
    shape: tuple[int, int]
    """Rows and columns."""
    fps: float | None = None
    times: Floats | None = None
    """Each frame's time in seconds, from the first sample of the sound if there is any."""
    frame_names: tuple[str, ...] | None = None
    """Each picture's name, for a folder of pictures."""
    mm_per_pixel: float | None = None
    facing: Facing | None = None
    modality: Modality | None = None
    plane: Plane | None = None
    """The slice shown, for a volume."""
    probe_origin: tuple[float, float] | None = None
    """The x and y in pixels of an ultrasound fan's apex, which may lie outside the picture."""
    prompt: str | None = None
    """What the speaker was asked to say."""
    has_audio: bool = False
    """Whether the file has a sound track of its own, for `open_audio(path)`."""
    notes: tuple[str, ...] = ()
    """Doubts about the file to show to the user, a sentence each."""

    def frame(self, index: int) -> Picture:
        """Return one picture. Callers must not write to it."""
        if not 0 <= index < self.frames:
            raise FileError(self.path, f"has no frame {index}, only 0 to {self.frames - 1}")
        return self._read(index)

    @abstractmethod
    def _read(self, index: int) -> Picture: ...


def mean_rate(times: Floats | None) -> float | None:
    """Return the frames a second that these frame times amount to."""
    if times is None or times[-1] <= times[0]:
        return None
    return (len(times) - 1) / float(times[-1] - times[0])
