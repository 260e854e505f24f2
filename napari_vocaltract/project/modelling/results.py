"""A study's alignment and model, and whether they are up to date."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from napari_vocaltract.choices import Basis
from napari_vocaltract.errors import VocalTractError, blaming
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.labels import phone_tier
from napari_vocaltract.io.model_file import model_from_bytes, model_to_bytes, of_kind
from napari_vocaltract.models.alignment import NEEDS, Alignment, Movements, Residual
from napari_vocaltract.models.pca import ShapeModel, fit_pca
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.project.modelling.aligning import (
    align_pictures,
    contours_in_millimetres,
    modelled_pictures,
    sample_of,
)
from napari_vocaltract.project.modelling.lost import without_lost
from napari_vocaltract.project.pictures import TracedPicture
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.stored_results import Kind, find_result, result_field, store_result
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import listed


@dataclass(frozen=True)
class StudyAlignment:
    """An alignment of the study's traced pictures, under their frame numbers in the study."""

    alignment: Alignment
    reference: Site
    residuals: list[Residual]
    notes: list[str]
    up_to_date: bool


class StudyMisfit(NamedTuple):
    """A tracing that a model of the other scans cannot reproduce."""

    site: Site
    title: str
    structure: str
    error_mm: float


@dataclass(frozen=True)
class StudyModel:
    """A model in the millimetres of its reference picture."""

    model: ShapeModel
    reference: Site
    calibration: Calibration
    notes: list[str]
    up_to_date: bool
    misfits: list[StudyMisfit]

    @property
    def coordinates(self) -> str:
        """The name of its coordinate frame."""
        return ":".join(map(str, ["picture", *self.reference, *astuple(self.calibration)]))


def phones_of(study: Study, pictures: Iterable[TracedPicture]) -> dict[int, str]:
    """Return each picture's phone: a still scan's label, or what a film's labels say then."""
    found: dict[int, str] = {}
    for scan, group in groupby(pictures, key=lambda picture: picture.scan):
        if scan.frames == 1:
            found |= {picture.number: scan.label for picture in group}
        elif phones := phone_tier(study.tokens.of(scan.id)):
            for number, time in study.times_of(group).items():
                phone = phones[bisect_right(phones, time, key=lambda each: each.start) - 1]
                found |= {number: phone.label} if phone.start <= time < phone.stop else {}
    return found


def align_study(
    study: Study,
    by: Basis | None = None,
    reference: Site | None = None,
    *,
    progress: Progress = unreported,
) -> StudyAlignment:
    """Find and store the head movements. What is not given stays as it was last time."""
    pictures = modelled_pictures(study)
    if reference and not pictures.at_site(reference):
        raise VocalTractError("the reference picture has no tracings")
    last = stored_alignment(study)
    by = by or (last.alignment.by if last else "palate")
    reference = reference or (last.reference if last else None)
    home = pictures.at_site(reference) if reference else None
    alignment, residuals = align_pictures(study, pictures, by, home, progress)
    left_out = listed(pictures.numbered(number).title for number in alignment.unaligned)
    modalities, traced = {s.modality for s in pictures.scans}, {s.id for s in pictures.scans}
    untraced = [
        s.name for s in study.scans.all() if s.modality in modalities and s.id not in traced
    ]
    notes = [f"Left out, for lack of {NEEDS[by]}: {left_out}."] if left_out else []
    notes += [f"Not traced yet: {listed(untraced)}."] if untraced else []
    details = {
        "by": by,
        "number": alignment.reference,
        "used": alignment.used,
        "unaligned": alignment.unaligned,
        "reference": pictures.numbered(alignment.reference).site,
        "residuals": [astuple(residual) for residual in residuals],
        "notes": notes,
    }
    movements = Movements.of(alignment.movements).rows.astype("<f8").tobytes()
    store_result(study, "alignment", "Align", str(study.revision), details, movements)
    return _alignment(details, movements, up_to_date=True)


def can_align(study: Study) -> bool:
    """Say whether the user has aligned the study, or has traced the palate in several pictures."""
    return result_field(study, "alignment") is not None or study.has_traced_pictures(
        2, "hard_palate"
    )


def is_up_to_date(study: Study, kind: Kind) -> bool:
    """Say whether there is an alignment or a model, made from the tracings as they are now."""
    inputs = str(study.revision) if kind == "alignment" else _model_inputs(study)
    return result_field(study, kind) == inputs


