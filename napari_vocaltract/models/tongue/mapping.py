"""The function from landmarks to contours: a linear term and radial basis functions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from napari_vocaltract.geometry.curves import unit
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.prior import require_array

KERNELS = ("exponential", "gaussian")
# Rounds off the exponential's cusp, so that it has a gradient and rounding leaves no root of < 0.
_CUSP = 1e-3
_CACHED_VALUES = 100_000


@dataclass(frozen=True)
class Mapping:
    """contour = offset + features @ linear + kernel(features @ metric, centres) @ weights.

    The features are those of landmarks @ into + shift, less `middle`. So a change of coordinates
    on either side gives another `Mapping`, at no extra cost.
    """

    into: Floats
    """(K * axes, K * axes)"""
    shift: Floats
    """(K, axes)"""
    middle: Floats
    """(features,)"""
    offset: Floats
    """(points, axes)"""
    linear: Floats
    """(features, points * axes)"""
    metric: Floats
    """(features, features)"""
    centres: Floats
    """(centres, features)"""
    weights: Floats
    """(centres, points * axes)"""
    kernel: str = "exponential"

    def __post_init__(self) -> None:
        if self.kernel not in KERNELS:
            raise ValueError(f"the kernel {self.kernel!r} is unknown")
        if not self.shift.ndim == self.offset.ndim == self.centres.ndim == 2:
            raise ValueError("the mapping's shift, offset and centres must be tables")
        inputs, outputs, count = self.shift.size, self.offset.size, len(self.centres)
        size = inputs + len(self.shift) - 1
        for name, shape in {
            "into": (inputs, inputs),
            "shift": (len(self.shift), self.offset.shape[1]),
            "middle": (size,),
            "offset": self.offset.shape,
            "linear": (size, outputs),
            "metric": (size, size),
            "centres": (count, size),
            "weights": (count, outputs),
        }.items():
            require_array(f"mapping's {name}", getattr(self, name), shape)

    def __call__(self, landmarks: Floats, *, quick: bool = False) -> Floats:
        """Map (n, K, axes) to (n, points, axes). `quick` allows errors of about a micrometre."""
        inputs = features(self._own(landmarks)) - self.middle
        flat = inputs @ self.linear
        if len(self.centres):
            centres, weights = self._single if quick else self._double
            places = _lifted(inputs @ self.metric).astype(centres.dtype, copy=False)
            step = max(32, _CACHED_VALUES // len(weights))
            for at in range(0, len(places), step):
                flat[at : at + step] += (
                    _decay(places[at : at + step] @ centres, self.kernel) @ weights
                )
        return flat.reshape(len(flat), *self.offset.shape) + self.offset

    def pull_back(self, landmarks: Floats, slopes: Floats) -> Floats:
        """Turn a cost's gradient by the contours (n, points, axes) into that by the landmarks."""
        own, flat = self._own(landmarks), slopes.reshape(len(slopes), -1)
        places = (features(own) - self.middle) @ self.metric
        squares = _lifted(places) @ self._double[0]
        pulls = flat @ self.weights.T
        if self.kernel == "exponential":
            pulls /= np.sqrt(squares)
        pulls *= _decay(squares, self.kernel)
        by_place = pulls @ self.centres - pulls.sum(axis=1, keepdims=True) * places
        by_feature = flat @ self.linear.T + by_place @ self.metric.T
        by_own = by_feature[:, : self.shift.size].reshape(own.shape)
        chords = unit(np.diff(own, axis=1))
        by_chord = chords * by_feature[:, self.shift.size :, None]
        by_own[:, 1:] += by_chord
        by_own[:, :-1] -= by_chord
        return (by_own.reshape(len(own), -1) @ self.into.T).reshape(own.shape)

    def between(self, before: Floats, first: Floats, after: Floats, last: Floats) -> Mapping:
        """Return x -> self(x @ before + first) @ after + last, on flattened points."""
        return replace(
            self,
            into=before @ self.into,
            shift=self._own(first[None])[0],
            offset=(self.offset.ravel() @ after).reshape(last.shape) + last,
            linear=self.linear @ after,
            weights=self.weights @ after,
        )

    def _own(self, landmarks: Floats) -> Floats:
        flat = landmarks.reshape(len(landmarks), self.shift.size)
        return (flat @ self.into).reshape(landmarks.shape) + self.shift

    @cached_property
    def _double(self) -> tuple[Floats, Floats]:
        return _lowered(self.centres), self.weights

    @cached_property
    def _single(self) -> tuple[Floats, Floats]:
        if self.kernel == "gaussian":  # Its large weights cancel, and need every digit.
            return self._double
        return self._double[0].astype(np.float32), self.weights.astype(np.float32)


def features(landmarks: Floats) -> Floats:
    """Return the landmarks' coordinates, then the distances between neighbours."""
    chords = landmarks[:, 1:] - landmarks[:, :-1]
    flat = landmarks.reshape(len(landmarks), landmarks.shape[1] * landmarks.shape[2])
    return np.concatenate([flat, np.sqrt((chords * chords).sum(axis=2))], axis=1)


def basis(places: Floats, centres: Floats, kernel: str) -> Floats:
    """Return each basis function's value at each place, as (places, centres)."""
    return _decay(_lifted(places) @ _lowered(centres), kernel)


def _lifted(places: Floats) -> Floats:
    """The left factor of a single product that gives all squared distances."""
    squares = (places * places).sum(axis=1, keepdims=True)
    return np.concatenate([places, squares, np.ones_like(squares)], axis=1)


def _lowered(centres: Floats) -> Floats:
    """The right factor of that product."""
    return np.vstack([-2 * centres.T, np.ones(len(centres)), (centres**2).sum(axis=1) + _CUSP])


def _decay(squares: Floats, kernel: str) -> Floats:
    """Overwrite squared distances with the kernel's values."""
    if kernel == "exponential":
        np.sqrt(np.abs(squares, out=squares), out=squares)
    squares *= -1 if kernel == "exponential" else -0.5
    return np.exp(squares, out=squares)
