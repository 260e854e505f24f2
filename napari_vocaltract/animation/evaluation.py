"""How well a model follows and predicts coils (Richmond and Renals 2012, figures 6 to 8)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from napari_vocaltract.animation.animate import placed_coils
from napari_vocaltract.animation.filtering.estimation import estimate
from napari_vocaltract.animation.filtering.mistracking import drop_mistracked
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.stacking import stacked
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.progress import Progress, unreported

_PAPER_COMPONENTS = 4
_STRETCHES, _STRETCH_SAMPLES = 12, 500
_SAMPLES_A_SLOPE = 2


@dataclass(frozen=True)
class FilterReport:
    """Root-mean-square distances, in millimetres, between coils and the model's points."""

    coils: tuple[str, ...]
    sizes: tuple[int, ...]
    """The numbers of components in the state."""
    tracking_mm: Floats
    """(sizes, coils): the paper's filter, seeing every coil."""
    hidden_mm: Floats
    """(sizes, coils): the paper's filter, seeing all but that coil."""
    comparison: dict[str, Floats]
    """Each method's (coils,) hidden-coil error."""

    def table(self) -> list[list[str]]:
        """Return a heading, and then a row for each measure and method."""
        rows = [
            (measure, _paper(size), errors)
            for measure, by_size in (("tracking", self.tracking_mm), ("hidden", self.hidden_mm))
            for size, errors in zip(self.sizes, by_size, strict=True)
        ]
        rows += [("comparison", method, errors) for method, errors in self.comparison.items()]
        return [["measure", "method", *(f"{coil}_mm" for coil in self.coils), "mean_mm"]] + [
            [measure, method, *(f"{mm:.2f}" for mm in (*errors, errors.mean()))]
            for measure, method, errors in rows
        ]


def evaluate_filter(
    model: ShapeModel,
    recording: Recording,
    placement: Rigid | None = None,
    progress: Progress = unreported,
) -> FilterReport:
    """Follow every coil, and predict each from the others, with every method.

    Linear mapping 1 is fitted to the model's shapes. Linear mapping 2 is fitted to the samples that
    it is tested on, and so is a rough lower bound. A long recording is tested on stretches of it.
    """
    names, placed = placed_coils(model, recording, placement)
    if len(names) < 2:
        raise VocalTractError(f"hiding a coil needs two or more coils; there is only {names[0]}")
    rows = _stretches(len(placed.times))
    times, coils = placed.times[rows], stacked(placed, names)[rows]
    drop_mistracked(times, coils)
    mean, observation = model.observation(names)
    offsets = coils.reshape(len(times), -1) - mean
    complete = ~np.isnan(offsets).any(axis=1)
    if complete.sum() < (least := _SAMPLES_A_SLOPE * len(mean)):
        raise VocalTractError(
            f"the evaluation needs {least} samples that show every coil, not {complete.sum()}"
        )
    offsets = offsets[complete]

    def errors(hidden: int | None, size: int | None) -> Floats:
        """Return each coil's error with the paper's filter, or the default for no size."""
        shown = [k for k in range(len(names)) if k != hidden]
        follow = partial(estimate, model, [names[k] for k in shown], times, coils[:, shown])
        found = follow(components=size, dynamics="identity", smooth=False) if size else follow()
        weights = found.weights[complete]
        return _rms(weights @ observation[:, : weights.shape[1]].T - offsets)

    def hidden(size: int | None) -> Floats:
        return np.array([errors(k, size)[k] for k in range(len(names))])

    sizes = tuple(range(1, min(observation.shape) + 1))
    tracking_mm, hidden_mm = np.empty((2, len(sizes), len(names)))
    for row, size in enumerate(sizes):
        progress(row, len(sizes))
        tracking_mm[row], hidden_mm[row] = errors(None, size), hidden(size)
    paper, centred = min(_PAPER_COMPONENTS, len(sizes)), offsets - offsets.mean(axis=0)
    comparison = {
        _paper(paper): hidden_mm[paper - 1],
        "default": hidden(None),
        "linear mapping 1": _regression_errors(observation.T, offsets),
        "linear mapping 2 (in sample)": _regression_errors(centred, centred),
    }
    return FilterReport(tuple(names), sizes, tracking_mm, hidden_mm, comparison)


def _paper(size: int) -> str:
    return f"paper's filter of size {size}"


def _stretches(count: int) -> np.ndarray:
    if count <= _STRETCHES * _STRETCH_SAMPLES:
        return np.arange(count)
    starts = np.linspace(0, count - _STRETCH_SAMPLES, _STRETCHES).astype(int)
    return (starts[:, None] + np.arange(_STRETCH_SAMPLES)).ravel()


def _regression_errors(training: Floats, test: Floats) -> Floats:
    """Predict each coil from the others by least squares, both tables having the same origin."""
    predicted = np.empty_like(test)
    for own in np.eye(test.shape[1] // 2, dtype=bool).repeat(2, axis=1):
        predicted[:, own] = test[:, ~own] @ np.linalg.lstsq(training[:, ~own], training[:, own])[0]
    return _rms(predicted - test)


def _rms(gaps: Floats) -> Floats:
    return np.asarray(np.sqrt((gaps**2).mean(axis=0).reshape(-1, 2).sum(axis=1)))