def stored_alignment(study: Study) -> StudyAlignment | None:
    row = find_result(study, "alignment")
    if row is None:
        return None
    return _alignment(json.loads(row["details"]), row["arrays"], is_up_to_date(study, "alignment"))


def current_alignment(study: Study, progress: Progress = unreported) -> StudyAlignment:
    """Return the stored alignment, or make it afresh if the tracings have changed."""
    found = stored_alignment(study)
    return found if found and found.up_to_date else align_study(study, progress=progress)


def aligned_contours(
    study: Study, pictures: Sequence[TracedPicture] = (), progress: Progress = unreported
) -> Contours:
    """Return these or all pictures' tracings with head movement removed, in millimetres."""
    alignment = current_alignment(study, stage(progress, 0, 2)).alignment
    contours = contours_in_millimetres(study, pictures, stage(progress, 1, 2))
    return replace(contours, pixels={}, millimetres=alignment.apply(contours.millimetres))


def fit_study(
    study: Study, guided: bool | None = None, *, progress: Progress = unreported
) -> StudyModel:
    """Fit and store the model, aligning first if that is needed. It stays guided if it was."""
    if guided is None:
        guided = bool((last := stored_model(study)) and last.model.titles)
    with study.store.editing("Build model"):
        aligned = current_alignment(study, stage(progress, 0, 3))
        pictures = modelled_pictures(study).without(aligned.alignment.unaligned)
        chosen = sample_of(study, pictures)
        contours = aligned_contours(study, chosen, stage(progress, 1, 3))
        shapes, notes = without_lost(contours)
        fit = fit_pca(
            shapes,
            study.structures(),
            guided=guided,
            scans=contours.scans,
            labels=phones_of(study, chosen),
            progress=stage(progress, 2, 3),
        )
        if len(chosen) < len(pictures):
            notes.append(f"Fitted to {len(chosen):,} of {len(pictures):,} pictures, evenly spread.")
        at = pictures.numbered
        details = {
            "reference": aligned.reference,
            "calibration": astuple(at(aligned.alignment.reference).scan.calibration()),
            "notes": aligned.notes + notes + fit.notes(lambda number: at(number).title),
            "misfits": [(at(frame).site, at(frame).title, *rest) for frame, *rest in fit.misfits],
        }
        store_result(study, "model", "", _model_inputs(study), details, model_to_bytes(fit.model))
    return _study_model(fit.model, details, up_to_date=True)


def stored_model(study: Study) -> StudyModel | None:
    if not (row := find_result(study, "model")):
        return None
    with blaming(study.store.path):
        model = of_kind(model_from_bytes(row["arrays"]), ShapeModel)
    return _study_model(model, json.loads(row["details"]), is_up_to_date(study, "model"))


def current_model(study: Study, progress: Progress = unreported) -> StudyModel:
    """Return the stored model, or fit it afresh if its tracings or alignment have changed."""
    found = stored_model(study)
    return found if found and found.up_to_date else fit_study(study, progress=progress)


def backdrop(study: Study, model: StudyModel) -> tuple[Picture, Calibration] | None:
    """Return the picture that the model lies on, unless its scan has left the study."""
    scan = study.scans.of_view(model.reference.view)
    return (
        (study.scans.open(scan).frame(model.reference.frame), model.calibration) if scan else None
    )


def _model_inputs(study: Study) -> str:
    settings = result_field(study, "alignment", "json_extract(details, '$.by', '$.reference')")
    return json.dumps([study.revision, *filter(None, [settings])])


def _study_model(model: ShapeModel, details: Mapping[str, Any], up_to_date: bool) -> StudyModel:
    misfits = [StudyMisfit(Site(*site), *rest) for site, *rest in details.get("misfits", ())]
    reference, calibration = Site(*details["reference"]), Calibration(*details["calibration"])
    return StudyModel(model, reference, calibration, details["notes"], up_to_date, misfits)


def _alignment(
    details: Mapping[str, Any], packed: bytes | None, up_to_date: bool
) -> StudyAlignment:
    """The first release listed the movements among the details."""
    rows = np.frombuffer(packed, "<f8") if packed else np.array(details["movements"], float)
    alignment = Alignment(
        details["by"],
        details["number"],
        Movements(rows.reshape(-1, 4)),
        tuple(details["used"]),
        tuple(details["unaligned"]),
    )
    residuals = [Residual(*fields) for fields in details["residuals"]]
    reference = Site(*details["reference"])
    return StudyAlignment(alignment, reference, residuals, details["notes"], up_to_date)
