"""Giving sensors our names: UL, LL, LI, V, and T1, T2, ... from the tip backwards."""

from collections.abc import Mapping, Sequence
from itertools import combinations, count

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.recordings.names import is_numbered, meaning_of
from napari_vocaltract.wording import counted, listed

_ASIDE_MM = 8
_SERIES = {"reference": "REF", "off-midline": "SIDE"}


def given_names(
    sensors: list[str], coils: Mapping[str, str] | Sequence[str] | None
) -> dict[str, str]:
    """Return the user's names by sensor. "" and "-" leave a sensor out."""
    if not isinstance(coils, Mapping):
        if len(coils := coils or ()) > len(sensors):
            raise VocalTractError(f"has {counted(len(sensors), 'sensor')}, not {len(coils)}")
        coils = dict(zip(sensors, coils, strict=False))
    spellings = {name.casefold(): name for name in sensors}
    if absent := [name for name in coils if name.casefold() not in spellings]:
        raise VocalTractError(f"has no sensor {listed(absent)}; it has {listed(sensors)}")
    return {
        spellings[sensor.casefold()]: "" if coil.strip() == "-" else coil.strip()
        for sensor, coil in coils.items()
    }


def coil_names(
    labels: Mapping[str, str],
    given: set[str],
    kinds: Mapping[str, str],
    places: Mapping[str, Floats],
) -> dict[str, str]:
    """Return our name for each sensor.

    `labels` are the file's names or, for the sensors in `given`, the user's. `kinds` are what
    numbered sensors seem to be, and `places` are front, up and right of all that are not empty.
    """
    kinds = {sensor: kind for sensor, kind in kinds.items() if sensor not in given}
    exact = {s for s, label in labels.items() if label and meaning_of(label).coil == label.upper()}
    names = {sensor: labels[sensor].upper() for sensor in given & exact}

    def claim(sensor: str, name: str) -> None:
        if sensor not in names and name and name not in names.values():
            names[sensor] = name

    def next_free(series: str) -> str:
        return next(name for n in count(1) if (name := f"{series}{n}") not in names.values())

    tongue = [s for s in labels if kinds.get(s, meaning_of(labels[s]).role) == "tongue"]
    for sensor in _off_midline(tongue, places):
        claim(sensor, f"{labels[sensor]}_side")
    midline = _tip_to_root([sensor for sensor in tongue if sensor not in names], labels, places)
    if len(midline) == len(tongue) and all(meaning_of(labels[s]).coil for s in tongue):
        # T1, T2 and T4 keep those numbers where a corpus has lost its T3.
        numbers = sorted(meaning_of(labels[sensor]).rank for sensor in tongue)
        for sensor, number in zip(midline, numbers, strict=True):
            claim(sensor, f"T{number}")
    for sensor in midline:
        claim(sensor, next_free("T"))
    # A sensor that already has one of our names keeps it before any other can take it.
    for sensor in sorted(labels, key=lambda sensor: (sensor not in exact, sensor not in given)):
        claim(sensor, meaning_of(labels[sensor]).coil)
    for sensor, kind in kinds.items():
        claim(sensor, next_free(_SERIES[kind]) if kind in _SERIES else kind)
    unused = {s for s in labels if s not in places and s not in given and is_numbered(s)}
    return {s: names.get(s, "" if s in unused else labels[s]) for s in labels}


def _off_midline(tongue: list[str], places: Mapping[str, Floats]) -> list[str]:
    """Of two coils that lie more beside than behind each other, the outer is off the midline."""
    central = [place[2] for place in places.values()]
    aside = []
    for pair in combinations([sensor for sensor in tongue if sensor in places], 2):
        apart = np.abs(places[pair[0]] - places[pair[1]])
        if apart[2] > max(_ASIDE_MM, np.hypot(*apart[:2])):
            aside.append(max(pair, key=lambda s: abs(places[s][2] - np.median(central))))
    return aside


def _tip_to_root(
    tongue: list[str], labels: Mapping[str, str], places: Mapping[str, Floats]
) -> list[str]:
    """Order by position. A coil with no samples keeps the turn that its name suggests."""
    by_name = sorted(tongue, key=lambda sensor: meaning_of(labels[sensor]).rank)
    by_place = iter(sorted((s for s in by_name if s in places), key=lambda s: -places[s][0]))
    return [next(by_place) if sensor in places else sensor for sensor in by_name]
