"""Aligning any number of pictures, a few thousand at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from napari_vocaltract.choices import Basis
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.models.alignment import (
    Alignment,
    Movements,
    Residual,
    align,
    alignment_residuals,
    anchors,
)
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.project.pictures import Pictures, TracedPicture
from napari_vocaltract.project.study import Study

MOST_AT_ONCE = 5000
_SHARED = 50


def modelled_pictures(study: Study) -> Pictures:
    """Return the traced pictures, without the ultrasound if there is MRI: it drives the model."""
    return study.pictures_where(lambda scan: scan.modality == "mri") or study.pictures_where()


def contours_in_millimetres(
    study: Study, pictures: Sequence[TracedPicture] = (), progress: Progress = unreported
) -> Contours:
    """Return these or all pictures' contours, or name a scan whose scale or facing is not known."""
    pictures = pictures or modelled_pictures(study)[:]
    for scan in {picture.scan.view: picture.scan for picture in pictures}.values():
        scan.calibration()
    return study.contours_of(pictures, progress)


def sample_of(study: Study, pictures: Pictures) -> list[TracedPicture]:
    """Return all the pictures or, of very many, an even sample and those that people traced."""
    if len(pictures) <= MOST_AT_ONCE:
        return pictures[:]
    by_hand = _by_hand(study, pictures, MOST_AT_ONCE // 2)
    return _in_order([*by_hand, *pictures.some(MOST_AT_ONCE - len(by_hand))])


def align_pictures(
    study: Study, pictures: Pictures, by: Basis, home: TracedPicture | None, progress: Progress
) -> tuple[Alignment, list[Residual]]:
    """Return every picture's movement, and the residuals of the first round.

    Each round takes pictures from all over the study, with the reference and some that people
    traced, so all rounds learn the same tracing errors.
    """
    rounds, structures = max(-(-len(pictures) // MOST_AT_ONCE), 1), study.structures()
    shared = [*_by_hand(study, pictures, _SHARED * (rounds > 1)), *filter(None, [home])]
    stages = rounds + 2
    for scan in pictures.scans:
        scan.calibration()
    chosen = _in_order([*shared, *pictures[::rounds]])
    shapes = study.contours_of(chosen, stage(progress, 0, stages)).millimetres
    first = align(shapes, by, home.number if home else None, structures, stage(progress, 1, stages))
    residuals = alignment_residuals(shapes, first, structures, stage(progress, 2, stages))
    rows, unaligned = [Movements.of(first.movements).rows], set(first.unaligned)
    shared += map(pictures.numbered, [first.reference, *list(first.movements)[-1:]])
    for turn in range(1, rounds):
        report, chosen = (
            stage(progress, turn + 2, stages),
            _in_order([*shared, *pictures[turn::rounds]]),
        )
        shapes = study.contours_of(chosen, stage(report, 0, 2), anchors(structures, by)).millimetres
        found = align(shapes, by, first.reference, structures, stage(report, 1, 2))
        rows.append(Movements.of(found.movements).rows)
        unaligned.update(found.unaligned)
    table = np.concatenate(rows)
    movements = Movements(table[np.unique(table[:, 0], return_index=True)[1]])
    left = tuple(sorted(unaligned.difference(movements)))
    return replace(first, movements=movements, unaligned=left), residuals


def _by_hand(study: Study, pictures: Pictures, most: int) -> list[TracedPicture]:
    views = {scan.view for scan in pictures.scans}
    return study.pictures_where(lambda scan: scan.view in views, by_hand=True).some(most)


def _in_order(pictures: Iterable[TracedPicture]) -> list[TracedPicture]:
    numbered = {picture.number: picture for picture in pictures}
    return [numbered[number] for number in sorted(numbered)]
