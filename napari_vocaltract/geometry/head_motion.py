"""Removing head movement in three dimensions, by sensors fixed to the skull.

Tracks are (samples, sensors, 3) millimetres, with NaN where a sensor is missing.
"""

from itertools import combinations

import numpy as np

from napari_vocaltract.geometry.rigid import best_rotation
from napari_vocaltract.geometry.rows import by_pattern
from napari_vocaltract.geometry.types import Floats

_RIGID_MM = 0.4
_LEAST_SPREAD_MM = 3.0


def typical_pose(tracks: Floats) -> Floats | None:
    """Return (sensors, 3): the mean of the complete samples that lie nearest the median.

    Each sensor's own median could come from another moment, which would distort the pose.
    """
    whole = tracks[~np.isnan(tracks).any(axis=(1, 2))]
    if not len(whole):
        return None
    distances = np.square(whole - np.median(whole, axis=0)).sum(axis=(1, 2))
    return whole[distances <= np.quantile(distances, 0.1)].mean(axis=0)


def spans(points: Floats, dimensions: int) -> bool:
    """Say whether points spread along a line (1) or over a plane (2) by more than noise."""
    if len(points) <= dimensions:
        return False
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(spreads[dimensions - 1] > _LEAST_SPREAD_MM)


def rigid_group(tracks: Floats) -> list[int]:
    """Return the sensors that keep their distances, grown from the widest such triangle."""
    count = tracks.shape[1]
    lengths = np.full((count, count), np.nan)
    for a, b in combinations(range(count), 2):
        distances = np.linalg.norm(tracks[:, a] - tracks[:, b], axis=1)
        distances = distances[~np.isnan(distances)]
        if len(distances) > len(tracks) / 2:
            low, middle, high = np.quantile(distances, [0.05, 0.5, 0.95])
            if high - low < 3.3 * _RIGID_MM:
                lengths[a, b] = lengths[b, a] = middle
    perimeters = np.nan_to_num(lengths[:, :, None] + lengths[:, None, :] + lengths[None])
    if not perimeters.any():
        return []
    group = [int(each) for each in np.unravel_index(perimeters.argmax(), perimeters.shape)]
    for other in range(count):
        if not np.isnan(lengths[other, group]).any():
            group.append(other)
    return sorted(group)


def steadying(references: Floats, pose: Floats, flat: bool = False) -> tuple[Floats, Floats]:
    """Return the rotations and shifts that bring each sample's references nearest to `pose`.

    A point p goes to `p @ rotation + shift`. Samples whose remaining references
    do not fix a rotation get NaN. `flat` tracks lie at z = 0 and turn only within that plane.
    """
    size = 2 if flat else 3
    rotations = np.tile(np.eye(3), (len(references), 1, 1))
    shifts = np.full((len(references), 3), np.nan)
    for used, rows in by_pattern(~np.isnan(references[..., 0])):
        if not spans(pose[used], size - 1):
            continue
        seen, centre = references[rows][:, used], pose[used].mean(axis=0)
        covariances = seen.transpose(0, 2, 1) @ (pose[used] - centre)
        rotations[rows, :size, :size] = best_rotation(covariances[:, :size, :size])
        shifts[rows] = centre - np.einsum("ni,nij->nj", seen.mean(axis=1), rotations[rows])
    return rotations, shifts


def steadied(track: Floats, rotations: Floats, shifts: Floats) -> Floats:
    """Move one sensor's (samples, 3) positions by each sample's own movement."""
    return np.einsum("ni,nij->nj", track, rotations) + shifts
