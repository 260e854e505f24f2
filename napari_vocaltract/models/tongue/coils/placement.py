"""Where a speaker's tongue lies, how large it is, and where on it the coils sit."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.rigid import best_rotation
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.coils.flesh import Flesh

# Usual practice, each as a mean and a standard deviation on a tongue of the model's size.
_FIRST_COIL_MM = (10.0, 3.0)
_EACH_SKIPPED_MM = (17.0, 3.0)
_LAST_COIL_MM = (50.0, 12.0)
_LOG_SIZE_SD = 0.17
_ARC_OVER_CHORD, _GAP_SD_MM = 1.02, 1.0
_MEASURING_SD_MM = 1.0
_MOVEMENT_WEIGHT = 4.0
"""Speech material differs, so a recording's movement counts as this few samples."""
_MEAN_NOISE_MM2, _MOVEMENT_NOISE_MM2 = 0.25, 0.5
ANYWHERE_MM2 = 1e4
"""The variance of the tongue's position, before the coils are seen."""
_STEP, _STEP_MM = 0.1, 4.0
"""The optimiser's units, in which all parameters are about equally uncertain."""


@dataclass(frozen=True)
class Placement:
    """A turn and a scaling from the model to the speaker, and the coils' places."""

    turn: Floats
    size: float
    distances_mm: Floats
    """From the tip, along the speaker's tongue."""
    cost: float
    """The negative log posterior, up to a constant."""

    @property
    def matrix(self) -> Floats:
        return self.size * self.turn

    @property
    def places(self) -> Floats:
        """The coils' distances from the tip of the model's tongue."""
        return self.distances_mm / self.size


def place(
    flesh: Flesh, mean: Floats, covariance: Floats, measured: Floats | None, skipped: int = 0
) -> Placement:
    """Return the most probable placement for coils of this mean (coils, axes) and covariance.

    The speaker's position and own shape are integrated out. The likelihood is that of the coils
    in their own millimetres, so shrinking them to a point gains nothing. `skipped` coils in front
    of the first were glued but not recorded.
    """
    from scipy.linalg import expm
    from scipy.optimize import minimize

    count, axes = mean.shape
    chords = arc_lengths(mean)
    first = np.add(_FIRST_COIL_MM, np.multiply(skipped, _EACH_SKIPPED_MM))
    start = first[0] + chords if measured is None else measured
    first_turn = best_turn(flesh.at(start, np.eye(axes))[0], mean)
    planes = np.triu_indices(axes, 1)
    identity = np.eye(mean.size)
    anywhere = ANYWHERE_MM2 * np.tile(np.eye(axes), (count, count)) + _MEAN_NOISE_MM2 * identity

    def unpack(parameters: Floats) -> tuple[Floats, float, Floats]:
        spin = np.zeros((axes, axes))
        spin[planes] = _STEP * parameters[count + 1 :]
        size = float(np.exp(_STEP * parameters[count]))
        return expm(spin - spin.T) @ first_turn, size, start + _STEP_MM * parameters[:count]

    def cost(parameters: Floats) -> float:
        turn, size, distances = unpack(parameters)
        usual, within, between = flesh.at(distances / size, size * turn)
        offset = mean - usual
        offset = (offset - offset.mean(axis=0)).ravel()
        moving = within + _MOVEMENT_NOISE_MM2 * identity
        return (
            _surprise(np.outer(offset, offset), between + anywhere)
            + _MOVEMENT_WEIGHT * _surprise(covariance, moving)
            + _unusualness(size, distances, chords, measured, first)
        )

    bounds = [(-8, 8)] * (count + 1 + len(planes[0]))
    found = minimize(cost, np.zeros(len(bounds)), bounds=bounds, options={"ftol": 1e-7})
    turn, size, distances = unpack(found.x)
    return Placement(turn, size, distances if measured is None else measured, float(found.fun))


def best_turn(source: Floats, target: Floats) -> Floats:
    """Return the rotation of columns that best lays `source`, which may be a row, on `target`."""
    cross = (target - target.mean(axis=0)).T @ (source - source.mean(axis=0))
    # Points in a row leave a spin about that row open; the identity settles it.
    return best_rotation(cross + 1e-6 * np.abs(cross).max() * np.eye(len(cross)))


def _surprise(scatter: Floats, covariance: Floats) -> float:
    spread = np.trace(np.linalg.solve(covariance, scatter))
    return float(spread + np.linalg.slogdet(covariance)[1]) / 2


def _unusualness(
    size: float, distances: Floats, chords: Floats, measured: Floats | None, first: Floats
) -> float:
    scores = [
        np.log(size) / _LOG_SIZE_SD,
        (distances[-1] / size - _LAST_COIL_MM[0]) / _LAST_COIL_MM[1],
    ]
    if measured is None:
        scores.append((distances[0] / size - first[0]) / first[1])
        scores.extend(np.diff(distances - _ARC_OVER_CHORD * chords) / _GAP_SD_MM)
    else:
        scores.extend((distances - measured) / _MEASURING_SD_MM)
    return float(np.square(scores).sum()) / 2
