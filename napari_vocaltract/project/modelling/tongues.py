"""A study's tongue model, and whole tongues from its recordings."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from napari_vocaltract.animation.animate_tongue import animate_tongue
from napari_vocaltract.animation.reconstruction import (
    Reconstruction,
    coil_envelope,
    fit_coils,
    reconstruct,
)
from napari_vocaltract.choices import AdaptMethod, FitMethod
from napari_vocaltract.errors import blaming
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.model_file import (
    model_from_bytes,
    model_to_bytes,
    of_kind,
    reference_model,
)
from napari_vocaltract.models.tongue.adaptation import adapt_tongue
from napari_vocaltract.models.tongue.coils.adapting import CoilFit
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.project.modelling import aligning, driving, results
from napari_vocaltract.project.modelling.tongue_data import tongue_data
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.stored_results import drop_result, find_result, store_result
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted

_EXAMPLES_KEPT = 60
_MOST_TONGUES = 20_000


@dataclass(frozen=True)
class StudyTongue:
    """The tongue model in use: the study's own, or else the bundled one."""

    model: TongueModel
    origin: str
    examples: Floats | None = None
    """Some of the contours that it was fitted or adapted to."""
    before: Floats | None = None
    """What the model made of those before it was adapted."""
    up_to_date: bool = True

    @property
    def notes(self) -> list[str]:
        return [self.origin] if self.up_to_date else [self.origin, "They have changed since."]


def study_tongue(study: Study | None) -> StudyTongue:
    if study is None or not (row := find_result(study, "tongue")):
        return StudyTongue(reference_model(), "The bundled reference model.")
    details = json.loads(row["details"])
    examples, before = (
        np.array(details[key]) if details.get(key) else None for key in ("examples", "before")
    )
    with blaming(study.store.path):
        model = _model_in(row["arrays"])
    fresh = row["inputs"] in ("", str(study.revision))
    return StudyTongue(model, details["origin"], examples, before, fresh)


def traced_tongues(study: Study, progress: Progress = unreported) -> tuple[Contours, str]:
    """Return the study's tracings in one coordinate frame, and words for what they are."""
    pictures = study.some_pictures(_MOST_TONGUES)
    sessions = Counter(picture.scan.session for picture in pictures)
    if len(pictures) > 1 and results.can_align(study):
        return results.aligned_contours(
            study, aligning.modelled_pictures(study).some(_MOST_TONGUES), progress
        ), "the aligned tracings"
    # Nothing says how one placement of the probe lies to another.
    largest = max(sessions, key=sessions.__getitem__, default=None)
    pictures = [picture for picture in pictures if picture.scan.session == largest]
    source = "the tracings" if len(sessions) < 2 else "the largest session's tracings"
    return aligning.contours_in_millimetres(study, pictures, progress), source


def fit_study_tongue(
    study: Study,
    landmarks: int | Sequence[int] = 3,
    contours: Contours | None = None,
    *,
    method: FitMethod = "best",
    reach_mm: float | None = None,
    progress: Progress = unreported,
) -> StudyTongue:
    """Fit and store a tongue model, from `contours` or else from the study's tracings."""
    with study.store.editing("Fit tongue model"):
        given, source = (
            (contours, "a file") if contours else traced_tongues(study, stage(progress, 0, 2))
        )
        stack, groups = tongue_data(given, keep_points=contours is not None)
        model = fit_tongue(
            stack,
            landmarks,
            groups=groups,
            method=method,
            reach_mm=reach_mm,
            progress=stage(progress, 1, 2),
        )
        drop_result(study, "unadapted tongue", "")
        origin = f"Fitted to {counted(len(stack), 'tongue')} from {source}."
        return _keep(study, StudyTongue(model, origin, _examples(stack)), contours is None)


