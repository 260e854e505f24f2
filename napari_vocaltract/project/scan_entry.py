"""What a project knows of a scan without opening its file."""

from dataclasses import dataclass
from pathlib import Path

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slice_choice import Slice
from napari_vocaltract.io.scans import Scan, fingerprint, open_scan
from napari_vocaltract.project.sites import Site
from napari_vocaltract.wording import listed


@dataclass(frozen=True)
class Source:
    """What any process needs to open a scan."""

    path: Path
    plane: Plane | None
    fingerprint: str

    def open(self) -> Scan:
        """Return the pictures, or refuse a file that is not the one that was added."""
        if not self.path.exists():
            raise FileError(self.path, "is no longer there; locate it to see its pictures")
        scan = open_scan(self.path, self.plane)
        if fingerprint(scan) != self.fingerprint:
            raise FileError(self.path, "has changed since it was added; locate the original")
        return scan


@dataclass(frozen=True)
class ScanEntry:
    """A scan in one view."""

    id: int
    session: int
    view: int
    path: Path
    fingerprint: str
    name: str
    label: str
    frames: int
    shape: tuple[int, int]
    modality: Modality | None
    mm_per_pixel: float | None
    facing: Facing | None
    plane: Plane | None
    slice: Slice | None

    @property
    def source(self) -> Source:
        return Source(self.path, self.plane, self.fingerprint)

    def site(self, frame: int = 0) -> Site:
        if not 0 <= frame < self.frames:
            raise VocalTractError(f"{self.name} has no frame {frame}, only 0 to {self.frames - 1}")
        return Site(self.view, frame)

    def title(self, frame: int) -> str:
        return self.name if self.frames == 1 else f"{self.name} frame {frame}"

    @property
    def unknown(self) -> list[str]:
        """What the user has yet to say about the scan."""
        facts = {"scale": self.mm_per_pixel, "facing": self.facing, "modality": self.modality}
        return [fact for fact, value in facts.items() if value is None]

    def calibration(self) -> Calibration:
        if self.mm_per_pixel is None or self.facing is None:
            lacking = listed(fact for fact in self.unknown if fact != "modality")
            raise VocalTractError(f"set the {lacking} of {self.name} first")
        return Calibration(self.mm_per_pixel, self.facing)
