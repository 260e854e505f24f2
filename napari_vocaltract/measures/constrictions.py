"""Where the tract is narrowest: at the tongue's tip and body, at the lips and behind the velum."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from napari_vocaltract.anatomy import tip_index
from napari_vocaltract.geometry.rows import between, picked
from napari_vocaltract.geometry.splines import SAME_POINT
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.measures.tract import Gaps, Line, Tract, gaps_to, lengths_along, lowest

WALLS = ("hard_palate", "velum", "pharynx_wall")
LIPS = ("lower_lip", "upper_lip")
SURFACE_POINTS = 100
# Lengths, not shares, because tracings reach unequally far down the root. The stretch between
# them keeps an alveolar stop from counting as a narrow body too.
_TIP_ENDS_MM, _BODY_STARTS_MM = 20.0, 30.0
_SHORT_TONGUE_MM = 60.0
_SEARCH_STEP = 3
_GUESSED_ROOT_MM = 5.0


class Surface:
    """The tongue from its tip to its root, without any part under the tip."""

    def __init__(self, tract: Tract) -> None:
        self._curve = curve = tract.curve("tongue")
        self._tip = picked(curve.knots, tip_index(curve.points))
        self.line = curve.line(SURFACE_POINTS, self._tip)

    def marks_at(self, index: Floats) -> tuple[Floats, Mask]:
        """Return the uncertainty at a fractional index of `line`, and whether it is inferred."""
        curve = self._curve
        own = curve.index_at(self._tip + (curve.length - self._tip) * index / (SURFACE_POINTS - 1))
        return between(curve.doubt, own), between(curve.inferred, own) > 0.5

    def parts(self) -> dict[str, tuple[Floats, Floats]]:
        """Return each part's first and last index, by column prefix. A short tongue's shrink."""
        length = np.maximum(self._curve.length - self._tip, _SHORT_TONGUE_MM)[:, None]
        first, last = np.zeros_like(length), np.full_like(length, SURFACE_POINTS - 1)
        tip, body = last * _TIP_ENDS_MM / length, last * _BODY_STARTS_MM / length
        return {"": (first, last), "tip_": (first, tip), "body_": (body, last)}

    def last_known(self) -> Floats:
        """Return the index after which the root is only a guess: inferred, and very uncertain."""
        curve = self._curve
        known = (curve.inferred <= 0.5) | (curve.doubt <= _GUESSED_ROOT_MM)
        last = picked(curve.knots, known.shape[1] - 1 - known[:, ::-1].argmax(axis=1))
        share = (last - self._tip) / np.maximum(curve.length - self._tip, SAME_POINT)
        return (SURFACE_POINTS - 1) * share[:, None]

    @property
    def inferred_share(self) -> Floats:
        return self._curve.inferred.mean(axis=1)


@dataclass(frozen=True)
class Wall:
    """An unbroken stretch of the palate, the velum or the pharynx wall."""

    line: Line
    places: Floats
    """Each point's millimetres from the front of the palate."""
    doubt: Floats
    is_pharynx: bool = False


class Narrowing(NamedTuple):
    """One value a frame for each."""

    mm: Floats
    """Negative where the curves cross."""
    soft: Line
    hard: Line
    """The two ends of the gap."""
    doubt: Floats
    place: Floats
    inferred: Mask


def walls_of(tract: Tract) -> list[Wall]:
    """Return the stretches of the outer wall. Places run straight across any gap between them."""
    walls: list[Wall] = []
    last = None
    for name in filter(tract.has, WALLS):
        for stretch in tract.curve(name).stretches():
            places = lengths_along(line := stretch.whole)
            if last:
                places = places + last.places[:, -1:] + np.abs(line[:, :1] - last.line[:, -1:])
            walls.append(Wall(line, places, tract.mean_doubt(name), name == "pharynx_wall"))
            if name != "velum":  # A place in the pharynx must not move when the velum does.
                last = walls[-1]
    return walls


def tongue_narrowings(surface: Surface, walls: list[Wall]) -> dict[str, Narrowing]:
    """Return the narrowest place of the whole tongue, the tip and the body, by column prefix."""
    found: dict[str, Narrowing] = {}
    searched = np.arange(0, SURFACE_POINTS, _SEARCH_STEP)
    for wall in walls:
        rough = gaps_to(wall.line, surface.line[:, searched]).mm
        if wall.is_pharynx:  # A guessed root can lie through it for a whole recording.
            rough = np.where(searched <= surface.last_known(), rough, np.inf)
        for part, (first, last) in surface.parts().items():
            within = (searched >= first) & (searched <= last)
            best = searched[np.where(within, rough, np.inf).argmin(axis=1), None]
            start, stop = (
                (best + step).clip(first, last) for step in (-_SEARCH_STEP, _SEARCH_STEP)
            )
            near = start + (stop - start) * np.linspace(0, 1, 2 * _SEARCH_STEP + 1)
            index, narrowing = _narrowest(between(surface.line, near).astype(np.complex64), wall)
            doubt, inferred = surface.marks_at(between(near, index))
            narrowing = narrowing._replace(doubt=np.hypot(doubt, wall.doubt), inferred=inferred)
            other = found.get(part, narrowing)
            found[part] = Narrowing._make(
                np.where(narrowing.mm < other.mm, *pair)
                for pair in zip(narrowing, other, strict=True)
            )
    return found


def openings(tract: Tract) -> dict[str, Narrowing]:
    """Return the lip aperture and the velum opening, where their curves are there."""
    pairs = {"lip_aperture": LIPS, "velum_opening": ("velum", "pharynx_wall")}
    return {name: opening(tract, *pair) for name, pair in pairs.items() if tract.has(*pair)}


def opening(tract: Tract, soft: str, hard: str) -> Narrowing:
    """Return the narrowest place between two curves."""
    line = tract.curve(hard).whole
    doubt = np.hypot(tract.mean_doubt(soft), tract.mean_doubt(hard))
    return _narrowest(tract.curve(soft).whole, Wall(line, lengths_along(line), doubt))[1]


def _narrowest(line: Line, wall: Wall) -> tuple[Floats, Narrowing]:
    index = lowest(gaps_to(wall.line, line).mm)
    soft = between(line, index).astype(np.complex64)
    mm, feet, share = Gaps._make(values[:, 0] for values in gaps_to(wall.line, soft[:, None]))
    place = between(wall.places, share * (wall.places.shape[1] - 1))
    return index, Narrowing(mm, soft, feet, wall.doubt, place, np.zeros(len(mm), bool))
