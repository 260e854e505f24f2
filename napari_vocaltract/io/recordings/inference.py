"""Working out a recording's unit, axes and coil names, and saying which are guesses."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import get_args

import numpy as np

from napari_vocaltract.choices import Axis
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.recordings.names import is_numbered, meaning_of
from napari_vocaltract.io.recordings.naming import coil_names, given_names
from napari_vocaltract.io.recordings.placement import KINDS, Layout, Match, match
from napari_vocaltract.io.recordings.sensors import Sensors, basis
from napari_vocaltract.io.recordings.setup import Setup, check_choices
from napari_vocaltract.wording import listed

Axes = tuple[Axis, Axis]

_UNITS = {
    1.0: "millimetres",
    10.0: "centimetres",
    1000.0: "metres",
    0.01: "hundredths of a millimetre",
    0.001: "micrometres",
}
_USUAL_SPACING_MM = 35
_SPACINGS_MM = (5, 250)
_MOST_MATCHED = 32
# In the matching's costs: what other axes than a system's commonest must make up for, and the
# lead that puts a choice beyond doubt.
_LESS_USUAL, _UNUSUAL, _CLEAR_LEAD = 2.0, 8.0, 6.0


def infer_setup(
    sensors: Sensors,
    *,
    coils: Mapping[str, str] | Sequence[str] | None = None,
    front: Axis | None = None,
    up: Axis | None = None,
    mm_per_unit: float | None = None,
) -> Setup:
    """Keep what is given and infer the rest. A sequence of coils names the sensors in order."""
    with blaming(sensors.path):
        check_choices(front, up, mm_per_unit)
        given = given_names(list(sensors.positions), coils)
        choices = _axis_choices(sensors, front, up)
        if sensors.roles is not None:
            names = {name: given.get(name, name) for name in sensors.positions}
            axes = min(choices, key=choices.__getitem__)
            return Setup(names, *axes, mm_per_unit or 1.0, format=sensors.format)
        tracks = sensors.glimpse()
        labels = {name: given.get(name, name) for name in sensors.positions}
        live = {name: track for name, track in tracks.items() if labels[name]}
        centres = {name: np.nanmedian(track, axis=0) for name, track in live.items()}
        doubts: list[str] = []
        unit = mm_per_unit or _unit(sensors, np.reshape(list(centres.values()), (-1, 3)), doubts)
        axes, kinds = _orient({name: live[name] * unit for name in live}, labels, choices, doubts)
        places = {name: basis(*axes) @ centre * unit for name, centre in centres.items()}
        names = coil_names(labels, set(given), kinds, places)
        doubts += _naming_doubts(names, labels, set(given))
        return Setup(names, *axes, unit, doubts=tuple(doubts), format=sensors.format)


def _axis_choices(sensors: Sensors, front: Axis | None, up: Axis | None) -> dict[Axes, float]:
    """Return the pairs of front and up that are open, each with its cost."""
    usual = sensors.convention.axes
    axes = get_args(Axis)[: 2 * sensors.dimensions]
    pairs = [
        (ahead, above)
        for ahead, above in product(axes, axes)
        if ahead[1] != above[1] and front in (None, ahead) and up in (None, above)
    ]
    if not pairs:
        raise VocalTractError("has no z axis")
    if sensors.convention.fixed:
        pairs = [pair for pair in pairs if usual[0] == pair] or pairs
    return {
        pair: (0 if pair == usual[0] else _LESS_USUAL)
        if pair in usual
        else _UNUSUAL + (pair[0] != usual[0][0]) + (pair[1] != usual[0][1])
        for pair in pairs
    }


def _unit(sensors: Sensors, centres: Floats, doubts: list[str]) -> float:
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    spacing = float(np.median(distances[distances > 0])) if distances.any() else None
    if unit := sensors.convention.mm_per_unit:
        if spacing and not _SPACINGS_MM[0] < spacing * unit < _SPACINGS_MM[1]:
            doubts.append(
                f"In this format's {_UNITS[unit]} the sensors lie {spacing * unit:.3g} mm apart, "
                "which does not suit a mouth; check the unit."
            )
        return float(unit)
    if spacing is None:
        doubts.append("The file states no unit; millimetres are assumed.")
        return 1.0
    unit = min(_UNITS, key=lambda each: abs(np.log(spacing * each / _USUAL_SPACING_MM)))
    doubts.append(f"The file states no unit; the sensors' spacing suggests {_UNITS[unit]}.")
    return unit


def _orient(
    tracks: Mapping[str, Floats],
    labels: Mapping[str, str],
    choices: Mapping[Axes, float],
    doubts: list[str],
) -> tuple[Axes, dict[str, str]]:
    """Return the axes on which the sensors look most like a head, and numbered sensors' kinds."""
    usual = min(choices, key=choices.__getitem__)
    allowed = {name: _allowed(labels[name], list(labels.values())) for name in tracks}
    names = [name for name in tracks if allowed[name].any()]
    numbered = [name for name in names if is_numbered(labels[name])]
    if len(choices) == 1 and not numbered:
        return usual, {}
    matches = {}
    if 2 <= len(names) <= _MOST_MATCHED:
        layout = Layout.of(np.stack([tracks[name] for name in names], axis=1))
        places = np.array([allowed[name] for name in names])
        matches = {pair: match(layout, places, basis(*pair)) for pair in choices}
    ranked = sorted(matches, key=lambda pair: matches[pair].cost + choices[pair])
    if not ranked or not _convinces(matches[ranked[0]], len(names) - len(numbered)):
        if len(choices) > 1:
            doubts.append(
                f"The sensors do not show the axes; {usual[0]} front and {usual[1]} up are assumed."
            )
        return usual, {}
    best = ranked[0]
    lead = min((matches[pair].cost for pair in ranked[1:]), default=np.inf) - matches[best].cost
    if len(choices) > 1 and (lead < _CLEAR_LEAD or len(numbered) > len(names) / 2):
        doubts.append(f"The sensors' layout suggests {best[0]} front and {best[1]} up.")
    kinds = dict(zip(names, matches[best].kinds, strict=True))
    return best, {name: kinds[name] for name in numbered if kinds[name]}


