"""Lines that follow a model's points.

A thread is (places, points + 2): each row weights the model's points and the two unit vectors.
Joining, smoothing and shifting are all linear, so a whole drawing moves by one matrix product.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from napari_vocaltract.geometry.curves import arc_lengths
from napari_vocaltract.geometry.splines import SAME_POINT
from napari_vocaltract.geometry.types import Floats

Thread = Floats

STEP_MM = 1.0
_MOST_PLACES = 400


def places(thread: Thread, points: Floats) -> Floats:
    """Return where a thread lies when the model has these points."""
    return thread @ np.vstack([points, np.eye(2)], dtype=thread.dtype)


def shifted(thread: Thread, millimetres: ArrayLike) -> Thread:
    return thread + np.pad(np.atleast_2d(millimetres), ((0, 0), (thread.shape[-1] - 2, 0)))


def splined(thread: Thread, mean: Floats) -> Thread:
    """Return the spline through a thread, in even steps on the mean shape."""
    knots = arc_lengths(places(thread, mean)) + SAME_POINT * np.arange(len(thread))
    count = min(int(knots[-1] / STEP_MM) + 2, _MOST_PLACES)
    return scipy.interpolate.CubicSpline(knots, thread, bc_type="natural")(
        np.linspace(0, knots[-1], count)
    )


def rounded(*threads: Thread) -> Thread:
    """Join threads and cut their corners (Chaikin 1974). The two ends stay."""
    thread = np.vstack(threads)
    for _ in range(3):
        starts, ends = thread[:-1], thread[1:]
        early, late = (3 * starts + ends) / 4, (starts + 3 * ends) / 4
        cuts = np.stack([early, late], axis=1)
        thread = np.vstack([thread[0], cuts.reshape(-1, thread.shape[1])[1:-1], thread[-1]])
    return thread
