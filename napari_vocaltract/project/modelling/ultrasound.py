"""The whole tract from ultrasound: on a table of tongues, and within a study."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import cache, lru_cache
from hashlib import blake2b

import numpy as np

from napari_vocaltract.anatomy import require_tip_first
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.ultrasound.following import Follower
from napari_vocaltract.animation.ultrasound.personalising import personalised
from napari_vocaltract.animation.ultrasound.placing import MOST_FRAMES, Evidence, find_pose
from napari_vocaltract.animation.ultrasound.sighting import TONGUE, Sighting
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours, read_contour_table
from napari_vocaltract.models.alignment import PALATE, align
from napari_vocaltract.models.pca import ShapeModel, fit_pca
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.modelling.aligning import contours_in_millimetres
from napari_vocaltract.project.modelling.palate import stored_palate
from napari_vocaltract.project.modelling.results import (
    current_model,
    stored_model,
)
from napari_vocaltract.project.paths import REFERENCE_SCAN, sample_folder
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.transforms import store_movement, stored_movement
from napari_vocaltract.tracing.confidence import error_of

_SESSIONS_KEPT = 4
GENERIC_NOTE = "This is a generic tract fitted to the speaker, and not their own anatomy."


def generic_tract(contours: Contours, palate: Floats | None = None) -> ShapeModel:
    """Fit the stock tract to a speaker's tongues and palate, which are in the same millimetres."""
    return personalised(_stock(), _evidence(contours, palate))


def contour_placement(model: ShapeModel, contours: Contours, palate: Floats | None = None) -> Rigid:
    """Find the movement from the contours' millimetres to the model, trusting sure points most."""
    return find_pose(model, _evidence(contours, palate)).movement


def animated_numbers(contours: Contours) -> list[int]:
    """Return the frame of each sample that `animate_contours` gives."""
    return sorted({*contours.traced, *contours.times})


def animate_contours(
    model: ShapeModel,
    contours: Contours,
    placement: Rigid | None = None,
    *,
    palate: Floats | None = None,
    rate: float | None = None,
    progress: Progress = unreported,
) -> Animation:
    """Drive a model with seen tongues, one sample for each of `animated_numbers`.

    `placement` takes their millimetres to the model's, and is found when None, with the help of
    a `palate` in those millimetres. `rate`, in frames a second, overrides their times.
    """
    frames = animated_numbers(contours)
    _require_tongues(contours)
    if rate is not None and not 0 < rate < np.inf:
        raise VocalTractError("the frame rate must be above zero")
    if not rate and len(contours.times) < len(frames):
        raise VocalTractError("the contours have no times, so give their frame rate (--rate)")
    times = np.divide(frames, rate) if rate else np.array([contours.times[f] for f in frames])
    follower = Follower(model, placement or contour_placement(model, contours, palate))
    animation = follower.follow(times, _sightings(contours, frames), progress)
    return replace(animation, remarks=(GENERIC_NOTE,) * model.generic + animation.remarks)


def ultrasound_model(
    study: Study, scan: ScanEntry, refit: bool = True, progress: Progress = unreported
) -> ShapeModel:
    """Return the model of the study's MRI tracings or else a generic one for the scan's session.

    Without `refit` the study is not changed: its model serves as it is, if it has been built.
    """
    pictures = study.pictures_where(lambda each: each.modality != "ultrasound")
    with_palate = (p for p in pictures if {TONGUE, PALATE} <= study.tracings(p.site).keys())
    has_mri = next(with_palate, None) and next(with_palate, None)
    if has_mri and (fitted := current_model(study, progress) if refit else stored_model(study)):
        return fitted.model
    with blaming(scan.path):
        return _generic_tract_of(_Sample(*session_sample(study, scan)))


def stored_scan_placement(study: Study, scan: ScanEntry, model: ShapeModel) -> Rigid | None:
    """Return the movement that the user chose from a scan's session to the model."""
    return stored_movement(study.store, *_frame_names(study, scan, model))


def scan_placement(study: Study, scan: ScanEntry, model: ShapeModel) -> Rigid:
    """Return the user's movement from a scan's session to the model, or else find one."""
    with blaming(scan.path):
        stored = stored_scan_placement(study, scan, model)
        return stored or contour_placement(model, *session_sample(study, scan))


def place_scan(study: Study, scan: ScanEntry, model: ShapeModel, movement: Rigid | None) -> None:
    """Store where a scan's whole session lies in the model. None makes it automatic again."""
    store_movement(study.store, *_frame_names(study, scan, model), movement, "Place probe")


