"""What has to be decided while files are imported."""

from dataclasses import dataclass, field
from pathlib import Path

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import FileError, UnknownRateError
from napari_vocaltract.io.coil_options import CoilOptions
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours.landing import Correction, Target, land, suggest_correction
from napari_vocaltract.io.recordings import Sensors, Setup, read_sensors
from napari_vocaltract.io.scans import Scan, find_probe_origin


@dataclass(frozen=True)
class Arrival:
    """Contours that are about to land on a scan."""

    name: str
    contours: Contours
    scan: Scan
    target: Target

    @classmethod
    def at(
        cls,
        name: str,
        contours: Contours,
        scan: Scan,
        mm_per_pixel: float | None,
        facing: Facing | None,
        modality: Modality | None,
        probe_origin: tuple[float, float] | None = None,
    ) -> Arrival:
        """What is given overrides what the scan says."""
        if probe_origin is None and (modality or scan.modality) == "ultrasound":
            probe_origin = find_probe_origin(scan)
        calibration = (mm_per_pixel or scan.mm_per_pixel, facing or scan.facing, probe_origin)
        target = Target(scan.shape, scan.frames, scan.times, scan.frame_names, *calibration)
        return cls(name, contours, scan, target)

    def suggestion(self) -> Correction:
        return suggest_correction(self.contours, self.target, self.scan.frame)


@dataclass
class Decisions:
    """The answers given beforehand, as on the command line. The panel asks instead."""

    coil_options: CoilOptions = field(default_factory=CoilOptions)
    correction: Correction | None = None
    """For contours. With None, it is found from the pictures."""
    replace: bool = False
    """Whether contours may take the place of tracings that are there."""
    source_recording: str | None = None
    """Which recording to take from a contour file that holds several."""
    to: str | None = None
    """The name of the scan or recording that contours, palates and labels belong to."""
    notes: list[str] = field(default_factory=list)
    """Collects what the user should be told."""

    @property
    def overrides_coils(self) -> bool:
        """Whether the user has said how to read coils, so that no earlier session's way applies."""
        return self.coil_options != CoilOptions(self.coil_options.rate)

    def read_sensors(self, path: Path, usual_rate: float | None) -> tuple[Sensors, float | None]:
        """Return a file's sensors, and the rate that it had to be given."""
        rate = self.coil_options.rate
        try:
            return read_sensors(path, rate), rate
        except UnknownRateError as error:
            rate = usual_rate or self.ask_rate(error)
            return read_sensors(path, rate), rate

    def ask_rate(self, error: FileError) -> float:
        raise error

    def coil_setup(self, sensors: Sensors) -> Setup:
        setup = self.coil_options.setup_for(sensors)
        self.notes += setup.doubts
        return setup

    def choose_recording(self, path: Path, names: list[str]) -> str | None:
        return self.source_recording

    def land(self, arrival: Arrival) -> Contours:
        """Return the contours in the scan's pixels and frames."""
        landing = land(arrival.contours, arrival.target, self.correct(arrival))
        self.notes += landing.notes
        return landing.contours

    def correct(self, arrival: Arrival) -> Correction:
        if self.correction:
            return self.correction
        found = arrival.suggestion()
        if found != Correction():
            self.notes.append(
                f"To fit the pictures, {arrival.name} was{' mirrored,' * found.mirror} scaled by "
                f"{found.scale:.3g} and shifted by {found.x:.1f}, {found.y:.1f} pixels."
            )
        return found

    def may_replace(self, name: str, count: int) -> bool:
        return self.replace
