"""Contours and recordings as the tongue models take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import tip_index
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, resample
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.models.tongue.contours import tongue_stack
from napari_vocaltract.models.tongue.evaluation import compare_adaptation, compare_landmarks
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.report import TongueReport
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import counted, listed

_POINTS = 24
_LEAST_UNDERSIDE_MM = 5.0


class TongueData(NamedTuple):
    contours: Floats
    """(contours, points, 2), with NaN where a point was not seen."""
    groups: NDArray[np.intp]
    """The recording that each is from. Models are tested on whole recordings."""


def tongue_data(
    contours: Contours, model: TongueModel | None = None, keep_points: bool = True
) -> TongueData:
    """Return the tongues among some contours, with as many points as `model` if one is given.

    With `keep_points`, contours that all have the right number of points are taken as they are.
    Others are resampled, and lose any underside of the tip unless the model has one too.
    """
    if not contours.millimetres:
        raise VocalTractError("is in pixels; give --mm-per-pixel and --facing")
    shapes, inferred = contours.millimetres, contours.inferred or None
    tongues = [shape["tongue"] for shape in shapes.values() if "tongue" in shape]
    count = len(model.prior.mean) if model else None
    kept = keep_points and len({*map(len, tongues), *filter(None, [count])}) == 1
    undersides = [_underside_mm(tongue) for tongue in tongues[:: len(tongues) // 50 + 1]]
    wanted = model and _underside_mm(model.prior.mean) > _LEAST_UNDERSIDE_MM
    if tongues and not (kept or wanted) and np.median(undersides) > _LEAST_UNDERSIDE_MM:
        dense = {f: resample(s["tongue"], 200) for f, s in shapes.items() if "tongue" in s}
        shapes = {f: {"tongue": xy[tip_index(xy) :]} for f, xy in dense.items()}
        inferred, count = None, count or _POINTS
    frames, stack = tongue_stack(shapes, count, inferred)
    sources = contours.recordings or contours.scans
    groups = np.unique([sources.get(frame, "") for frame in frames], return_inverse=True)[1]
    return TongueData(stack, groups)


def evaluate_tongues(
    contours: Contours,
    reference: TongueModel,
    *,
    reach_mm: float | None = None,
    progress: Progress = unreported,
) -> TongueReport:
    """Measure the error by number of landmarks, and of `reference` by adaptation contours."""
    own, alike = tongue_data(contours), tongue_data(contours, reference)
    return TongueReport(
        compare_landmarks(own.contours, groups=own.groups, reach_mm=reach_mm, progress=progress),
        compare_adaptation(reference, alike.contours, groups=alike.groups, progress=progress),
    )


def landmarks_in(recording: Recording, model: TongueModel) -> Floats:
    """Return (samples, landmarks, 2) from T1, T2, ... A coil that is absent counts as dropped."""
    names = [f"T{number + 1}" for number in range(len(model.landmarks))]
    present = [name for name in recording.coils if recording.role(name) == "tongue"]
    if not present or not set(present) <= set(names):
        raise VocalTractError(
            f"has the tongue coils {listed(present) or 'empty or absent'}, but the model has "
            f"{counted(len(names), 'landmark')}, {listed(names)}; `reconstruct` takes any coils"
        )
    dropped = np.full((len(recording.times), 2), np.nan)
    return np.stack([recording.coils.get(name, dropped) for name in names], axis=1)


def model_notes(model: TongueModel) -> list[str]:
    """Say what error to expect, and where the model's distances start if not at the tip."""
    notes = []
    if tested := model.validation:
        notes.append(
            f"With real coils, expect an error of {tested.coils_mm:.2f} mm; "
            f"with exact landmarks, {tested.exact_mm:.2f} mm."
        )
    if (underside := _underside_mm(model.prior.mean)) > _LEAST_UNDERSIDE_MM:
        notes.append(f"Distances count from the first point, {underside:.0f} mm under the tip.")
    return notes


def _underside_mm(tongue: Floats) -> float:
    return float(arc_lengths(tongue[:, :2])[tip_index(tongue)])
