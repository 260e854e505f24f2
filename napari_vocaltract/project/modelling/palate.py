"""A palate built from tracked tongues."""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import unbroken
from napari_vocaltract.geometry.envelope import upper_envelope
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.project.pictures import Pictures
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Study

_MOST_TONGUES = 20_000
ORIGIN_BELOW_MM = 40
"""How far under the mean tongue a probe is taken to be when its place is not known."""


@dataclass(frozen=True)
class Palate:
    """From front to back, in pixels, with NaN where the tongue never touched."""

    pixels: Floats
    calibration: Calibration
    lower_bound: bool
    """True unless it is from a swallow: in speech the tongue may stop short of the palate."""

    def stretches(self) -> list[Floats]:
        """Return the unbroken parts."""
        return unbroken(self.pixels)


def palate_from(
    contours: Contours,
    calibration: Calibration,
    swallow: range | None = None,
    probe_origin: tuple[float, float] | None = None,
    progress: Progress = unreported,
) -> Palate:
    """Return the upper envelope of the tongues in a swallow's frames, or else in all frames."""
    frames = [f for f, shape in contours.pixels.items() if "tongue" in shape]
    frames = [frame for frame in frames if swallow is None or frame in swallow]
    frames = frames[:: len(frames) // _MOST_TONGUES + 1]
    if len(frames) < 3:
        raise VocalTractError("a palate needs the tongue, in pixels, in at least three frames")
    tongues = [calibration.to_mm(contours.pixels[frame]["tongue"]) for frame in frames]
    seen = [
        contours.inferred.get(frame, {}).get("tongue", np.zeros(len(tongue))) == 0
        for frame, tongue in zip(frames, tongues, strict=True)
    ]
    origin = np.vstack(tongues).mean(axis=0) - [0, ORIGIN_BELOW_MM]
    if probe_origin:
        origin = calibration.to_mm(np.array(probe_origin))
    line = upper_envelope(tongues, seen, origin, swallow is not None, progress)
    if not len(line):
        raise VocalTractError("the tongue is not seen to rise anywhere in these frames")
    return Palate(calibration.to_pixels(line), calibration, lower_bound=swallow is None)


def write_palate(path: PathLike, palate: Palate) -> None:
    """Write a contour table in which untouched points are empty."""
    pixels, millimetres = palate.pixels, palate.calibration.to_mm(palate.pixels)
    columns = {"frame": 0, "structure": "hard_palate", "point": np.arange(len(pixels))}
    columns |= zip(("x_px", "y_px", "x_mm", "y_mm"), (*pixels.T, *millimetres.T), strict=True)
    write_table(path, [pl.DataFrame(columns | {"lower_bound": int(palate.lower_bound)})])


def build_palate(
    study: Study, scan: ScanEntry, swallow: range | None = None, *, progress: Progress = unreported
) -> Palate:
    """Give a session its palate: from a swallow in this scan, or else from all its scans."""
    pictures = study.pictures_where(lambda each: each.session == scan.session)
    if swallow is not None:
        scan.site(swallow.stop - 1)  # Refuses frames that the scan lacks.
        pictures = Pictures(
            (each, first, np.intersect1d(frames, swallow))
            for each, first, frames in pictures.runs
            if each.id == scan.id
        )
    elif (earlier := stored_palate(study, scan)) and not earlier.lower_bound:
        raise VocalTractError("the session has a palate from a swallow, which is the better one")
    if not pictures:
        raise VocalTractError("no tongue is traced or tracked in those frames")
    contours = study.contours_of(
        pictures[:: len(pictures) // _MOST_TONGUES + 1], stage(progress, 0, 2)
    )
    frames = None if swallow is None else range(max(contours.pixels) + 1)
    origin = study.scans.probe_origin(scan)
    palate = palate_from(contours, scan.calibration(), frames, origin, stage(progress, 1, 2))
    outlines = json.dumps({"hard_palate": palate.pixels.tolist()})
    with study.store.editing("Build palate"):
        study.store.update(
            "session", scan.session, outlines=outlines, lower_bound=palate.lower_bound
        )
    return palate


def stored_palate(study: Study, scan: ScanEntry) -> Palate | None:
    query = "SELECT outlines, lower_bound FROM session WHERE id = ?"
    outlines, lower_bound = study.store.rows(query, scan.session)[0]
    if outlines is None:
        return None
    pixels = np.array(json.loads(outlines)["hard_palate"])
    return Palate(pixels, scan.calibration(), bool(lower_bound))
