"""Agreement between two tracings, and the blind retrace of a random sample."""

import json
import random
from typing import Any

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.measures.agreement import Agreement, agreement_of
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.pictures import Pictures, TracedPicture
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.wording import counted, unused_name

_RETRACE = "retrace"


def compare_tracings(first: Contours, second: Contours) -> Agreement:
    """Compare the frames that both have: by scan where both name their scans, else by number."""
    by_scan = bool(first.scans and second.scans)
    mine, theirs = (_frames_by_picture(each, by_scan) for each in (first, second))
    calibration = first.calibration() or second.calibration()
    # Pixels come first: two files' millimetres need not share an origin.
    if first.pixels and second.pixels:
        if calibration:
            first, second = first.calibrated(calibration), second.calibrated(calibration)
        unit = "mm" if calibration else "pixels"
    elif first.millimetres and second.millimetres:
        unit = "mm"
    else:
        raise VocalTractError("the tracings are in different units; give their scale and facing")
    one, other = (each.millimetres if unit == "mm" else each.pixels for each in (first, second))
    return agreement_of(((one[mine[p]], other[theirs[p]]) for p in mine if p in theirs), unit)


def compare_sets(
    first: Study, second: Study, by_hand: bool = True, *, progress: Progress = unreported
) -> Agreement:
    """Compare two tracing sets of a speaker. Without `by_hand`, tracked curves count too."""
    if first.speaker != second.speaker or first.tracing_set == second.tracing_set:
        raise VocalTractError("agreement needs two different tracing sets of one speaker")

    def counts(tracing: Tracing) -> bool:
        return tracing.is_by_hand if by_hand else tracing.state == "traced"

    theirs = {scan.view: frames for scan, _, frames in second.pictures_where(by_hand=by_hand).runs}
    shared = Pictures(
        (scan, number, np.intersect1d(frames, theirs.get(scan.view, [])))
        for scan, number, frames in first.pictures_where(by_hand=by_hand).runs
    )

    def shape(study: Study, picture: TracedPicture) -> Shape:
        to_mm, traced = picture.scan.calibration().to_mm, study.tracings(picture.site)
        return {name: to_mm(each.points) for name, each in traced.items() if counts(each)}

    pictures = reporting(shared[:], progress)
    return agreement_of((shape(first, picture), shape(second, picture)) for picture in pictures)


def start_retrace(project: Project, study: Study, count: int, seed: int | None = None) -> Study:
    """Make an empty tracing set, in which to trace a random sample of what people have traced."""
    sites = [picture.site for picture in study.pictures_where(by_hand=True)]
    if not sites:
        raise VocalTractError("nothing is traced by hand yet")
    if not 1 <= count <= len(sites):
        raise VocalTractError(
            f"choose from 1 to the {counted(len(sites), 'picture')} traced by hand"
        )
    sample = random.Random(seed).sample(sites, count)
    with project.store.editing("Start retrace"):
        taken = project.tracing_sets()
        added = project.add_tracing_set(unused_name("Retrace", {name.title() for name in taken}))
        plan = {"from": study.tracing_set, "speaker": study.speaker, "sites": sample}
        project.set_metadata("tracing_set", added, {_RETRACE: plan})
    return Study(project.store, study.speaker, added)


def retraced_from(study: Study) -> Study | None:
    """Return the set that this one is a retrace of, if it is one for this speaker."""
    plan = _plan(study)
    return Study(study.store, study.speaker, plan["from"]) if plan else None


def retrace_sites(study: Study) -> list[Site]:
    """Return a retrace's sample in its random order, without scans that have since been removed."""
    sites = [Site(*site) for site in _plan(study).get("sites", ())]
    return [site for site in sites if study.scans.of_view(site.view)]


def left_to_retrace(study: Study) -> list[Site]:
    """Return the sample's pictures that still lack a structure which was traced the first time."""
    if (original := retraced_from(study)) is None:
        return []

    def is_finished(site: Site) -> bool:
        again = study.tracings(site).items()
        done = {name for name, each in again if each.is_by_hand or each.state == "not visible"}
        return all(name in done for name, t in original.tracings(site).items() if t.is_by_hand)

    return [site for site in retrace_sites(study) if not is_finished(site)]


def _plan(study: Study) -> dict[str, Any]:
    row = study.store.find("tracing_set", id=study.tracing_set)
    plan = json.loads(row["metadata"]).get(_RETRACE, {}) if row else {}
    return plan if plan.get("speaker") == study.speaker else {}


def _frames_by_picture(contours: Contours, by_scan: bool) -> dict[tuple[str, int], int]:
    """A study numbers its frames on from scan to scan, so two studies' numbers may differ."""
    if not by_scan:
        return {("", frame): frame for frame in contours.shapes}
    scans, within = contours.scans, contours.scan_frames
    is_stills = len(set(scans.values())) == len(scans) > 1
    return {(scans.get(f, ""), within.get(f, 0 if is_stills else f)): f for f in contours.shapes}