def adapt_study_tongue(
    study: Study,
    contours: Contours | None = None,
    *,
    method: AdaptMethod = "auto",
    progress: Progress = unreported,
) -> StudyTongue:
    """Adapt the tongue model to `contours`, or else to the study's tracings.

    Each time starts from the unadapted model, so that no contour is learnt twice.
    """
    with study.store.editing("Adapt tongue model"):
        given, source = (
            (contours, "a file") if contours else traced_tongues(study, stage(progress, 0, 2))
        )
        kept = find_result(study, "unadapted tongue")
        old = _model_in(kept["arrays"]) if kept else study_tongue(study).model
        store_result(study, "unadapted tongue", "", "", {}, model_to_bytes(old))
        stack, groups = tongue_data(given, old, keep_points=contours is not None)
        model = adapt_tongue(
            old, stack, method=method, groups=groups, progress=stage(progress, 1, 2)
        )
        examples = _examples(stack)
        places = list(old.landmarks)
        # The old model is first moved into place, so that only its shapes are judged.
        to_old = Rigid.fit(model.prior.mean[places], old.prior.mean[places])
        before = to_old.inverse().apply(old.contours(to_old.apply(examples[:, places])))
        origin = f"Adapted to {counted(len(stack), 'tongue')} from {source}."
        return _keep(study, StudyTongue(model, origin, examples, before), contours is None)


def use_tongue_model(study: Study, model: TongueModel | None) -> None:
    """Give a study a tongue model from elsewhere or, with None, the bundled one again."""
    with study.store.editing("Choose tongue model"):
        drop_result(study, "tongue", "")
        drop_result(study, "unadapted tongue", "")
        if model:
            _keep(study, StudyTongue(model, "From a model file."), of_tracings=False)


def estimate_palate(study: Study, entry: RecordingEntry) -> None:
    """Give a session the envelope of its tongue coils for a palate, marked as estimated."""
    with blaming(entry.path):
        envelope = coil_envelope(study.recordings.of_session(entry))
    study.recordings.set_palate(entry, envelope, estimated=True)


def measure_coils(study: Study, entry: RecordingEntry, mm: Sequence[float] | None) -> None:
    """Store a session's measured distances from the tip, if they can be those of its coils."""
    with study.store.editing("Measure coils"):
        study.recordings.set_coil_distances(entry, mm)
        if mm:
            fit_session_coils(study, entry)


def fit_session_coils(study: Study, entry: RecordingEntry) -> CoilFit:
    """Adapt the tongue model in use to the coils of a recording's whole session."""
    recordings = study.recordings
    with blaming(entry.path):
        return fit_coils(
            study_tongue(study).model,
            recordings.of_session(entry),
            distances_mm=recordings.coil_distances(entry),
            palate=recordings.outlines(entry).get("hard_palate"),
        )


def reconstruct_study(
    study: Study, entry: RecordingEntry, progress: Progress = unreported
) -> Reconstruction:
    """Return whole tongues from a recording's coils, under its session's palate."""
    model, fit = study_tongue(study).model, fit_session_coils(study, entry)
    recording, palate = (
        study.recordings.open(entry),
        study.recordings.outlines(entry).get("hard_palate"),
    )
    with blaming(entry.path):
        if driving.filter_settings(study).smooth_tongues:
            found = animate_tongue(
                model, replace(recording, palate=palate), fit=fit, progress=progress
            )
        else:
            found = reconstruct(model, recording, fit, palate=palate, progress=progress)
    return replace(found, estimated_palate=study.recordings.has_estimated_palate(entry))


@lru_cache(2)
def _model_in(data: bytes) -> TongueModel:
    return of_kind(model_from_bytes(data), TongueModel)


def _examples(stack: Floats) -> Floats:
    """Return a few contours, of those that were seen most fully."""
    unseen = np.isnan(stack[..., 0]).sum(axis=1)
    fullest = stack[unseen <= np.quantile(unseen, 0.25)]
    return fullest[:: -(-len(fullest) // _EXAMPLES_KEPT)]


def _keep(study: Study, tongue: StudyTongue, of_tracings: bool) -> StudyTongue:
    curves = {"examples": tongue.examples, "before": tongue.before}
    details = {key: xy.round(3).tolist() for key, xy in curves.items() if xy is not None}
    inputs = str(study.revision) if of_tracings else ""
    arrays = model_to_bytes(tongue.model)
    store_result(study, "tongue", "", inputs, {**details, "origin": tongue.origin}, arrays)
    return tongue
