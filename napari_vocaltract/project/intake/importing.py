"""Bringing contours from a file into a study, as editable tracings."""

from collections.abc import Mapping

import numpy as np

from napari_vocaltract.animation.recording import usual_role
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.models.correspondence import describe_structures
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.decisions import Arrival, Decisions
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.wording import counted

_UNSEEN = 0.1
"""AAA and DeepLabCut give points that they cannot see a confidence below this."""


def import_contours(
    study: Study,
    contours: Contours,
    scan: ScanEntry | None = None,
    decisions: Decisions | None = None,
    name: str = "the contours",
    *,
    progress: Progress = unreported,
) -> list[str]:
    """Store contours as one undo step, and return notes on what was done.

    They land on `scan` or else on the scans that they name, or on the study's only scan.
    Tracings that are there are not replaced unasked.
    """
    decisions, entries = (
        decisions or Decisions(),
        {entry.name: entry for entry in study.scans.all()},
    )
    named = set(contours.scans.values())
    if contours.pixels and named and (len(named) > 1 or (scan is None and named <= entries.keys())):
        sites = {frame: _named_site(contours, frame, entries) for frame in contours.pixels}
    else:
        if scan is None and len(entries) != 1:
            raise VocalTractError(f"say which of the {counted(len(entries), 'scan')} it belongs to")
        scan = scan or next(iter(entries.values()))
        facts = (scan.mm_per_pixel, scan.facing, scan.modality, study.scans.probe_origin(scan))
        contours = decisions.land(Arrival.at(name, contours, study.scans.open(scan), *facts))
        sites = {frame: scan.site(frame) for frame in contours.pixels}
    _store(study, contours, sites, decisions, name, progress)
    whose = f" of {scan.name}" if scan and len(named) < 2 else ""
    decisions.notes.append(f"Imported {name} onto {counted(len(sites), 'picture')}{whose}.")
    return decisions.notes


def _named_site(contours: Contours, frame: int, entries: Mapping[str, ScanEntry]) -> Site:
    if (name := contours.scans.get(frame, "")) not in entries:
        raise VocalTractError(f"frame {frame} is of the scan {name!r}, which is not in the study")
    entry = entries[name]
    return entry.site(contours.scan_frames.get(frame, frame if entry.frames > 1 else 0))


def _store(
    study: Study,
    contours: Contours,
    sites: Mapping[int, Site],
    decisions: Decisions,
    source: str,
    progress: Progress,
) -> None:
    with study.store.editing("Import contours"):
        known = _added_structures(study, contours)
        changes = {
            sites[frame]: {
                known[name.casefold()]: _imported(contours, frame, name) for name in shape
            }
            for frame, shape in contours.pixels.items()
        }
        clashes = sum(
            name in new and old != new[name] and old.origin != "tracked"
            for site, new in changes.items()
            for name, old in study.tracings(site).items()
        )
        if clashes and not decisions.may_replace(source, clashes):
            raise VocalTractError(
                f"would replace {counted(clashes, 'tracing')}; give --replace to allow that"
            )
        for site, new in reporting(changes.items(), progress):
            study.set_tracings(site, new)


def _imported(contours: Contours, frame: int, name: str) -> Tracing:
    sure = np.nan_to_num(contours.confidence.get(frame, {}).get(name, 1.0), nan=1)
    return Tracing.through(
        contours.pixels[frame][name],
        confidence=sure,
        inferred=contours.inferred.get(frame, {}).get(name, sure < _UNSEEN),
        origin="tracked" if contours.is_tracked(frame, name) else "imported",
    )


def _added_structures(study: Study, contours: Contours) -> dict[str, str]:
    """Add the structures that the study lacks. Returns all of its names, by their lower case."""
    known = {name.casefold(): name for name in study.structures()}
    for name, structure in describe_structures(contours.pixels).items():
        if name.casefold() not in known:
            is_point = structure.kind == "point"
            known[name.casefold()] = study.add_structure(
                name,
                "point" if is_point else "curve",
                steady=structure.steady,
                contour="tongue" if is_point and usual_role(name) == "tongue" else None,
            )
    return known
