"""Where a study's coil recordings lie in its model, and how they drive it."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from napari_vocaltract.animation.animate import animate
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.registration.placement import register
from napari_vocaltract.choices import Dynamics, require_choice
from napari_vocaltract.errors import blaming
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.modelling.results import StudyModel, current_model
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.stored_results import find_result, store_result
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.transforms import store_movement, stored_movement


@dataclass(frozen=True)
class FilterSettings:
    components: int | None = None
    dynamics: Dynamics = "reverting"
    smooth_tongues: bool = False
    """Whether tongues from coils alone go through the unscented filter."""


def stored_placement(study: Study, entry: RecordingEntry, model: StudyModel) -> Rigid | None:
    """Return the movement that the user chose from a recording's session to the model."""
    return stored_movement(study.store, entry.coordinates, model.coordinates)


def automatic_placement(study: Study, entry: RecordingEntry, model: StudyModel) -> Rigid:
    """Guess where a session lies in the model, from its first recordings together."""
    with blaming(entry.path):
        return register(model.model, *study.recordings.of_session(entry))


def placement_notes(study: Study, entry: RecordingEntry, model: StudyModel) -> list[str]:
    """Say so if the user placed this session, but not in the coordinates of this model."""
    elsewhere = study.store.find("transform", source=entry.coordinates)
    if elsewhere and not stored_placement(study, entry, model):
        return ["The coils are placed automatically: your placement was for another reference."]
    return []


def placement(study: Study, entry: RecordingEntry, model: StudyModel) -> Rigid:
    return stored_placement(study, entry, model) or automatic_placement(study, entry, model)


def place_recording(
    study: Study, entry: RecordingEntry, model: StudyModel, movement: Rigid | None
) -> None:
    """Store where a recording's whole session lies in the model. None makes it automatic again."""
    store_movement(study.store, entry.coordinates, model.coordinates, movement, "Place coils")


def filter_settings(study: Study) -> FilterSettings:
    row = find_result(study, "filter")
    return FilterSettings(**json.loads(row["details"])) if row else FilterSettings()


def change_filter(study: Study, **changes: Any) -> None:
    """Change some of the `FilterSettings`."""
    settings = replace(filter_settings(study), **changes)
    require_choice(settings.dynamics, Dynamics, "dynamics")
    store_result(study, "filter", "Change filter", "", asdict(settings))


def animate_study(
    study: Study,
    entry: RecordingEntry,
    model: StudyModel | None = None,
    progress: Progress = unreported,
    movement: Rigid | None = None,
) -> Animation:
    """Drive the study's model with one of its recordings, as placed or else by `movement`."""
    model, settings = model or current_model(study), filter_settings(study)
    with blaming(entry.path):
        return animate(
            model.model,
            study.recordings.open_whole(entry),
            movement or placement(study, entry, model),
            components=settings.components,
            dynamics=settings.dynamics,
            progress=progress,
        )
