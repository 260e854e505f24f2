"""Looking over tracked frames: how sure each is, and which to trace next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tally import integers_in
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.project.tracking.runs import like_scans
from napari_vocaltract.project.tracking.tables import MOST_COMPARED
from napari_vocaltract.tracing.track import suggest_frames

_NEIGHBOURS = 3
_STEPS_A_MM = 10**12
_SPAN = "FROM tracing WHERE view = ? AND tracing_set = ? AND frame >= ? AND frame < ?"
_ERRORS = f"""SELECT group_concat(frame), group_concat(CAST(error_mm * {_STEPS_A_MM} AS INTEGER))
    {_SPAN} AND error_mm IS NOT NULL"""
_MARKED = f"SELECT frame, state {_SPAN} AND (origin != 'tracked' OR state != 'traced')"


@dataclass(frozen=True)
class Reel:
    """The pictures that are reviewed together: a film's frames, or a study's still scans."""

    scans: tuple[ScanEntry, ...]

    @classmethod
    def around(cls, study: Study, scan: ScanEntry) -> Reel:
        if scan.frames > 1:
            return cls((scan,))
        return cls(tuple(each for each in like_scans(study, scan) if each.frames == 1))

    @property
    def is_film(self) -> bool:
        return self.scans[0].frames > 1

    def __len__(self) -> int:
        return self.scans[0].frames if self.is_film else len(self.scans)

    def picture(self, index: int) -> tuple[ScanEntry, int]:
        return (self.scans[0], index) if self.is_film else (self.scans[index], 0)

    def site(self, index: int) -> Site:
        scan, frame = self.picture(index)
        return scan.site(frame)

    def index(self, site: Site) -> int:
        return site.frame if self.is_film else [scan.view for scan in self.scans].index(site.view)


class Quality:
    """How far each picture of a reel can be trusted."""

    def __init__(self, study: Study, reel: Reel) -> None:
        self.study, self.reel = study, reel
        self.error_mm: Floats = np.full(len(reel), np.nan)
        """The expected error of its least sure tracked curve or point; NaN if none is tracked."""
        self.by_hand: Mask = np.zeros(len(reel), bool)
        self.hidden: Mask = np.zeros(len(reel), bool)
        """Whether something on it is marked as not visible, or rejected."""
        self.half_drawn: Mask = np.zeros(len(reel), bool)
        self.update(range(len(reel)))

    def update(self, pictures: range) -> None:
        """Read these pictures afresh from the project."""
        span = slice(pictures.start, pictures.stop)
        self.error_mm[span], self.by_hand[span], self.hidden[span] = np.nan, False, False
        self.half_drawn[span] = False
        for first, scan in enumerate(self.reel.scans):
            key = scan.view, self.study.tracing_set, pictures.start - first, pictures.stop - first
            frames, errors = map(integers_in, self.study.store.rows(_ERRORS, *key)[0])
            np.fmax.at(self.error_mm, first + frames, errors / _STEPS_A_MM)
            for frame, state in self.study.store.rows(_MARKED, *key):
                marks = {"traced": self.by_hand, "draft": self.half_drawn}.get(state, self.hidden)
                marks[first + frame] = True

    def most_doubtful(self, count: int = 1, seen: Collection[int] = ()) -> list[int]:
        """Return the tracked or half-drawn pictures that most need a look.

        Those `seen` come last. In a film, so do their neighbours and those of frames that a person
        has traced, which the next tracking will mend.
        """
        is_tracked = ~np.isnan(self.error_mm)
        doubt = np.where(self.half_drawn, 100.0, np.where(is_tracked, self.error_mm, -np.inf))
        reach = _NEIGHBOURS * self.reel.is_film
        chosen: list[int] = []
        for index in [*seen, *np.flatnonzero(self.by_hand & ~is_tracked).tolist()]:
            doubt[max(index - reach, 0) : index + reach + 1] -= 1e3
        while len(chosen) < count and doubt.max() > -np.inf:
            chosen.append(index := int(doubt.argmax()))
            doubt[max(index - reach, 0) : index + reach + 1] -= 1e3
            doubt[index] = -np.inf
        return chosen

    def suggest(self, count: int = 5, progress: Progress = unreported) -> list[int]:
        """Return the pictures that it pays most to trace next, judged by their looks alone."""
        traced = spread(np.flatnonzero(self.by_hand).tolist(), MOST_COMPARED // 4)
        indices = sorted({*traced, *spread(np.flatnonzero(~self.hidden).tolist(), MOST_COMPARED)})
        rows, columns = np.min([scan.shape for scan in self.reel.scans], axis=0)
        pictures = [
            self.study.scans.open(scan).frame(frame)[:rows, :columns]
            for scan, frame in map(self.reel.picture, reporting(indices, progress))
        ]
        found = suggest_frames(pictures, count, [indices.index(index) for index in traced])
        return sorted(indices[index] for index in found)


def accept(study: Study, site: Site) -> None:
    """Vouch for all that is tracked on a picture, which then counts as traced by hand."""
    tracked = {n: t for n, t in study.tracings(site).items() if t.origin == "tracked"}
    if not tracked:
        raise VocalTractError("nothing on this picture is tracked")
    vouched = {name: replace(tracing, origin="hand") for name, tracing in tracked.items()}
    study.set_tracings(site, vouched, "Accept tracking")


def mark_not_visible(
    study: Study,
    scan: ScanEntry,
    frames: range,
    name: str = "tongue",
    hidden: bool = True,
    *,
    progress: Progress = unreported,
) -> None:
    """Say that a structure cannot be seen over a stretch, or take that back.

    Tracking leaves those frames alone. What a person has traced there stays.
    """
    name = study.structure(name).name
    sites = [scan.site(frame) for frame in frames]
    blank = Tracing.through([], state="not visible")
    with study.store.editing(f"Mark {name} {'not ' * hidden}visible"):
        for site in reporting(sites, progress):
            old = study.tracings(site).get(name)
            if hidden and (old is None or old.origin == "tracked"):
                study.set_tracings(site, {name: blank})
            elif not hidden and old == blank:
                study.set_tracings(site, {name: None})


def titles(reel: Reel, indices: Sequence[int]) -> list[str]:
    return [scan.title(frame) for scan, frame in map(reel.picture, indices)]
