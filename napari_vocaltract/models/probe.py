"""The movement between two sightings of a palate, or of a bite plane, in millimetres."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths, nearest_on_polyline, unbroken, unit
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats

LEAST_OVERLAP_MM = 15.0
LEAST_PLATE_MM = 10.0
_SPACING_MM = 1.0
_MOST_POINTS = 300
# A tracing's error, and the length over which that error stays alike.
_NOISE_MM, _ALIKE_MM = 0.3, 15.0
# How far a block usually turns, in degrees, and shifts. This settles what the shape leaves open.
_USUAL = np.array([8.0, 6.0, 6.0])
_UNMATCHED_COST_A_MM = 0.15
_SLIDES_MM = (0, -5, 5, -10, 10, -20, 20)
_ROUNDS = 30


@dataclass(frozen=True)
class Match:
    movement: Rigid
    residual_mm: float
    """The root-mean-square gap that is left, where the curves overlap."""
    overlap_mm: float
    doubt_mm: float = 0.0
    """How far the curve could slide and fit about as well: a standard deviation."""


def match_palates(palate: Floats, reference: Floats) -> Match:
    """Lay a palate on another. They may overlap only in part, and have rows of NaN for gaps."""
    points, line = _evenly(palate), _evenly(reference)
    if min(len(points), len(line)) * _SPACING_MM < LEAST_OVERLAP_MM:
        raise VocalTractError(f"a palate is shorter than {LEAST_OVERLAP_MM:g} mm")
    centre = points.mean(axis=0)
    points, line = points - centre, line - centre
    along = (line[-1] - line[0]) / max(np.hypot(*(line[-1] - line[0])), _SPACING_MM)
    shifts = [base + slide * along for base in (0, line.mean(axis=0)) for slide in _SLIDES_MM]
    fits = [fit for shift in shifts if (fit := _settle(points, line, np.array([0, *shift])))]
    if not fits:
        raise VocalTractError(f"the palates overlap by less than {LEAST_OVERLAP_MM:g} mm")
    _, pose, gaps, precision = min(fits, key=lambda fit: fit[0])
    shift_variance: float = np.linalg.inv(precision)[1:, 1:].trace()
    return Match(
        Rigid.about(centre, pose[0], pose[1:]),
        _rms(gaps),
        len(gaps) * _SPACING_MM,
        float(np.sqrt(shift_variance)),
    )


def match_bite_planes(plane: Floats, reference: Floats) -> Match:
    """Lay one straight tracing along another, front end to front end."""
    (pose, gaps, length), (home, _, home_length) = _plate(plane), _plate(reference)
    return Match(pose.inverse().then(home), _rms(gaps), min(length, home_length))


def _plate(curve: Floats) -> tuple[Rigid, Floats, float]:
    """Return the pose of a line's front end, the curve's gaps from that line, and its length."""
    points = _evenly(curve)
    if len(points) * _SPACING_MM < LEAST_PLATE_MM:
        raise VocalTractError(f"a bite plane is shorter than {LEAST_PLATE_MM:g} mm")
    centre = points.mean(axis=0)
    forward, across = np.linalg.svd(points - centre, full_matrices=False)[2]
    forward = forward if forward[0] > 0 else -forward
    along = (points - centre) @ forward
    degrees = np.degrees(np.arctan2(forward[1], forward[0]))
    pose = Rigid(float(degrees), *(centre + along.max() * forward).tolist())
    return pose, (points - centre) @ across, float(np.ptp(along))


def _evenly(curve: Floats) -> Floats:
    """Return points about a millimetre apart along the unbroken stretches."""
    stretches = [np.empty((0, 2))]
    for part in unbroken(curve):
        lengths = arc_lengths(part)
        if lengths[-1] > _MOST_POINTS * _SPACING_MM:
            raise VocalTractError(f"a curve is {lengths[-1]:.0f} mm long; check the scale")
        at = np.linspace(0, lengths[-1], round(lengths[-1] / _SPACING_MM) + 1)
        stretches.append(np.column_stack([np.interp(at, lengths, axis) for axis in part.T]))
    return np.vstack(stretches)


def _settle(
    points: Floats, line: Floats, pose: Floats
) -> tuple[float, Floats, Floats, Floats] | None:
    """Improve a pose by Gauss-Newton steps. Return its cost, itself, its gaps and its precision."""
    steps = np.diff(line, axis=0)
    normals, is_gap = unit(steps)[:, ::-1] * [-1, 1], np.hypot(*steps.T) > 1.6 * _SPACING_MM
    for _ in range(_ROUNDS):
        turned = Rigid(pose[0]).apply(points)
        nearest, index = nearest_on_polyline(line, turned + pose[1:])
        piece = np.minimum(index.astype(int), len(steps) - 1)
        shared = (index > 0) & (index < len(steps)) & ~is_gap[piece]
        if shared.sum() * _SPACING_MM < LEAST_OVERLAP_MM:
            return None
        across = normals[piece[shared]]
        gaps = ((turned + pose[1:] - nearest)[shared] * across).sum(axis=1)
        slopes = np.einsum("pa,pak->pk", across, Rigid.derivatives(turned[shared]))
        variance = float(np.mean(gaps**2)) + (_NOISE_MM / 10) ** 2
        weight = _SPACING_MM / _ALIKE_MM / variance
        precision = weight * slopes.T @ slopes + np.diag(_USUAL**-2)
        step = np.linalg.solve(precision, weight * slopes.T @ gaps + pose / _USUAL**2)
        pose = pose - step
        if np.abs(step).max() < 1e-3:
            break
    misfit = min(len(points), len(line)) * _SPACING_MM / _ALIKE_MM * np.log(variance + _NOISE_MM**2)
    unmatched = _UNMATCHED_COST_A_MM * (~shared).sum() * _SPACING_MM
    return float(misfit + unmatched + np.sum((pose / _USUAL) ** 2)), pose, gaps, precision


def _rms(gaps: Floats) -> float:
    return float(np.sqrt(np.mean(gaps**2)))
