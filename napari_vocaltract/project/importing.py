"""Bringing contours from a file into a study, as editable tracings."""

from collections.abc import Iterator

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.models.correspondence import describe_structures
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.store import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing


def import_contours(study: Study, contours: Contours, scan: ScanEntry | None = None) -> int:
    """Store contours in pixels as one undo step, and return how many pictures they are on.

    They go to the scans that the table names or else, frame for frame, to `scan`. With neither,
    the frames are the study's own numbers.
    """
    if not contours.pixels:
        raise VocalTractError("has no x_px and y_px, so nothing says where it lies on the picture")
    sites = dict(_sites(study, contours, scan))
    with study.store.editing("Import contours"):
        known = {name.casefold(): name for name in study.structures()}
        for name, structure in describe_structures(contours.pixels).items():
            if name.casefold() not in known:
                is_point = structure.kind == "point"
                on_tongue = is_point and name[0] == "T" and name[1:].isdigit()
                known[name.casefold()] = study.add_structure(
                    name,
                    "point" if is_point else "curve",
                    steady=structure.steady,
                    contour="tongue" if on_tongue else None,
                )
        for frame, shape in contours.pixels.items():
            confidence = contours.confidence.get(frame, {})
            tracings = {
                known[name.casefold()]: Tracing.through(
                    points,
                    confidence=np.nan_to_num(confidence.get(name, 1.0), nan=1.0),
                    origin="imported",
                )
                for name, points in shape.items()
            }
            study.set_tracings(sites[frame], tracings)
    return len(sites)


def _sites(study: Study, contours: Contours, scan: ScanEntry | None) -> Iterator[tuple[int, Site]]:
    numbered = study.first_numbers()
    names = set(contours.scans.values())
    if names and names <= {entry.name for entry, _ in numbered}:
        named = {name: study.scans.named(name) for name in names}
        for frame in contours.pixels:
            if frame not in contours.scans:
                raise VocalTractError(f"frame {frame} names no scan, though other frames do")
            entry = named[contours.scans[frame]]
            yield frame, entry.site(contours.scan_frames.get(frame, frame * (entry.frames > 1)))
    elif len(names) > 1:
        absent = min(names - {entry.name for entry, _ in numbered})
        raise VocalTractError(f"names the scan {absent}, which is not in the study")
    elif scan:
        yield from ((f, scan.site(contours.scan_frames.get(f, f))) for f in contours.pixels)
    else:
        for frame in contours.pixels:
            holders = [(e, first) for e, first in numbered if first <= frame < first + e.frames]
            if not holders:
                raise VocalTractError(f"has a frame {frame}, which is past the study's last")
            yield frame, holders[0][0].site(frame - holders[0][1])
