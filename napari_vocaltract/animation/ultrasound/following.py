"""The Kalman filter on seen tongues, one frame at a time and from the past alone."""

import math
from collections.abc import Iterable
from copy import copy

import numpy as np

from napari_vocaltract.animation.filtering.kalman import OnlineFilter
from napari_vocaltract.animation.model_parts import band_mm
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.ultrasound.sighting import TONGUE, Sighting, Surface
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported

_MEMORY_SECONDS = 0.1
_MOST_ROUNDS = 6
_SETTLED_MM = 0.3
_WILDEST = 9.0
"""No posture lies more standard deviations from the mean, however wrong the placement."""
_DOUBT_STEP = 0.2
_FAR_MM = 2.0


class Follower:
    """Follows one film or stream. `placement` takes its millimetres to the model's."""

    def __init__(self, model: ShapeModel, placement: Rigid) -> None:
        self._model, self._placement, self._surface = model, placement, Surface.of(model)
        self._filter = OnlineFilter(len(model.variances), _MEMORY_SECONDS)

    def follow(
        self, times: Floats, sightings: Iterable[Sighting | None], progress: Progress = unreported
    ) -> Animation:
        """Go on from the last call with these frames, of which None shows no tongue."""
        weights = np.empty((len(times), len(self._model.variances)))
        misses, kinds = np.full(len(times), np.nan), np.empty(len(times), np.intp)
        rows: dict[int, int] = {}
        bands: list[Floats] = []
        for sample, (time, seen) in enumerate(zip(times, sightings, strict=True)):
            progress(sample, len(times))
            self._filter.predict(time)
            if seen is not None:
                misses[sample] = self._update(seen.moved(self._placement))
            weights[sample], covariance = self._filter.state, self._filter.covariance
            # Frames of about equal doubt share a band, so a long film needs few.
            doubt = round(math.log(covariance.diagonal() @ self._model.variances) / _DOUBT_STEP)
            if doubt not in rows:
                rows[doubt] = len(bands)
                bands.append(band_mm(self._model, covariance))
            kinds[sample] = rows[doubt]
        lost = np.isnan(misses)
        recording, remarks = Recording(times, {}), _remarks(misses[~lost])
        return Animation(
            self._model, recording, weights, (TONGUE,), np.array(bands), kinds, lost, remarks
        )

    def _update(self, seen: Sighting) -> float:
        """Match and update in turn, each time from the prediction. Return the mean gap left."""
        predicted, seen = self._filter, Sighting(seen.places[None], seen.variances[None])
        for attempt in range(_MOST_ROUNDS):
            state = self._filter.state
            gaps = self._surface.gaps(state[None], seen)
            observation, mm = gaps.observation[0], gaps.mm[0]
            # At first a large gap is more likely a movement than a mistake.
            variances = gaps.tolerant_variances() if attempt else gaps.variances
            self._filter = copy(predicted)
            self._filter.update(observation, mm + observation @ state, variances[0])
            self._filter.state *= _WILDEST / max(math.hypot(*self._filter.state), _WILDEST)
            closed = observation @ (self._filter.state - state)
            if np.abs(closed).max() < _SETTLED_MM:
                break
        return float(np.average(np.abs(mm - closed), weights=1 / gaps.variances[0]))


def _remarks(misses: Floats) -> tuple[str, ...]:
    if not len(misses) or (usual := np.median(misses)) < _FAR_MM:
        return ()
    return (
        f"The model's tongue stays {usual:.1f} mm from the seen one: "
        "check the scale, the facing and the placement.",
    )