def _allowed(label: str, labels: list[str]) -> Mask:
    """Return the places that a sensor of this name may have."""
    if is_numbered(label):
        # A velum coil is rare, and where a fourth tongue coil would be.
        return KINDS != "V"
    meaning = meaning_of(label)
    if meaning.role != "tongue":
        return np.isin(KINDS, meaning.coil or meaning.role)
    # Only the foremost name says anything sure about the order.
    ranks = [each.rank for each in map(meaning_of, labels) if each.role == "tongue"]
    places = np.cumsum(KINDS == "tongue") * (KINDS == "tongue")
    if min(ranks) > 2:
        return places > 0
    return places == 1 if meaning.rank == min(ranks) else places > 1


def _convinces(found: Match, named: int) -> bool:
    """A few nameless points fit some of the places by chance, so most must fit."""
    placed = [kind for kind in found.kinds if kind]
    articulators = sum(kind not in ("reference", "off-midline") for kind in placed)
    return len(placed) >= 2 and (
        named >= 2 or (articulators >= 3 and len(placed) >= 0.7 * len(found.kinds))
    )


def _naming_doubts(
    names: Mapping[str, str], labels: Mapping[str, str], given: set[str]
) -> list[str]:
    numbered = [name for name in names if name not in given and names[name] and is_numbered(name)]
    guessed = [f"{name} as {names[name]}" for name in numbered if names[name] != name]
    unnamed = [name for name in numbered if names[name] == name]
    aside = [
        labels[name]
        for name in names
        if meaning_of(labels[name]).role == "tongue"
        and meaning_of(names[name]).role == "off-midline"
    ]
    sentences = {
        "Named only by their layout and movement: {}.": guessed,
        "Not recognised, so they drive nothing until they are named: {}.": unnamed,
        "Off the midline, so left out of the tongue's order: {}.": aside,
    }
    return [sentence.format(listed(items)) for sentence, items in sentences.items() if items]
