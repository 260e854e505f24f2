"""How well two tracings of the same pictures agree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import mean_sum_of_distances
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.wording import counted, listed


@dataclass(frozen=True)
class Agreement:
    distances: Mapping[str, Floats]
    """By structure, the mean sum of distances in each picture that has it in both tracings."""
    pictures: int
    unit: str = "mm"
    unmatched: int = 0
    """How many structures of those pictures are in only one of the tracings."""

    def table(self) -> list[list[str]]:
        """Return a heading, and each structure's mean, standard deviation and count."""
        rows = [
            [name, f"{values.mean():.2f}", _deviation(values), str(len(values))]
            for name, values in self.distances.items()
        ]
        return [["Structure", f"Mean sum of distances ({self.unit})", "SD", "Pictures"], *rows]

    def sentence(self) -> str:
        """Return the result as a methods section would give it."""
        parts = []
        for name, mean, deviation, count in self.table()[1:]:
            spread = f"SD {deviation}, n = {count}" if deviation else f"n = {count}"
            subject = f"the {name}" if name.islower() else name
            parts.append(f"{mean} {self.unit} ({spread}) for {subject.replace('_', ' ')}")
        return (
            f"In {counted(self.pictures, 'picture')} traced twice, the mean sum of distances "
            f"(Li, Kambhamettu and Stone 2005) between the two tracings was {listed(parts)}."
        )

    def notes(self) -> list[str]:
        lone = f"Left out: {counted(self.unmatched, 'structure')} traced only once in a picture."
        return [lone] if self.unmatched else []


def agreement_of(pairs: Iterable[tuple[Shape, Shape]], unit: str = "mm") -> Agreement:
    """Compare each picture's two tracings, structure by structure."""
    distances: dict[str, list[float]] = {}
    pictures = unmatched = 0
    for first, second in pairs:
        shared = [name for name in first if name in second]
        pictures += bool(shared)
        unmatched += len(first.keys() ^ second.keys())
        for name in shared:
            distances.setdefault(name, []).append(mean_sum_of_distances(first[name], second[name]))
    if not pictures:
        raise VocalTractError("no structure is traced in the same picture in both")
    return Agreement(
        {n: np.array(each) for n, each in distances.items()}, pictures, unit, unmatched
    )


def _deviation(values: Floats) -> str:
    return f"{values.std(ddof=1):.2f}" if len(values) > 1 else ""