def animate_scan(
    study: Study,
    scan: ScanEntry,
    progress: Progress = unreported,
    *,
    model: ShapeModel | None = None,
    placement: Rigid | None = None,
) -> Animation:
    """Drive the scan's model with its tongues, one sample a frame. Untraced frames are lost."""
    with blaming(scan.path):
        scan.calibration()
        if (times := study.scans.times(scan)) is None:
            raise VocalTractError("has no frame times, so it cannot be animated")
        contours = study.contours(scan, progress=progress)
        contours = replace(contours, times=dict(enumerate(times.tolist())))
        model = model or ultrasound_model(study, scan, progress=progress)
        placement = placement or scan_placement(study, scan, model)
        return animate_contours(model, contours, placement, progress=progress)


class _Sample:
    """A session's tongues and palate, equal to another with the same numbers in it."""

    def __init__(self, contours: Contours, palate: Floats | None) -> None:
        self.contours, self.palate = contours, palate
        parts = contours.millimetres, contours.errors, contours.inferred
        curves = [each for part in parts for shape in part.values() for each in shape.items()]
        curves += [] if palate is None else [(PALATE, palate)]
        self._key = tuple((name, values.tobytes()) for name, values in curves)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Sample) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@lru_cache(_SESSIONS_KEPT)
def _generic_tract_of(sample: _Sample) -> ShapeModel:
    return generic_tract(sample.contours, sample.palate)


@cache
def _stock() -> ShapeModel:
    truth = read_contour_table(sample_folder() / "truth" / "contours.csv")
    upright = next(frame for frame, name in truth.scans.items() if name == REFERENCE_SCAN)
    return fit_pca(align(truth.shapes, reference=upright).apply(truth.shapes)).model


def _require_tongues(contours: Contours) -> list[int]:
    if contours.traced and not contours.millimetres:
        raise VocalTractError(
            "the contours are in pixels; `convert` with their scale adds millimetres"
        )
    if not (frames := [f for f, shape in sorted(contours.millimetres.items()) if TONGUE in shape]):
        raise VocalTractError("no tongue is traced or tracked in any frame")
    return frames


def _sightings(contours: Contours, frames: Sequence[int]) -> Iterator[Sighting | None]:
    parts = (contours.millimetres, contours.errors, contours.confidence, contours.inferred)
    for frame in frames:
        curve, errors, confidence, inferred = (part.get(frame, {}).get(TONGUE) for part in parts)
        if errors is None and confidence is not None:
            errors = error_of(confidence)
        yield None if curve is None else Sighting.of(curve, errors, inferred)


def _evidence(contours: Contours, palate: Floats | None) -> Evidence:
    """A palate traced among the contours serves when none is given."""
    frames = spread(_require_tongues(contours), 2 * MOST_FRAMES)
    if contours.directed:
        require_tip_first(contours.millimetres[frame][TONGUE] for frame in frames)
    if palate is None:
        palate = next((s[PALATE] for s in contours.millimetres.values() if PALATE in s), None)
    return Evidence.of(list(_sightings(contours, frames)), palate)


def session_sample(study: Study, scan: ScanEntry) -> tuple[Contours, Floats | None]:
    """Return tongues from all over a session, and its palate if that is from a swallow.

    A palate from speech is the tongues' own envelope, and says nothing that they do not.
    """
    if scan.modality != "ultrasound":
        raise VocalTractError("is not ultrasound, and only coils and ultrasound drive a model")
    pictures = study.some_pictures(2 * MOST_FRAMES, scan.session)
    if not pictures:
        raise VocalTractError("trace the tongue in at least one frame first")
    contours = contours_in_millimetres(study, pictures)
    if (palate := stored_palate(study, scan)) and not palate.lower_bound:
        return contours, palate.calibration.to_mm(palate.pixels)
    return contours, None


def _frame_names(study: Study, scan: ScanEntry, model: ShapeModel) -> tuple[str, str]:
    """Name the probe's coordinates and the model's. A refitted model keeps its name."""
    source = ":".join(map(str, ["probe", scan.session, *astuple(scan.calibration())]))
    own = stored_model(study)
    if model.generic:
        target = "generic"
    elif own and np.array_equal(own.model.mean, model.mean):
        target = own.coordinates
    else:
        target = f"model:{blake2b(model.mean.tobytes(), digest_size=8).hexdigest()}"
    return source, target
