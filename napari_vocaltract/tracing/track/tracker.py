"""Learn a speaker from traced frames, and trace other pictures.

No picture is traced from the frame before it, so nothing can drift.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.tracing.patch import grey_levels
from napari_vocaltract.tracing.track.body import Body
from napari_vocaltract.tracing.track.head import SETTLING_S, Head, settled, steadied
from napari_vocaltract.tracing.track.keys import Key, lay_out
from napari_vocaltract.tracing.track.reader import Reader, Reading
from napari_vocaltract.tracing.track.style import STYLES

_BATCH = 32
_FADE_S = 0.02
_SIGMAS = 4


@dataclass(frozen=True)
class Tracked:
    """What was found in n pictures, by structure."""

    points: Mapping[str, Floats]
    """(n, count, 2) x, y in pixels."""
    error_mm: Mapping[str, Floats]
    """(n, count): the expected distance from where a person would trace."""
    inferred: Mapping[str, Mask]
    """(n, count): true where a point is bridged through shadow or contact, and not seen."""


@dataclass(frozen=True)
class Tracker:
    """What was learned of one speaker. It is small, can be pickled, and never changes."""

    mm_per_pixel: float
    picture_shape: tuple[int, ...]
    head: Head | None
    body: Body
    reader: Reader
    key_frames: tuple[int | None, ...]

    @classmethod
    def learn(
        cls,
        keys: Sequence[Key],
        *,
        mm_per_pixel: float,
        modality: Modality,
        structures: Mapping[str, Structure] | None = None,
        others: Sequence[Picture] = (),
    ) -> Tracker:
        """Learn from traced pictures of one size.

        `structures` says what is steady, a template or a sliding point, where the name does not.
        `others` are untraced pictures spread over the scan. They are read only if keys are few.
        """
        parts, shapes = lay_out(keys, checked_scale(mm_per_pixel), structures or {})
        size = keys[0].picture.shape
        levels = [_levels(key.picture, size) for key in keys]
        # A probe moves against the head and does not show it, so there the palate stops nothing.
        shows_head = modality == "mri"
        head = Head.of(levels, mm_per_pixel, parts, shapes) if shows_head else None
        for key, movement in enumerate(map(head.movement, levels) if head else ()):
            levels[key] = steadied(levels[key], movement, mm_per_pixel)
            shapes[key] = movement.inverse().apply(shapes[key])
        reader = Reader.learn(STYLES[modality], parts, levels, shapes, mm_per_pixel)
        body = Body.learn(parts, reader.key_shapes, solid=shows_head)
        tracker = cls(mm_per_pixel, size, head, body, reader, tuple(key.frame for key in keys))
        others = [others[index] for index in reader.others_wanted(len(others))]
        levels = tracker._steadied(others, tracker._movements(others, None))
        return replace(tracker, reader=reader.with_stepping_stones(levels))

    def context(self, fps: float) -> int:
        """Return how many frames to each side of a frame bear on its result."""
        seconds = _SIGMAS * (self.reader.style.steadying_s + _FADE_S) + SETTLING_S * bool(self.head)
        return int(np.ceil(seconds * fps))

    def track(
        self, pictures: Sequence[Picture], times: Floats | None = None, first_frame: int = 0
    ) -> Tracked:
        """Trace a film's frames from `first_frame` on, or without `times`, unrelated pictures."""
        movements = self._movements(pictures, times)
        batches = (slice(at, at + _BATCH) for at in range(0, len(pictures), _BATCH))
        reading = Reading.joined(
            [self.reader.read(self._steadied(pictures[at], movements[at])) for at in batches]
        )
        points = reading.points
        if times is not None:
            points = self._in_time(points, reading.lost, times, first_frame)
        points, pressed = self.body.constrained(points)
        pixels = (
            np.stack(list(map(Rigid.apply, movements, points, strict=True))) / self.mm_per_pixel
        )
        inferred, parts = reading.inferred | pressed, self.body.parts
        return Tracked(
            {part.name: pixels[:, part.span] for part in parts},
            {part.name: reading.error[:, part.span] for part in parts},
            {part.name: inferred[:, part.span] for part in parts},
        )

    def _movements(self, pictures: Sequence[Picture], times: Floats | None) -> list[Rigid]:
        if self.head is None:
            return [Rigid()] * len(pictures)
        movements = [self.head.movement(_levels(one, self.picture_shape)) for one in pictures]
        return movements if times is None else settled(movements, times)

    def _steadied(self, pictures: Sequence[Picture], movements: Sequence[Rigid]) -> list[Floats]:
        return [
            steadied(_levels(picture, self.picture_shape), movement, self.mm_per_pixel)
            for picture, movement in zip(pictures, movements, strict=True)
        ]

    def _in_time(self, points: Floats, lost: Mask, times: Floats, first_frame: int) -> Floats:
        """Calm the jitter between frames, and meet each traced frame without a jump."""
        calm = points.copy()
        for frame in np.flatnonzero(~lost).tolist():
            weights = _nearness(times, frame, self.reader.style.steadying_s) * ~lost
            near = np.flatnonzero(weights)
            calm[frame] = np.average(points[near], axis=0, weights=weights[near])
        pull, total = np.zeros_like(calm), np.zeros(len(calm))
        for key_frame, shape in zip(self.key_frames, self.reader.key_shapes, strict=True):
            if key_frame is not None and 0 <= (at := key_frame - first_frame) < len(calm):
                weights = _nearness(times, at, _FADE_S)
                pull += weights[:, None, None] * (shape - calm[at])
                total += weights
        return calm + pull / np.maximum(total, 1)[:, None, None]


def _nearness(times: Floats, frame: int, sigma: float) -> Floats:
    sigmas = (times - times[frame]) / sigma
    return np.exp(-(sigmas**2) / 2) * (np.abs(sigmas) < _SIGMAS)


def _levels(picture: Picture, size: tuple[int, ...]) -> Floats:
    if picture.shape != size:
        sizes = (" x ".join(map(str, shape[::-1])) for shape in (picture.shape, size))
        raise VocalTractError(
            "a picture of {} pixels cannot be tracked from one of {}".format(*sizes)
        )
    return grey_levels(picture)
