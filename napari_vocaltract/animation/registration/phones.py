"""Where the coils are in each phone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.geometry.types import Mask, Shape
from napari_vocaltract.models.pca import phone_key

_PAUSES = frozenset({"", "sil", "sp", "spn", "pau", "h#", "#", "_", "<p:>", "<sil>", "breath"})


def middles(recording: Recording) -> dict[str, NDArray[np.intp]]:
    """Return the sample at the middle of each token, by `phone_key`."""
    found: dict[str, list[int]] = {}
    for start, stop, label in recording.phones if len(recording.times) else ():
        sample = recording.sample_at((start + stop) / 2)
        if label.strip() and start <= recording.times[sample] <= stop:
            found.setdefault(phone_key(label), []).append(sample)
    return {label: np.array(samples) for label, samples in found.items()}


def speaking(recording: Recording) -> Mask:
    """Mark the samples that lie in a phone other than a pause, or all if there are none."""
    inside = np.zeros(len(recording.times), bool)
    for start, stop, label in recording.phones:
        if phone_key(label) not in _PAUSES:
            inside[recording.times.searchsorted(start) : recording.times.searchsorted(stop)] = True
    return inside if inside.any() else ~inside


def phone_scatter(recordings: Sequence[Recording], label: str, most: int = 200) -> Shape:
    """Return each coil's positions at the middle of at most `most` of a phone's tokens."""
    session = Recording.pooled(recordings)
    samples = middles(session).get(phone_key(label), np.zeros(0, np.intp))
    samples = samples[np.linspace(0, len(samples) - 1, min(most, len(samples))).astype(int)]
    places = {name: xy[samples] for name, xy in session.coils.items()}
    seen = {name: xy[np.isfinite(xy).all(axis=1)] for name, xy in places.items()}
    return {name: xy for name, xy in seen.items() if len(xy)}
