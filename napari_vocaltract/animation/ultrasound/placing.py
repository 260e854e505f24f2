"""Where the probe lies in a model, from the palate and the likelihood of the seen tongues."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from napari_vocaltract.anatomy import tip_index
from napari_vocaltract.animation.ultrasound.sighting import Sighting, Surface, nearest_across
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.generic import roof_of
from napari_vocaltract.models.pca import ShapeModel

MOST_FRAMES = 60

_TILTS = range(-60, 61, 20)
_TILT_SPREAD = 35.0
_SEARCH_FRAMES = 12
_ROUNDS = 15
_SETTLED = 0.03
_INDEPENDENT_FRAMES = 6
"""Speech differs from the model's postures in the same way throughout, so frames count as few."""
_PALATE_POINTS = 16
_PALATE_MM = 0.7
_HIGHEST_SHARE = 0.01
_THROUGH_MM, _SHORT_MM = 1.0, 3.0
_LENGTH_SHARES = (0.25, 1.5)
_MIRROR_ODDS = 15.0


@dataclass(frozen=True)
class ProbePose:
    movement: Rigid
    weights: Floats
    """(frames, weights): each seen tongue's posture."""
    cost: float
    """Twice the negative log probability."""


@dataclass(frozen=True)
class Evidence:
    """What one placement of the probe showed, in its own millimetres."""

    tongues: Sequence[Sighting]
    palate: Floats | None

    @classmethod
    def of(cls, tongues: Sequence[Sighting | None], palate: Floats | None) -> Evidence:
        """Leave out lost tongues, and the palate's NaN."""
        if not (seen := [tongue for tongue in tongues if tongue is not None]):
            raise VocalTractError("no tongue is traced or tracked in any frame")
        known = np.zeros((0, 2)) if palate is None else palate[np.isfinite(palate).all(axis=1)]
        return cls(seen, known[:: len(known) // _PALATE_POINTS or 1] if len(known) > 1 else None)

    def mirrored(self) -> Evidence:
        palate = None if self.palate is None else self.palate * [-1, 1]
        return Evidence([tongue.mirrored() for tongue in self.tongues], palate)


def find_pose(model: ShapeModel, evidence: Evidence) -> ProbePose:
    """Search all tilts, and refuse tongues of the wrong size or that face the wrong way."""
    check_size(model, evidence)
    pose = searched(model, evidence)
    if evidence.palate is not None:  # A tongue alone can fit another's better mirrored.
        check_facing(pose, searched(model, evidence.mirrored()))
    return pose


def refined(
    model: ShapeModel, evidence: Evidence, movement: Rigid, frames: int = MOST_FRAMES
) -> ProbePose:
    """Improve a movement by Gauss-Newton steps, with each frame's posture integrated out."""
    return _refined(Surface.of(model), roof_of(model), evidence, movement, frames)


def searched(model: ShapeModel, evidence: Evidence, frames: int = MOST_FRAMES) -> ProbePose:
    """Return the best pose from starts at every tilt."""
    surface, roof = Surface.of(model), roof_of(model)
    centre = Sighting.stacked(evidence.tongues, MOST_FRAMES).places.mean(axis=(0, 1))
    top = surface.mean[tip_index(surface.mean) :]
    shift = top[: 3 * len(top) // 4].mean(axis=0) - centre
    starts = [Rigid.about(centre, tilt, shift) for tilt in _TILTS]
    rough = [_refined(surface, roof, evidence, start, _SEARCH_FRAMES) for start in starts]
    best = min(rough, key=attrgetter("cost"))
    return _refined(surface, roof, evidence, best.movement, frames)


def _refined(
    surface: Surface, roof: Floats | None, evidence: Evidence, movement: Rigid, frames: int
) -> ProbePose:
    tongues = Sighting.stacked(evidence.tongues, frames)
    weights = np.zeros((len(tongues.places), surface.modes.shape[-1]))
    say = min(_INDEPENDENT_FRAMES / len(weights), 1)
    centre = surface.mean.mean(axis=0)
    for _ in range(_ROUNDS):
        placed = tongues.moved(movement)
        gaps = surface.gaps(weights, placed)
        rows, variances = gaps.observation, gaps.tolerant_variances()
        values = gaps.mm + np.einsum("fgw,fw->fg", rows, weights)
        spread = rows @ rows.swapaxes(1, 2) + variances[..., None] * np.eye(variances.shape[1])
        slopes = _slopes(gaps.places - centre, gaps.directions)
        terms = np.dstack([slopes, values])
        solved = np.linalg.solve(spread, terms)
        # The quadratic form in a step's degrees, x, y and 1.
        form = say * np.einsum("fgi,fgj->ij", terms, solved)
        cost = say * np.linalg.slogdet(spread)[1].sum()
        others: list[Floats] = [np.array([[1, 0, 0, movement.degrees]]) / _TILT_SPREAD]
        if roof is not None and evidence.palate is not None:
            others.append(_on_roof(roof - centre, movement.apply(evidence.palate) - centre))
        elif roof is not None:
            others.append(_contact(roof - centre, placed.places.reshape(-1, 2) - centre))
        form += np.vstack(others).T @ np.vstack(others)
        step = np.append(-np.linalg.lstsq(form[:3, :3], form[:3, 3])[0], [1])
        weights = np.einsum("fgw,fg->fw", rows, solved @ step)
        movement = movement.then(Rigid.about(centre, step[0], step[1:3]))
        if np.abs(step[:3]).max() < _SETTLED:
            break
    return ProbePose(movement, weights, float(cost + form[3, 3]))


def _slopes(places: Floats, directions: Floats) -> Floats:
    """Return how far each place moves in its direction for one degree, one x and one y."""
    return (directions[..., None, :] @ Rigid.derivatives(places))[..., 0, :]


def _against(roof: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Return each place's slopes and height above the roof, and its fractional index there."""
    piece, share, directions, mm = (part[0] for part in nearest_across(roof[None], places[None]))
    return np.column_stack([_slopes(places, directions), mm]), piece + share


def _on_roof(roof: Floats, palate: Floats) -> Floats:
    terms = _against(roof, palate)[0]
    # Beyond its expected error a gap costs only in proportion, so strays pull little.
    sigmas = np.sqrt(_PALATE_MM * np.hypot(_PALATE_MM, terms[:, 3:]))
    return terms / sigmas * np.sqrt(_PALATE_POINTS / len(palate))


def _contact(roof: Floats, places: Floats) -> Floats:
    """The highest tongues come near the roof, and do not pass through it."""
    terms, index = _against(roof, places)
    terms = terms[(index > 0) & (index < len(roof) - 1)]
    highest = terms[np.argsort(-terms[:, 3])[: int(np.ceil(_HIGHEST_SHARE * len(places)))]]
    sigmas = np.where(highest[:, 3:] > 0, _THROUGH_MM, _SHORT_MM)
    return highest / sigmas / np.sqrt(max(len(highest), 1))


def check_facing(pose: ProbePose, mirrored: ProbePose) -> None:
    """Refuse tongues that fit far better when mirrored."""
    if pose.cost - mirrored.cost > _MIRROR_ODDS:
        raise VocalTractError("the tongues fit the tract far better mirrored: check the facing")


def check_size(model: ShapeModel, evidence: Evidence) -> None:
    """Refuse tongues that are too long or too short to be part of the model's."""
    tongue = Surface.of(model).mean
    whole = arc_lengths(tongue[tip_index(tongue) :])[-1]
    places = Sighting.stacked(evidence.tongues, MOST_FRAMES).places
    seen = np.median(arc_lengths(places)[:, -1])
    if not _LENGTH_SHARES[0] < seen / whole < _LENGTH_SHARES[1]:
        raise VocalTractError(
            f"the seen tongue is {seen:.0f} mm long and the model's whole tongue {whole:.0f} mm: "
            "check the scale"
        )
