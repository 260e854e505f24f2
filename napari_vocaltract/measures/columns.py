"""The measures of many frames, and what each is called."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rows import between
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.measures.constrictions import Surface, openings, tongue_narrowings, walls_of
from napari_vocaltract.measures.curvature import shape_indices
from napari_vocaltract.measures.tract import Tract, lowest
from napari_vocaltract.wording import listed

Doubt = Literal["error", "band"]
"""A tracker's expected error, or the half-width of a model's 90% band."""

measure_titles: Mapping[str, str] = {
    "constriction_mm": "Narrowest constriction",
    "constriction_place_mm": "Place of the narrowest constriction",
    "tip_constriction_mm": "Tongue tip constriction degree",
    "tip_constriction_place_mm": "Tongue tip constriction place",
    "body_constriction_mm": "Tongue body constriction degree",
    "body_constriction_place_mm": "Tongue body constriction place",
    "tip_contact": "Tongue tip contact",
    "body_contact": "Tongue body contact",
    "lip_aperture_mm": "Lip aperture",
    "velum_opening_mm": "Velum opening",
    "highest_x_mm": "Frontness of the tongue's highest point",
    "highest_y_mm": "Height of the tongue's highest point",
    "curvature_index": "Modified curvature index",
    "inflections": "Number of inflections",
}


@dataclass(frozen=True)
class Measures:
    """One value a frame in each column, with NaN where it is not known."""

    frames: NDArray[np.intp]
    times: Floats
    columns: Mapping[str, Floats]
    source: str
    """traced, tracked, coils, reconstructed, animated or, for a model's table, model."""
    notes: tuple[str, ...] = ()
    lower_bound: bool = False
    """Whether the palate is only as high as the tongue was seen to go."""

    def column(self, name: str) -> Floats:
        if name not in self.columns:
            raise VocalTractError(f"has no measure {name}, only {listed(self.columns)}")
        return self.columns[name]

    def taken(self, rows: NDArray[np.intp]) -> Measures:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, frames=self.frames[rows], times=self.times[rows], columns=columns)


def measure_tract(tract: Tract, doubt: Doubt | None, include_inferred: bool) -> dict[str, Floats]:
    """Return the columns that the structures allow."""
    columns: dict[str, Floats] = {}

    def add(name: str, mm: Floats, uncertainty: Floats, suffix: str = "mm") -> None:
        columns[f"{name}_{suffix}"] = mm
        if doubt:
            columns[f"{name}_{doubt}_mm"] = uncertainty

    if tract.has("tongue"):
        surface = Surface(tract)
        for part, found in tongue_narrowings(surface, walls_of(tract)).items():
            add(f"{part}constriction", found.mm.clip(0), found.doubt)
            hidden = found.inferred & (not include_inferred)
            places = {"place": found.place, "x": found.hard.real, "y": found.hard.imag}
            for name, values in places.items():
                columns[f"{part}constriction_{name}_mm"] = np.where(hidden, np.nan, values)
        index = lowest(-surface.line.imag)
        uncertainty, inferred = surface.marks_at(index)
        top, hidden = between(surface.line, index), inferred & (not include_inferred)
        columns["highest_x_mm"] = np.where(hidden, np.nan, top.real)
        add("highest", np.where(hidden, np.nan, top.imag), uncertainty, "y_mm")
        columns["curvature_index"], columns["inflections"] = shape_indices(surface.line)
        if "tongue" in tract.inferred:
            columns["inferred_share"] = surface.inferred_share
    if {"UL", "LL"} <= tract.points.keys():
        apart = np.linalg.norm(tract.points["UL"][:, 0] - tract.points["LL"][:, 0], axis=1)
        add("lip_aperture", apart, np.hypot(tract.mean_doubt("UL"), tract.mean_doubt("LL")))
    for name, found in openings(tract).items():  # The lips' curves, if any, replace their points.
        add(name, found.mm.clip(0), found.doubt)
    return columns
