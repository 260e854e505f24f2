"""From a coil recording to a moving tract."""

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.filtering.estimation import Estimate, estimate
from napari_vocaltract.animation.filtering.mistracking import drop_mistracked
from napari_vocaltract.animation.model_parts import band_mm
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.placement import driving_coils, register
from napari_vocaltract.animation.registration.residuals import registration_residuals
from napari_vocaltract.animation.stacking import bridged, stacked
from napari_vocaltract.choices import Dynamics, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.gaussian import NINE_IN_TEN
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.rows import by_pattern
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import counted, listed

_FAR_MM = 8.0


def _remarks(model: ShapeModel, placed: Recording) -> tuple[str, ...]:
    """Name the coils that lie far from their points, and those that drive nothing."""
    gaps = registration_residuals(model, placed)
    unused = listed(name for name in placed.coils if name not in gaps)
    far = listed(name for name, gap in gaps.items() if gap > _FAR_MM)
    notes = [f"Coils far from their points in the model: {far}."] if far else []
    if unused:
        notes.append(f"Coils that are empty or not in the model: {unused}.")
    return tuple(notes)


def animate(
    model: ShapeModel,
    recording: Recording,
    placement: Rigid | None = None,
    *,
    components: int | None = None,
    dynamics: Dynamics = "reverting",
    smooth: bool | None = None,
    progress: Progress = unreported,
) -> Animation:
    """Drive a model with the coils that share their names with its points.

    `placement` takes the recording to the model's coordinates, and is found when None; pass
    `Rigid()` for a recording that is there already. `components` is the size of the hidden state,
    which is otherwise chosen. The paper's filter is `components=4, dynamics="identity"`. Later
    samples inform earlier ones if `smooth`, which is the default with "reverting" dynamics.
    """
    if components is not None and components < 1:
        raise VocalTractError("the filter needs at least one component")
    names, placed = placed_coils(model, recording, placement)
    require_choice(dynamics, Dynamics, "dynamics")
    coils, learned = stacked(placed, names), dynamics == "reverting"
    ignored = drop_mistracked(placed.times, coils) if learned else ()
    smooth = learned if smooth is None else smooth
    found = estimate(
        model,
        names,
        placed.times,
        coils,
        components=components,
        dynamics=dynamics,
        smooth=smooth,
        progress=progress,
    )
    lost = np.asarray(np.isnan(coils[..., 0]).all(axis=1))
    known = bridged(placed.times, coils) if smooth else coils
    bands, kinds = _bands(model, found, ~np.isnan(known[..., 0]))
    chosen = ", chosen by hidden-coil error" if learned and components is None else ""
    size = f"The state has {counted(found.weights.shape[1], 'component')}{chosen}."
    remarks = (*_remarks(model, placed), *ignored, size)
    return Animation(model, placed, found.weights, tuple(names), bands, kinds, lost, remarks)


def placed_coils(
    model: ShapeModel, recording: Recording, placement: Rigid | None
) -> tuple[list[str], Recording]:
    """Return the coils that drive a model, and the recording in its coordinates."""
    recording = recording.named_for(model.labelled_points)
    names = driving_coils(model, recording)
    return names, recording.moved(placement or register(model, recording))


def _bands(model: ShapeModel, found: Estimate, seen: Mask) -> tuple[Floats, NDArray[np.intp]]:
    """Return a band for each set of coils that is seen together, and each sample's set."""
    # No weights quite give a new shape; that error has two directions, and one is across the curve.
    beyond_model = NINE_IN_TEN * min(model.held_out_mm, default=0) / 2**0.5
    bands: list[Floats] = []
    kinds = np.empty(len(seen), np.intp)
    for pattern, rows in by_pattern(seen):
        kinds[rows] = len(bands)
        bands.append(np.hypot(band_mm(model, found.covariance(pattern)), beyond_model))
    return np.array(bands), kinds
