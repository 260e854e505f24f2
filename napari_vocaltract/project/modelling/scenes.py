"""All that it takes to show a study's tract moving, whether coils or ultrasound drive it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.registration.residuals import residual_summary
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Picture, Shape
from napari_vocaltract.io.audio import Audio
from napari_vocaltract.io.drawing.showing import Show
from napari_vocaltract.io.labels import as_phones
from napari_vocaltract.io.sound import sound_of
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.modelling import driving, results, ultrasound
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.study import Entry, Study

_DOTS_A_COIL = 300
_TONGUES_SHOWN = 40


@dataclass(frozen=True)
class Scene:
    driver: Entry
    show: Show
    guess: Rigid
    """The automatic placement."""
    placement: Rigid
    samples: Shape
    """Some of the coils' or the tongue's positions, before they are placed."""
    outlines: Shape
    """The session's palate and pharynx wall, before they are placed."""
    notes: list[str]
    up_to_date: bool

    @property
    def animation(self) -> Animation:
        return self.show.animation


def set_scene(study: Study, driver: Entry, progress: Progress = unreported) -> Scene:
    """Drive the study's model, which is built first if it is missing or out of date."""
    if isinstance(driver, ScanEntry):
        return _ultrasound_scene(study, driver, progress, refit=True)
    return _coil_scene(study, driver, results.current_model(study, progress), progress)


def scene_as_built(study: Study, driver: Entry, progress: Progress = unreported) -> Scene:
    """Drive the model as it is. A page that changed the study by showing it would defeat undo."""
    if isinstance(driver, ScanEntry):
        return _ultrasound_scene(study, driver, progress, refit=False)
    if (fitted := results.stored_model(study)) is None:
        raise VocalTractError("build the model first")
    return _coil_scene(study, driver, fitted, progress)


def _coil_scene(
    study: Study, driver: RecordingEntry, fitted: results.StudyModel, progress: Progress
) -> Scene:
    guess = driving.automatic_placement(study, driver, fitted)
    placement = driving.stored_placement(study, driver, fitted) or guess
    animation = driving.animate_study(study, driver, fitted, progress, placement)
    notes = [residual_summary(fitted.model, animation.recording), *animation.notes()]
    return Scene(
        driver,
        Show(animation, driver.path, _backdrop(study, fitted)),
        guess,
        placement,
        study.recordings.open(driver).thinned(_DOTS_A_COIL).coils,
        study.recordings.outlines(driver),
        notes + driving.placement_notes(study, driver, fitted),
        fitted.up_to_date,
    )


def place_scene(study: Study, driver: Entry, movement: Rigid | None) -> None:
    """Store where the driver's session lies in the model. None makes it automatic again."""
    if isinstance(driver, RecordingEntry):
        fitted = results.stored_model(study) or results.current_model(study)
        driving.place_recording(study, driver, fitted, movement)
    else:
        model = ultrasound.ultrasound_model(study, driver, refit=False)
        ultrasound.place_scan(study, driver, model, movement)


def sound_in(study: Study, entry: Entry) -> Audio | None:
    """Return the sound of a scan or a recording. One that is missing or damaged has none."""
    with suppress(FileError):
        return sound_of(entry.path)
    return None


def _ultrasound_scene(study: Study, scan: ScanEntry, progress: Progress, refit: bool) -> Scene:
    model = ultrasound.ultrasound_model(study, scan, refit, progress)
    contours, palate = ultrasound.session_sample(study, scan)
    with blaming(scan.path):
        guess = ultrasound.contour_placement(model, contours, palate)
    placement = ultrasound.stored_scan_placement(study, scan, model) or guess
    animation = ultrasound.animate_scan(study, scan, progress, model=model, placement=placement)
    animation = animation.with_phones(as_phones(study.tokens.of(scan.id)))
    tongues = [shape["tongue"] for shape in contours.millimetres.values() if "tongue" in shape]
    fitted = None if model.generic else results.stored_model(study)
    backdrop = _backdrop(study, fitted) if fitted else None
    return Scene(
        scan,
        Show(
            animation, scan.path, backdrop, lambda at: study.scans.open(scan).frame(at), scan.facing
        ),
        guess,
        placement,
        {"tongue": np.vstack(spread(tongues, _TONGUES_SHOWN))},
        {} if palate is None else {"hard_palate": palate[~np.isnan(palate[:, 0])]},
        animation.notes(),
        fitted is None or fitted.up_to_date,
    )


def _backdrop(study: Study, fitted: results.StudyModel) -> tuple[Picture, Calibration] | None:
    with suppress(FileError):  # The tract can be drawn without its scan.
        return results.backdrop(study, fitted)
    return None
