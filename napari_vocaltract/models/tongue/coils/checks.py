"""Refusing coils, and fits to them, that no tongue could have produced."""

from collections.abc import Sequence

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.coils.roof import Roof
from napari_vocaltract.wording import listed

_SPANS_MM = (7.0, 110.0)
_LEAST_GAP_MM = 2.0
_LEAST_MOVEMENT_MM = 0.01
_SHARPEST_TURN_DEGREES = 100.0
_MEASURED_OVER_SEEN = (0.6, 1.9)
_SIZES = (0.4, 1.8)
_MOST_SQUASHED = 3.0
_BACKWARDS_DEGREES = 120.0
_CLEAR_ADVANTAGE = 7.0
"""A difference in log probability between the coils and their mirror image."""
_MOST_ABOVE_PALATE_MM, _MOST_BELOW_PALATE_MM = 3.0, 35.0


def check_coils(names: Sequence[str], mean: Floats, covariance: Floats) -> None:
    """Refuse coils whose mean (coils, axes) and covariance cannot be those of a tongue."""
    steps = np.diff(mean, axis=0)
    gaps = np.linalg.norm(steps, axis=1)
    movement = np.sqrt(np.diag(covariance).reshape(mean.shape).sum(axis=1))
    if gaps.min() <= movement.max() / 100:
        raise VocalTractError(f"the coils {_pair(names, gaps.argmin())} coincide")
    turns = (steps[1:] * steps[:-1]).sum(axis=1) / (gaps[1:] * gaps[:-1])
    if (turns < np.cos(np.radians(_SHARPEST_TURN_DEGREES))).any():
        raise VocalTractError(f"the coils {listed(names)} are not in order from the tip backwards")
    if not _SPANS_MM[0] <= gaps.sum() <= _SPANS_MM[1]:
        raise VocalTractError(
            f"the tongue coils span {gaps.sum():.3g} mm, which fits no tongue; check the units"
        )
    if gaps.min() < _LEAST_GAP_MM:
        raise VocalTractError(f"the coils {_pair(names, gaps.argmin())} all but coincide")
    if still := [n for n, mm in zip(names, movement, strict=True) if mm < _LEAST_MOVEMENT_MM]:
        raise VocalTractError(f"a tongue coil never moves: {listed(still)}")


def check_distances(names: Sequence[str], mean: Floats, distances: Floats, length: float) -> None:
    """Refuse measured distances from the tip that cannot be those of these coils."""
    if len(distances) != len(names):
        raise VocalTractError(f"give one distance from the tip for each of {listed(names)}")
    if not (distances[0] >= 0 and (np.diff(distances) > 0).all() and distances[-1] < length):
        raise VocalTractError(f"the distances from the tip must rise, within 0 to {length:.0f} mm")
    measured, seen = np.diff(distances), np.diff(arc_lengths(mean))
    low, high = _MEASURED_OVER_SEEN
    if (wrong := (measured < low * seen) | (measured > high * seen)).any():
        at = wrong.argmax()
        raise VocalTractError(
            f"the distances put {_pair(names, at)} {measured[at]:.3g} mm apart, "
            f"but they are {seen[at]:.3g} mm apart in the recording"
        )


def check_transform(matrix: Floats) -> None:
    """Refuse a linear map from the model to a speaker that mirrors, collapses or squashes."""
    stretches = np.linalg.svd(matrix, compute_uv=False)
    if stretches[-1] < _SIZES[0] or stretches[0] > _SIZES[1]:
        raise VocalTractError(
            "the fit collapses or runs away: it scales the model's tongue by "
            f"{stretches[-1]:.2g} one way and {stretches[0]:.2g} another"
        )
    if np.linalg.det(matrix) < 0:
        raise VocalTractError("the fit mirrors the model's tongue; check the axes")
    if stretches[0] > _MOST_SQUASHED * stretches[-1]:
        raise VocalTractError("the fit collapses: it squashes the model's tongue flat")


def check_facing(mean: Floats, mirror_advantage: float) -> None:
    """Refuse coils whose mirror image is the tongue.

    A few coils are nearly in a row, so the evidence is weak, and x is taken to point to the lips
    unless the tongue is clearly a turned one.
    """
    x, y = mean[0] - mean[-1]
    if (
        abs(np.degrees(np.arctan2(y, x))) > _BACKWARDS_DEGREES
        and mirror_advantage > -_CLEAR_ADVANTAGE
    ):
        raise VocalTractError(
            "the first tongue coil lies behind the last, so the coils are in the wrong order or "
            "the recording is mirrored; x must point to the lips"
        )
    if mirror_advantage > _CLEAR_ADVANTAGE:
        raise VocalTractError("the coils show a mirrored tongue; x must point to the lips and y up")


def check_roof(roof: Roof, mean: Floats) -> None:
    """Refuse a palate that is not over the coils' mean positions."""
    if not -_MOST_BELOW_PALATE_MM <= roof.excess(mean).max() <= _MOST_ABOVE_PALATE_MM:
        raise VocalTractError(
            "the palate does not lie over the tongue coils, so it is not in their coordinates"
        )


def _pair(names: Sequence[str], first: np.intp) -> str:
    return listed(names[int(first) :][:2])
