"""Live mode: each new picture is tracked and drives the tract, from the past alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.ultrasound.following import Follower
from napari_vocaltract.animation.ultrasound.sighting import TONGUE, Sighting
from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.scans import Scan
from napari_vocaltract.io.scans.stream import open_stream
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.project.modelling.ultrasound import (
    contour_placement,
    generic_tract,
    scan_placement,
    ultrasound_model,
)
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracking.chunks import Job, learn_tracker
from napari_vocaltract.project.tracking.runs import scan_job
from napari_vocaltract.project.tracking.tables import tracking_job
from napari_vocaltract.tracing.track import Tracker


@dataclass(frozen=True)
class LiveFrame:
    picture: Picture
    tongue: Floats
    """(points, 2) in the picture's pixels, with no points while tracking is lost."""
    animation: Animation
    """Of this one sample."""


class Live:
    """A source of pictures that drives a model. It needs no study once it is made."""

    def __init__(
        self,
        tracker: Tracker,
        facing: Facing,
        model: ShapeModel,
        placement: Rigid,
        source: str | Path,
    ) -> None:
        self.model, self.placement = model, placement
        self.calibration = Calibration(tracker.mm_per_pixel, facing)
        self._tracker, self._follower = tracker, Follower(model, placement)
        self._stream = open_stream(source)

    def frames(self) -> Iterator[LiveFrame]:
        """Yield the newest frame each time, until the source ends or `close` is called."""
        for time, picture in self._stream.frames():
            with blaming(self._stream.name):
                frame = self.step(time, picture)
            yield frame

    def step(self, time: float, picture: Picture) -> LiveFrame:
        """Take one picture to a tract shape."""
        found = self._tracker.track([picture])
        pixels, errors = found.points[TONGUE][0], found.error_mm[TONGUE][0]
        seen = Sighting.of(self.calibration.to_mm(pixels), errors, found.inferred[TONGUE][0])
        animation = self._follower.follow(np.array([time]), [seen])
        return LiveFrame(picture, pixels if seen else pixels[:0], animation)

    def close(self) -> None:
        """End `frames`. Any thread may call it."""
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def live_from_files(
    scan: Scan,
    keys: Contours,
    source: str | Path | None = None,
    *,
    model: ShapeModel | None = None,
    palate: Floats | None = None,
    mm_per_pixel: float | None = None,
    facing: Facing | None = None,
    modality: Modality | None = None,
) -> Live:
    """Learn the speaker from a scan's traced frames, and open `source`, by default that scan.

    With no `model` the tract is generic. `palate` is in the scan's millimetres.
    """
    if (facing := facing or scan.facing) is None:
        raise FileError(scan.path, "does not say on which side the lips are; give --facing")
    job, _ = tracking_job(scan, keys, mm_per_pixel, modality, facing)
    tracker = _tongue_tracker(job)
    contours = keys.calibrated(Calibration(job.mm_per_pixel, facing))
    model = model or generic_tract(contours, palate)
    placement = contour_placement(model, contours, palate)
    return Live(tracker, facing, model, placement, scan.path if source is None else source)


def live_from_study(study: Study, scan: ScanEntry, source: str | Path | None = None) -> Live:
    """Learn the speaker from a scan and its session, and open `source`, by default that scan."""
    facing, model = scan.calibration().facing, ultrasound_model(study, scan, refit=False)
    tracker, placement = _tongue_tracker(scan_job(study, scan)), scan_placement(study, scan, model)
    return Live(tracker, facing, model, placement, scan.path if source is None else source)


def _tongue_tracker(job: Job) -> Tracker:
    if not any(TONGUE in key.shape for key in job.keys):
        raise VocalTractError("trace the tongue in at least one frame first")
    return learn_tracker(job)
