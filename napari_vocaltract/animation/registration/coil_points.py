"""Proposing every coil's point on its contour, in all scans at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.anatomy import STRUCTURES
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.registration.carriers import find_carriers
from napari_vocaltract.animation.registration.flesh_fit import FleshFit
from napari_vocaltract.animation.registration.palate_fit import PalateFit
from napari_vocaltract.animation.registration.speech import summarise
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Shapes
from napari_vocaltract.models.correspondence import stack_structure
from napari_vocaltract.models.pca import phone_key
from napari_vocaltract.wording import counted, listed

_FAR_MM = 4.0


@dataclass(frozen=True)
class Proposal:
    """Coil points by frame, and the placement of the recordings that goes with them."""

    points: Shapes
    placement: Rigid
    heights_mm: Mapping[str, float]
    """Each coil's height above its tissue."""
    gaps_mm: Mapping[str, float]
    """The distance from each coil's mean place in the scans to that in the same phones' speech."""
    matched: int
    """How many frames have their phone in the recordings."""
    unplaced: tuple[str, ...]
    """Coils that are empty or have no traced structure to lie on."""

    def notes(self) -> list[str]:
        """Return a sentence for each thing that the user should check."""
        far = [f"{name} ({gap:.0f} mm)" for name, gap in self.gaps_mm.items() if gap > _FAR_MM]
        others = len(self.points) - self.matched
        notes = []
        if not self.matched:
            notes.append("No scan's phone is in the recordings, so the points are less certain.")
        elif others:
            notes.append(f"No tokens for {counted(others, 'scan')}: points there follow the rest.")
        if self.unplaced:
            notes.append(f"Empty, or with no traced curve to lie on: {listed(self.unplaced)}.")
        if far:
            notes.append(f"Check the coils that lie far from their points: {listed(far)}.")
        return notes


def propose_coil_points(
    shapes: Shapes,
    labels: Mapping[int, str],
    recordings: Sequence[Recording],
    *,
    placement: Rigid | None = None,
    fixed: Shapes | None = None,
) -> Proposal:
    """Fit a session's place and each coil's point of flesh to aligned tracings, in millimetres.

    Coil points in `shapes` are ignored. A given `placement` and the `fixed` points are kept.
    """
    pooled = Recording.pooled(recordings)
    found = find_carriers(shapes, pooled) if shapes else {}
    if not found:
        raise VocalTractError(
            f"none of the coils ({', '.join(pooled.coils) or 'there are none'}) has a traced "
            "tongue, lip, jaw or velum to lie on"
        )
    if len(found) == 1 and placement is None:
        raise VocalTractError(f"placing a recording needs two coils, not only {listed(found)}")
    speech = summarise(recordings, list(found))
    palates = stack_structure(shapes, STRUCTURES["hard_palate"])
    palate = palates.points[palates.present].mean(axis=0) if palates.present.any() else None
    phones = [speech.phones.get(phone_key(labels.get(frame, ""))) for frame in shapes]
    nowhere = np.full((1, 2), np.nan)
    dragged = np.array(
        [[(fixed or {}).get(frame, {}).get(name, nowhere)[0] for name in found] for frame in shapes]
    )
    fit = FleshFit(list(found.values()), speech, phones, dragged, PalateFit(palate, speech, pooled))
    solution = fit.solve(placement)
    rows = zip(shapes, solution.points, fit.known, strict=True)
    return Proposal(
        {
            frame: {name: xy[None] for name, xy, ok in zip(found, row, known, strict=True) if ok}
            for frame, row, known in rows
        },
        solution.placement,
        dict(zip(found, solution.heights, strict=True)),
        dict(zip(found, solution.gaps.tolist(), strict=True)),
        int(fit.matched.sum()),
        tuple(name for name in pooled.coils if name not in found),
    )
