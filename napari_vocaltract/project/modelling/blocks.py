"""A speaker's blocks: the scans that share one tracing of the palate, or of the bite plane."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np

from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.project.modelling.palate import stored_palate
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import POINT

PALATE, BITE_PLANE = "hard_palate", "bite_plane"
_STEPS = 4


@dataclass
class Block:
    """Scans between which the probe is taken not to have moved."""

    name: str
    curve: Floats | None
    """In millimetres, from front to back, with NaN in any gap."""
    lower_bound: bool = False
    traced_on: ScanEntry | None = None
    scans: list[ScanEntry] = field(default_factory=list)


def is_bite_plane(name: str) -> bool:
    return bool(re.fullmatch(r"bite[ _-]?plane", name, re.IGNORECASE))


def blocks_of(study: Study, structure: str) -> list[Block]:
    """Part the scans whose scale and facing are known into blocks.

    A scan goes by its own tracing, or by its session's swallow, or by the session's last tracing
    before it or else the first. A palate from speech is the last resort.
    """
    names = [n for n in study.structures() if structure in (n, is_bite_plane(n) and BITE_PLANE)]
    known = [scan for scan in study.scans.all() if scan.mm_per_pixel and scan.facing]
    session_of, blocks = attrgetter("session"), []
    for _, group in groupby(sorted(known, key=session_of), session_of):
        scans = list(group)
        own = {
            scan: Block(scan.name, curve, traced_on=scan)
            for scan in scans
            for name in names
            if (curve := _traced_curve(study, scan, name)) is not None
        }
        session = Block(scans[0].name, None)
        if structure == PALATE and (built := stored_palate(study, scans[0])):
            session = Block(scans[0].name, built.calibration.to_mm(built.pixels), built.lower_bound)
        has_swallow = session.curve is not None and not session.lower_bound
        latest = next(iter(own.values()), session)
        for scan in scans:
            latest = own.get(scan, session if has_swallow else latest)
            latest.scans.append(scan)
        if session.scans:
            session.name = session.scans[0].name
            blocks.append(session)
        blocks += own.values()
    return sorted(blocks, key=lambda block: block.scans[0].id)


def _traced_curve(study: Study, scan: ScanEntry, name: str) -> Floats | None:
    """Return the fullest of a person's tracings of a structure on a scan."""
    query = """SELECT points FROM tracing INDEXED BY tracings_by_people
        WHERE view = ? AND tracing_set = ? AND structure = ?
        AND state = 'traced' AND origin != 'tracked' ORDER BY LENGTH(points) DESC, frame LIMIT 1"""
    for (blob,) in study.store.rows(query, scan.view, study.tracing_set, name):
        points = scan.calibration().to_mm(np.frombuffer(blob, POINT)["xy"])
        if len(points) > 1:
            return densify(points if points[0, 0] >= points[-1, 0] else points[::-1], _STEPS)
    return None
