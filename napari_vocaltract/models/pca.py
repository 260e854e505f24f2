"""The linear model of the whole tract (Richmond and Renals 2012, section 3.3)."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rows import by_pattern, thinned
from napari_vocaltract.geometry.types import Floats, Shape, Shapes
from napari_vocaltract.models.components import articulator_guides, find_modes
from napari_vocaltract.models.correspondence import Stack, stack_shapes
from napari_vocaltract.models.held_out import hold_out
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.wording import listed

_MISFITS_LISTED = 20
_MOST_EXAMPLES = 100
_GREATEST_LOADING = 100
"""Components are of unit length, so only damage goes past this."""
_TRACING_NOISE_MM = 1.0


def phone_key(label: str) -> str:
    """Return a label without case or stress digit, so that `AA1` is `aa`."""
    return re.sub(r"(?<=[^\W\d_])[012]$", "", label.strip().casefold())


@dataclass(frozen=True)
class ShapeModel:
    """Principal components of contours and labelled points together, in millimetres."""

    names: tuple[str, ...]
    counts: tuple[int, ...]
    """How many of the points belong to each name."""
    mean: Floats
    """(points, 2)"""
    components: Floats
    """(components, points, 2), each of unit length."""
    variances: Floats
    total_variance: float
    shapes: int
    """How many shapes it was fitted to."""
    titles: tuple[str, ...] = ()
    """A guided model's name for each component, such as "Jaw 1"."""
    held_out_mm: tuple[float, ...] = ()
    """The RMS error on scans left out of the fit, with 0, 1, 2, ... components."""
    generic: bool = False
    """Whether it is a stock tract fitted to a speaker, and not made from their scans."""
    labels: tuple[str, ...] = ()
    """The phones of the scans, as `phone_key` spells them."""
    postures: Floats | None = None
    """(labels, components): each phone's mean weights."""
    examples: Floats | None = None
    """(shapes, components): the weights of the shapes that it was fitted to, or of a sample."""

    def __post_init__(self) -> None:
        weights = [each for each in (self.postures, self.examples) if each is not None]
        arrays = (self.mean, self.components, self.variances, *weights)
        if not (
            len(set(self.names)) == len(self.counts) == len(self.names)
            and min(self.counts) > 0
            and self.mean.shape == (sum(self.counts), 2)
            and self.components.shape == (len(self.variances), *self.mean.shape)
            and len(self.titles) in (0, len(self.variances))
            and all(each.shape[1:] == self.variances.shape and len(each) for each in weights)
            and len(self.labels) == (0 if self.postures is None else len(self.postures))
            and all(np.isfinite(array).all() for array in arrays)
            and np.abs(self.components).max() < _GREATEST_LOADING
            and min(float(self.variances.min()), self.total_variance) > 0
        ):
            raise ValueError("the model's arrays do not fit together")

    @property
    def explained(self) -> Floats:
        """Each component's share of the variance."""
        return self.variances / self.total_variance

    def title(self, component: int) -> str:
        return self.titles[component] if self.titles else f"Component {component + 1}"

    @property
    def labelled_points(self) -> list[str]:
        return [name for name, count in zip(self.names, self.counts, strict=True) if count == 1]

    @property
    def curves(self) -> set[str]:
        return set(self.names) - set(self.labelled_points)

    @cached_property
    def _rows(self) -> dict[str, slice]:
        ends = zip(self.names, self.counts, np.cumsum(self.counts), strict=True)
        return {name: slice(end - count, end) for name, count, end in ends}

    @cached_property
    def modes(self) -> Floats:
        """(components, points, 2): what one standard deviation of each adds to the mean."""
        return self.components * np.sqrt(self.variances)[:, None, None]

    def points(self, weights: Floats) -> Floats:
        """Return (..., points, 2) for weights of the first components, in standard deviations."""
        return self.mean + np.tensordot(weights, self.modes[: weights.shape[-1]], axes=1)

    def shape(self, weights: Sequence[float] | Floats = ()) -> Shape:
        """Return the structures for one set of weights. With none it is the mean shape."""
        return self.by_structure(self.points(np.asarray(weights, float)))

    def by_structure(self, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Share out an array that has a row for each of the model's points."""
        return {name: values[rows] for name, rows in self._rows.items()}

    def observation(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the named points' mean x, y, x, y, ... and the matrix from weights to them."""
        rows = [self._rows[name].start for name in names]
        return self.mean[rows].ravel(), self.modes[:, rows].reshape(len(self.variances), -1).T


class Misfit(NamedTuple):
    """A tracing that a model of the other scans cannot reproduce: an odd posture, or a slip."""

    frame: int
    structure: str
    error_mm: float


@dataclass(frozen=True)
class ModelFit:
    """A model, the frames that lacked each structure, and the tracings that fit worst."""

    model: ShapeModel
    estimated: Mapping[str, Sequence[int]]
    """Structures that these frames lacked, and that were estimated from the other frames."""
    left_out: Mapping[str, Sequence[int]]
    """Structures that too many frames lacked to be modelled."""
    misfits: Sequence[Misfit]

    def notes(self, title: Callable[[int], str] = "frame {}".format) -> list[str]:
        """Return a sentence for each structure that some frame lacks."""
        outcomes = (
            (self.estimated, "it is estimated there from the other structures"),
            (self.left_out, "it is left out of the model"),
        )
        return [
            f"No {name} in {listed(map(title, frames))}: {outcome}."
            for lacking, outcome in outcomes
            for name, frames in lacking.items()
        ]


def fit_pca(
    shapes: Shapes,
    structures: Mapping[str, Structure] | None = None,
    *,
    guided: bool = False,
    scans: Mapping[int, str] | None = None,
    labels: Mapping[int, str] | None = None,
    progress: Progress = unreported,
) -> ModelFit:
    """Resample the curves of aligned shapes, in millimetres, and find their principal components.

    A structure is modelled when at least half of the shapes, and at least two, have it. A `guided`
    model takes out the jaw first, and then the tongue, the lips and the velum. `scans` names each
    frame's scan, so that whole scans are left out when the model is tested. `labels` gives
    frames their phones, whose postures help to place a labelled recording.
    """
    if len(shapes) < 2:
        raise VocalTractError(f"a model needs at least 2 traced frames, not {len(shapes)}")
    frames = np.array(list(shapes))
    stacks = stack_shapes(shapes, structures, stage(progress, 0, 2))
    lacking = {name: frames[~s.present].tolist() for name, s in stacks.items()}
    kept = {name: s for name, s in stacks.items() if s.present.sum() >= max(2, len(frames) / 2)}
    if not kept:
        raise VocalTractError("no structure is traced in at least half of the frames")
    rows = _completed(list(kept.values()))
    mean = rows.mean(axis=0)
    counts = tuple(stack.structure.count for stack in kept.values())
    guides = articulator_guides(np.repeat(list(kept), 2 * np.array(counts))) if guided else []
    modes, titles = find_modes(rows - mean, guides)
    if not len(modes):
        raise VocalTractError("all the frames have the same shape, so there is nothing to model")
    variances = np.square(modes).sum(axis=1)
    tested = hold_out(
        rows, [(scans or {}).get(frame) for frame in shapes], guides, stage(progress, 1, 2)
    )
    keys = np.array([phone_key((labels or {}).get(frame, "")) for frame in shapes])
    phones = tuple(sorted(set(keys.tolist()) - {""}))
    weights = (rows - mean) @ np.linalg.pinv(modes)
    postures = [weights[keys == phone].mean(axis=0) for phone in phones]
    model = ShapeModel(
        tuple(kept),
        counts,
        mean.reshape(-1, 2),
        (modes / np.sqrt(variances)[:, None]).reshape(len(modes), -1, 2),
        variances,
        float(rows.var(axis=0, ddof=1).sum()),
        len(rows),
        titles,
        tuple(tested.error_mm.tolist()),
        labels=phones,
        postures=np.array(postures) if phones else None,
        examples=thinned(weights, _MOST_EXAMPLES),
    )
    return ModelFit(
        model,
        {name: lacking[name] for name in kept if lacking[name]},
        {name: lacking[name] for name in stacks if name not in kept},
        _misfits(frames.tolist(), kept, tested.squared_gaps),
    )


def _misfits(frames: list[int], stacks: Mapping[str, Stack], squared_gaps: Floats) -> list[Misfit]:
    """Return the worst structure of each of the worst frames."""
    ends = np.cumsum([stack.structure.count for stack in stacks.values()])
    parts = zip(np.split(squared_gaps, ends[:-1], axis=1), stacks.values(), strict=True)
    errors = np.column_stack([np.sqrt(part.mean(axis=1)) * stack.present for part, stack in parts])
    return [
        Misfit(frames[row], list(stacks)[errors[row].argmax()], float(errors[row].max()))
        for row in np.argsort(-errors.max(axis=1))[:_MISFITS_LISTED]
    ]


def _completed(stacks: list[Stack]) -> Floats:
    """Return a row a shape, with each gap predicted from the rest by ridge regression."""
    rows = np.hstack([stack.points.reshape(len(stack.points), -1) for stack in stacks])
    missing = np.isnan(rows)
    mean = np.nanmean(rows, axis=0)
    centred = np.where(missing, 0, rows - mean)
    completed = centred + mean
    for gaps, lacking in by_pattern(missing):
        if not gaps.any():
            continue
        examples = centred[~missing[:, gaps].all(axis=1)]
        known = examples[:, ~gaps]
        ridge = len(examples) * _TRACING_NOISE_MM**2 * np.eye(known.shape[1])
        slopes = np.linalg.solve(known.T @ known + ridge, known.T @ examples[:, gaps])
        completed[np.ix_(lacking, gaps)] += centred[lacking][:, ~gaps] @ slopes
    return completed
