"""Contours and recordings as the tongue models take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import require_tip_first, tip_index
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, resample
from napari_vocaltract.geometry.types import Floats, Shapes
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.models.tongue.contours import DEFAULT_POINTS, tongue_stack
from napari_vocaltract.models.tongue.evaluation import compare_adaptation, compare_landmarks
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.report import TongueReport
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.wording import counted, listed

_LENGTHS_MM = (25, 250)
_FURTHEST_APART_MM = 10_000
_DENSE_POINTS = 200
_LEAST_UNDERSIDE_MM = 5.0


Curves = dict[int, Floats]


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
        raise VocalTractError("is in pixels; `convert` with its scale and facing adds millimetres")
    tongues, unseen = _tongues_of(contours)
    count = len(model.prior.mean) if model else None
    sizes = set(map(len, tongues.values()))
    if keep_points and (whole := _with_blanks(contours, count)):
        tongues, unseen = whole
    elif not (keep_points and len(sizes) == 1 and count in (None, *sizes)):
        typical = np.median([_underside_mm(xy) for xy in _some(tongues)])
        if typical > _LEAST_UNDERSIDE_MM > (_underside_mm(model.prior.mean) if model else 0):
            for frame, tongue in tongues.items():
                tongues[frame], unseen[frame] = _from_the_tip(tongue, unseen[frame])
            count = count or DEFAULT_POINTS
    frames, stack = tongue_stack(_as_shapes(tongues), count, _as_shapes(unseen))
    sources = contours.recordings or contours.scans
    groups = np.unique([sources.get(frame, "") for frame in frames], return_inverse=True)[1]
    return TongueData(stack, groups)


def evaluate_tongues(
    contours: Contours,
    reference: TongueModel,
    *,
    reach_mm: float | None = None,
    keep_points: bool = True,
    progress: Progress = unreported,
) -> TongueReport:
    """Measure the error by number of landmarks, and of `reference` by adaptation contours."""
    own, alike = (tongue_data(contours, model, keep_points) for model in (None, reference))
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


def _tongues_of(contours: Contours) -> tuple[Curves, Curves]:
    """Return each frame's tongue and its inferred points, or refuse what cannot be tongues."""
    shapes = contours.millimetres.items()
    tongues = {frame: s["tongue"] for frame, s in shapes if len(s.get("tongue", ())) > 1}
    if not tongues:
        raise VocalTractError("there is no tongue contour")
    length = np.median([arc_lengths(xy)[-1] for xy in _some(tongues)])
    if not _LENGTHS_MM[0] < length < _LENGTHS_MM[1]:
        raise VocalTractError(f"its tongues are {length:.3g} mm long; check the unit or the scale")
    if (apart := np.ptp(np.concatenate([*tongues.values()]), axis=0).max()) > _FURTHEST_APART_MM:
        raise VocalTractError(f"some of its tongues' points lie {apart:.3g} mm from the others")
    require_tip_first(_some(tongues))
    marks = {frame: contours.inferred.get(frame, {}).get("tongue") for frame in tongues}
    return tongues, {f: np.zeros(len(tongues[f])) if m is None else m for f, m in marks.items()}


def _with_blanks(contours: Contours, count: int | None) -> tuple[Curves, Curves] | None:
    """Put a table's empty rows back, if all its tongues then have the right number of points."""
    tongues, marks = _tongues_of(contours)
    blanks = {f: contours.blanks[f]["tongue"] > 0 for f in tongues if f in contours.blanks}
    sizes = set(map(len, blanks.values()))
    if len(sizes) != 1 or count not in (None, *sizes):
        return None
    for frame, blank in blanks.items():
        nearest = np.maximum(np.cumsum(~blank) - 1, 0)  # Only a stand-in: it is marked unseen.
        tongues[frame] = tongues[frame][nearest]
        marks[frame] = np.maximum(marks[frame][nearest], blank)
    return tongues, marks


def _from_the_tip(tongue: Floats, marks: Floats) -> tuple[Floats, Floats]:
    dense, along = resample(tongue, _DENSE_POINTS), arc_lengths(tongue)
    marks, tip = np.interp(np.linspace(0, along[-1], _DENSE_POINTS), along, marks), tip_index(dense)
    return dense[tip:], marks[tip:]


def _some(curves: Curves) -> list[Floats]:
    return list(curves.values())[:: len(curves) // 50 + 1]


def _as_shapes(curves: Curves) -> Shapes:
    return {frame: {"tongue": curve} for frame, curve in curves.items()}


def _underside_mm(tongue: Floats) -> float:
    return float(arc_lengths(tongue[:, :2])[tip_index(tongue)])
