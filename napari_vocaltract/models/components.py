"""Components of shapes: plain, or guided by the articulators (Badin and others 2002)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask

MAX_COMPONENTS = 40
_LEAST_VARIANCE = 1e-10
# Each articulator's structures, in order of preference, and how many components it gets.
_GUIDES = (
    ("Jaw", [("jaw", "lower_incisor", "LI"), ("chin",)], 1),
    ("Tongue", [("tongue", "T1", "T2", "T3", "T4", "T5")], 4),
    ("Lips", [("upper_lip", "lower_lip", "UL", "LL")], 3),
    ("Velum", [("velum", "V")], 2),
)


@dataclass(frozen=True)
class Guide:
    """An articulator, and the columns of the matrix that belong to it."""

    title: str
    columns: Mask
    count: int


def articulator_guides(owners: np.ndarray) -> list[Guide]:
    """Return the articulators that are present, given the structure that each column is of."""
    guides = []
    for title, choices, count in _GUIDES:
        masks = (np.isin(owners, names) for names in choices)
        if (columns := next((mask for mask in masks if mask.any()), None)) is not None:
            guides.append(Guide(title, columns, count))
    return guides


def find_modes(centred: Floats, guides: Sequence[Guide] = ()) -> tuple[Floats, tuple[str, ...]]:
    """Return what one standard deviation of each component adds to a row, and their titles.

    Each guide's components are found in its own columns and then regressed out of all, so the jaw
    carries the tongue and the lip with it. What is left gets plain components.
    """
    rest = centred / np.sqrt(max(len(centred) - 1, 1))
    modes, titles = [], []
    for guide in (*guides, Guide("Other", np.ones(centred.shape[1], bool), MAX_COMPONENTS)):
        scores, spreads, _ = np.linalg.svd(rest[:, guide.columns], full_matrices=False)
        scores = scores[:, spreads**2 > _LEAST_VARIANCE][:, : guide.count]
        modes.append(scores.T @ rest)
        rest = rest - scores @ modes[-1]
        titles += [f"{guide.title} {number + 1}" for number in range(scores.shape[1])]
    found = np.vstack(modes)[:MAX_COMPONENTS]
    # The sign of a singular vector is arbitrary; fix it so that sliders keep their sense.
    largest = np.take_along_axis(found, np.abs(found).argmax(axis=1)[:, None], axis=1)
    return found * np.sign(largest), tuple(titles[:MAX_COMPONENTS] if guides else ())
