"""Choose the frames whose tracing would teach the tracker most."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.tracing.patch import grey_levels

_THUMBNAIL = 48
_ROUNDS = 3


def suggest_frames(
    pictures: Sequence[Picture], count: int, traced: Sequence[int] = ()
) -> list[int]:
    """Return up to `count` untraced pictures, such that every picture is like a traced one.

    They are medoids, so each is typical of many frames, and an oddity such as a blank frame is
    not chosen. The most useful comes first.
    """
    count = min(count, len(pictures) - len(set(traced)))
    if count <= 0:
        return []
    looks = np.stack([_look(picture) for picture in pictures])
    gaps = np.sqrt(np.maximum(1 - looks @ looks.T, 0))
    chosen: list[int] = []
    for turn in range(count * _ROUNDS):  # Later rounds choose each again, given the rest.
        place = turn % count
        rest = [*traced, *chosen[:place], *chosen[place + 1 :]]
        costs = np.minimum(gaps, gaps[rest].min(axis=0, initial=np.inf)).sum(axis=1)
        costs[rest] = np.inf
        costs[~looks.any(axis=1)] += gaps.sum()
        chosen[place : place + 1] = [int(costs.argmin())]
    return chosen


def _look(picture: Picture) -> Floats:
    stride = max(1, min(picture.shape) // (3 * _THUMBNAIL))
    levels = grey_levels(picture[::stride, ::stride])
    small = cv2.resize(levels, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    look = (cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 6)).ravel()
    return np.asarray(look / max(float(np.linalg.norm(look)), 1e-6))
