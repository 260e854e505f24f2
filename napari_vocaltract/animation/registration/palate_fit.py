"""What the hard palate says about a recording's place."""

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.speech import Speech
from napari_vocaltract.geometry.curves import nearest_on_polyline, resample
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.rows import thinned
from napari_vocaltract.geometry.types import Floats

_PALATE_POINTS = 24
_MOST_TRACE_POINTS = 400
_TRACE_DOUBT_MM, _TRACE_REACH_MM = 0.45, 3.0
_INDEPENDENT_POINTS = 12
# Tracings are rough enough for a tongue in contact to seem a little through the palate.
_PASSING_LEEWAY_MM, _PASSING_DOUBT_MM = 2.5, 0.5


class PalateFit:
    """The scans' hard palate, which the palate trace lies on and the tongue coils stay under."""

    def __init__(self, hard_palate: Floats | None, speech: Speech, recording: Recording) -> None:
        self._palate = None if hard_palate is None else resample(hard_palate, _PALATE_POINTS)
        tongue = [recording.role(name) == "tongue" for name in speech.names]
        self._tongue = speech.samples[:, tongue].reshape(-1, 2)
        trace = np.zeros((0, 2)) if speech.palate is None else speech.palate
        trace = trace[np.isfinite(trace).all(axis=1)]
        self._trace = thinned(trace, _MOST_TRACE_POINTS) if len(trace) > 1 else None

    def misfits(self, placement: Rigid) -> Floats:
        """Return misfits, half of whose sum of squares is a negative log likelihood."""
        if self._palate is None:
            return np.zeros(0)
        x, y = self._palate[np.argsort(self._palate[:, 0])].T
        coils = placement.apply(self._tongue)
        roof = np.interp(coils[:, 0], x, y, y.max(), y.max()) + _PASSING_LEEWAY_MM
        through = np.maximum(coils[:, 1] - roof, 0)
        passing = np.sqrt(np.square(through).sum() / max(len(through), 1)) / _PASSING_DOUBT_MM
        return np.append(self._trace_misfits(self._palate, placement), passing)

    def _trace_misfits(self, palate: Floats, placement: Rigid) -> Floats:
        """Measure from the palate to the trace, which may run on over the teeth and the velum."""
        if self._trace is None:
            return np.zeros(0)
        trace = placement.apply(self._trace)
        nearest, _ = nearest_on_polyline(trace, palate)
        gaps = (palate - nearest) / _TRACE_DOUBT_MM
        # Palate that lies beyond a short trace must not pull the trace towards itself.
        back, front, x = trace[:, 0].min(), trace[:, 0].max(), palate[:, 0]
        beyond = np.maximum(back - x, x - front)
        covered = np.clip(1 - beyond / _TRACE_DOUBT_MM, 0, 1)
        squares = np.maximum(np.square(palate - nearest).sum(axis=1) / _TRACE_REACH_MM**2, 1e-12)
        cauchy = np.log1p(squares) / squares
        share = _INDEPENDENT_POINTS / _PALATE_POINTS
        misfits = gaps * np.sqrt(share * covered * cauchy)[:, None]
        # Leaving the trace altogether must not be a way to fit it.
        return np.append(misfits, np.sqrt(share * (1 - covered).sum()))
