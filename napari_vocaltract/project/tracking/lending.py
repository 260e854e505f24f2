"""Which of a speaker's traced frames each scan is tracked from."""

from collections.abc import Sequence

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.project.modelling.blocks import is_bite_plane
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracking.chunks import MOST_KEYS, Job, KeyFrame, choose_keys
from napari_vocaltract.wording import listed

Traced = dict[tuple[ScanEntry, int], list[str]]
"""The structures that people have traced, by scan and frame."""

# With this many traced frames of its own, a film gains nothing from those of other scans.
_ENOUGH_OWN_KEYS = 10


def looks(scan: ScanEntry) -> tuple:
    """Return what like scans share. The probe lies differently in each ultrasound session."""
    return *_geometry(scan), scan.session if scan.modality == "ultrasound" else None


class Lender:
    """A speaker's traced frames, as they are when it is made."""

    def __init__(self, study: Study) -> None:
        query = """SELECT frame, structure FROM tracing INDEXED BY tracings_by_people
            WHERE view = ? AND tracing_set = ? AND origin != 'tracked' AND state = 'traced'
            ORDER BY frame, structure"""
        self._study, self._structures = study, study.structures()
        self._traced: Traced = {}
        for scan in study.scans.all():
            for frame, name in study.store.rows(query, scan.view, study.tracing_set):
                if not is_bite_plane(name):  # The plate is out of the mouth in other frames.
                    self._traced.setdefault((scan, frame), []).append(name)

    def job(self, group: Sequence[ScanEntry]) -> Job:
        """Return a job with the traced frames that suit these like scans, and no chunks yet."""
        first = group[0]
        if first.mm_per_pixel is None or first.modality is None:
            raise VocalTractError(f"set the {listed(first.unknown)} of {first.name} first")
        own = {place: names for place, names in self._traced.items() if place[0] in group}
        others = self._borrowed(group, own)
        places = choose_keys(own, MOST_KEYS)
        places += choose_keys(others, max(_ENOUGH_OWN_KEYS - len(places), 0))
        keys, traced = [], own | others
        for scan, frame in places:
            tracings = self._study.tracings(scan.site(frame))
            shape = {name: t.points for name, t in tracings.items() if name in traced[scan, frame]}
            keys.append(KeyFrame(scan.source, frame, shape))
        if not keys:
            unlike = any(scan.modality == first.modality for scan, _ in self._traced)
            raise VocalTractError(
                "trace at least one frame first" + ", at this scale and facing" * unlike
            )
        return Job(keys, [], first.mm_per_pixel, first.modality, self._structures)

    def drop_unreadable(self, jobs: Sequence[Job]) -> list[tuple[ScanEntry, FileError]]:
        """Lend no more from those of the jobs' scans that have moved or changed; return them."""
        used, lost = {key.source for job in jobs for key in job.keys}, {}
        for scan in dict.fromkeys(scan for scan, _ in self._traced if scan.source in used):
            try:
                self._study.scans.open(scan)
            except FileError as error:
                lost[scan] = error
        self._traced = {at: names for at, names in self._traced.items() if at[0] not in lost}
        return list(lost.items())

    def _borrowed(self, group: Sequence[ScanEntry], own: Traced) -> Traced:
        """Return like scans' tracings, and from other sessions what moves and this one lacks.

        In ultrasound a palate marks where the probe is, so none is mixed with a scan's own.
        """
        first = group[0]
        like = {at: names for at, names in self._traced.items() if looks(at[0]) == looks(first)}
        steady = {name for name, structure in self._structures.items() if structure.steady}
        unwanted_near = steady & _names(own) if first.modality == "ultrasound" else set()
        unwanted_far = steady | _names(like)
        borrowed = {}
        for place, names in self._traced.items():
            if place not in own and _geometry(place[0]) == _geometry(first):
                unwanted = unwanted_near if place in like else unwanted_far
                if kept := [name for name in names if name not in unwanted]:
                    borrowed[place] = kept
        return borrowed


def _geometry(scan: ScanEntry) -> tuple:
    return scan.modality, scan.facing, round(scan.mm_per_pixel or 0, 4)


def _names(traced: Traced) -> set[str]:
    return {name for names in traced.values() for name in names}
