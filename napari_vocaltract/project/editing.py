"""The tracing gestures. Each is one undo step, and none needs a window."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from napari_vocaltract.anatomy import Structure, incisor_outline
from napari_vocaltract.choices import SnapMethod
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import (
    at_fractions,
    choose_handles,
    fractions_along,
    nearest_on_curve,
)
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.tracing.head_shift import head_shift
from napari_vocaltract.tracing.snap import snap_curve
from napari_vocaltract.wording import listed

_HANDLE_TOLERANCE_MM = 0.2
_HANDLE_TOLERANCE_PIXELS = 0.15
_THINNING_MM = 0.4
_RIDING_ON_THE_JAW = ("lower_incisor", "LI")

Tracings = Mapping[str, Tracing]


def traced(tracings: Tracings) -> dict[str, Tracing]:
    return {name: tracing for name, tracing in tracings.items() if tracing.state == "traced"}


def with_points_on_contours(
    changes: Tracings, tracings: Tracings, structures: Mapping[str, Structure]
) -> dict[str, Tracing]:
    """Return `changes`, with each sliding point that they concern put on its contour."""
    result, now = dict(changes), traced({**tracings, **changes})
    for name, point in now.items():
        contour = structures[name].contour
        if contour in now and (name in changes or contour in changes):
            result[name] = point.with_points(nearest_on_curve(now[contour].points, point.points)[0])
    return result


def change(study: Study, site: Site, changes: Tracings, action: str = "Trace") -> None:
    """Store what a person has changed, and keep sliding points on their contours."""
    changes = {
        name: replace(tracing, origin="hand") if tracing.origin == "tracked" else tracing
        for name, tracing in changes.items()
    }
    settled = with_points_on_contours(changes, study.tracings(site), study.structures())
    study.set_tracings(site, settled, action)


def template(scan: ScanEntry, structure: Structure, edge: Floats, root: Floats | None) -> Tracing:
    """Return an incisor with its biting edge at `edge`, pointing away from `root`, in pixels."""
    calibration = scan.calibration()
    towards = np.array(structure.heading) if root is None else calibration.to_mm(root - edge)
    outline = incisor_outline(structure.name, calibration.to_mm(edge), towards)
    return Tracing.through(calibration.to_pixels(outline), pinned=True)


def thinned(scan: ScanEntry, tracing: Tracing, index: int) -> tuple[Tracing, int]:
    """Return a tracked curve with few handles, so that dragging one bends a whole stretch.

    The point at `index` is among them, and its new index is returned too.
    """
    tolerance = _THINNING_MM / scan.calibration().mm_per_pixel
    kept = choose_handles(tracing.points, np.arange(len(tracing)) == index, tolerance)
    return replace(tracing, records=tracing.records[kept]), int(np.searchsorted(kept, index))


def trace(study: Study, site: Site, name: str, points: ArrayLike, snap: bool = True) -> None:
    """Trace one structure from clicks in pixels, as the panel does.

    A curve takes two or more, a point one, and an incisor its biting edge and perhaps its root.
    """
    clicks, structure = Tracing.through(points).points, study.structure(name)
    name = structure.name
    with study.store.editing(f"Trace {name}", site):
        if structure.kind == "curve":
            study.set_tracings(site, {name: Tracing.through(clicks, state="draft")})
            if snap:
                snap_tracings(study, site, [name])
            else:
                finish_as_drawn(study, site, name)
        elif structure.kind == "point":
            change(study, site, {name: Tracing.through(clicks, pinned=True)})
        elif len(clicks) in (1, 2):
            root = clicks[1] if len(clicks) == 2 else None
            change(study, site, {name: template(study.scan_at(site), structure, clicks[0], root)})
        else:
            raise VocalTractError(f"{name} takes its biting edge and, if you like, its root")


def finish_as_drawn(study: Study, site: Site, name: str) -> None:
    """Turn a draft into a traced curve without snapping it."""
    draft = _curve(study.tracings(site), name)
    change(study, site, {name: replace(draft, state="traced")}, f"Finish {name}")


def snap_tracings(
    study: Study, site: Site, names: Iterable[str] | None = None, method: SnapMethod = "guided"
) -> None:
    """Attract the named curves, or all that are not wholly pinned, to the picture.

    Pinned points stay. Points on a curve keep their share of its length, and what rides on the
    jaw follows it.
    """
    scan, structures, tracings = study.scan_at(site), study.structures(), study.tracings(site)
    if scan.mm_per_pixel is None or scan.modality is None:
        raise VocalTractError(f"set the {listed(scan.unknown)} of {scan.name} first")
    if names is None:
        curves = {n: t for n, t in tracings.items() if structures[n].kind == "curve" and len(t) > 1}
        names = [
            n for n, t in curves.items() if t.state in ("draft", "traced") and not t.pinned.all()
        ]
    picture = study.scans.open(scan).frame(site.frame)
    changes: dict[str, Tracing] = {}
    for name in (names := list(names)):
        if study.structure(name).kind != "curve":
            raise VocalTractError(f"{name} is not a curve, so it is placed and not snapped")
        old = _curve(tracings, name)
        found = snap_curve(
            picture,
            old.points,
            mm_per_pixel=scan.mm_per_pixel,
            modality=scan.modality,
            structure=name,
            pinned=old.pinned,
            method=method,
        )
        tolerance = max(_HANDLE_TOLERANCE_MM / scan.mm_per_pixel, _HANDLE_TOLERANCE_PIXELS)
        keep = choose_handles(found.points, found.pinned, tolerance)
        new = Tracing.through(
            found.points[keep],
            pinned=found.pinned[keep],
            confidence=found.confidence[keep],
            inferred=found.inferred[keep],
        )
        changes |= _followers(name, old.points, new.points, traced(tracings), structures)
        changes[name] = new
    change(study, site, changes, f"Snap {names[0] if len(names) == 1 else 'all'}")


def start_from(study: Study, source: Site, target: Site) -> None:
    """Copy a finished picture's tracings to the structures that another still lacks.

    They move with the head, if the two pictures show how it moved. The hard palate is then
    pinned, because bone keeps its shape; all else loses its pins.
    """
    here, there = study.scan_at(target), study.scan_at(source)
    originals = traced(study.tracings(source))
    present = {name: t for name, t in study.tracings(target).items() if t.origin != "tracked"}
    if not originals.keys() - present.keys():
        raise VocalTractError(f"{there.title(source.frame)} has nothing that this picture lacks")
    ours, theirs = here.calibration(), there.calibration()
    movement = None
    if "hard_palate" in originals:
        movement = head_shift(
            (study.scans.open(there).frame(source.frame), theirs),
            (study.scans.open(here).frame(target.frame), ours),
            theirs.to_mm(originals["hard_palate"].points),
        )
    move = (movement or Rigid()).apply
    copies = {
        name: Tracing.through(
            ours.to_pixels(move(theirs.to_mm(tracing.points))),
            pinned=movement is not None and name == "hard_palate",
        )
        for name, tracing in originals.items()
        if name not in present
    }
    change(study, target, copies, f"Start from {there.title(source.frame)}")


def _curve(tracings: Tracings, name: str) -> Tracing:
    if name not in tracings or len(np.unique(tracings[name].points, axis=0)) < 2:
        raise VocalTractError(f"click at least two points along the {name} first")
    return tracings[name]


def _followers(
    name: str, old: Floats, new: Floats, tracings: Tracings, structures: Mapping[str, Structure]
) -> dict[str, Tracing]:
    """Move what belongs to a snapped curve, unless the user has pinned it."""
    moved = {}
    for other, tracing in tracings.items():
        if tracing.pinned.any():
            continue
        if structures[other].contour == name:
            places = at_fractions(new, fractions_along(old, tracing.points))
            moved[other] = tracing.with_points(places)
        elif name == "jaw" and other in _RIDING_ON_THE_JAW:
            along = np.linspace(0, 1, 20)
            movement = Rigid.fit(at_fractions(old, along), at_fractions(new, along))
            moved[other] = tracing.with_points(movement.apply(tracing.points))
    return moved
