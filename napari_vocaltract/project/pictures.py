"""A study's traced pictures, which may be far too many to list."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.spreading import spread

Run = tuple[ScanEntry, int, Sequence[int] | NDArray[np.intp]]
"""A scan, the study's number for its first frame, and some of its frames in order."""


@dataclass(frozen=True)
class TracedPicture:
    """A picture that has tracings, under its frame number in the study."""

    number: int
    scan: ScanEntry
    frame: int

    @property
    def site(self) -> Site:
        return self.scan.site(self.frame)

    @property
    def title(self) -> str:
        return self.scan.title(self.frame)


class Pictures:
    """Pictures in the study's order, each made only when it is asked for."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = [run for run in runs if len(run[2])]
        self._starts = list(accumulate((len(frames) for *_, frames in self.runs), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[TracedPicture]:
        return map(self._at, range(len(self)))

    def __getitem__(self, wanted: slice) -> list[TracedPicture]:
        return [self._at(index) for index in range(len(self))[wanted]]

    @property
    def scans(self) -> list[ScanEntry]:
        return [scan for scan, *_ in self.runs]

    def some(self, most: int) -> list[TracedPicture]:
        """Return at most this many, evenly chosen and with both ends."""
        return [self._at(index) for index in spread(range(len(self)), most)]

    def without(self, numbers: Sequence[int]) -> Pictures:
        unwanted = np.array(numbers, int)
        return Pictures(
            (scan, first, np.setdiff1d(frames, unwanted - first))
            for scan, first, frames in self.runs
        )

    def at_site(self, site: Site) -> TracedPicture | None:
        for scan, first, frames in self.runs:
            if scan.view == site.view and site.frame in frames:
                return TracedPicture(first + site.frame, scan, site.frame)
        return None

    def numbered(self, number: int) -> TracedPicture:
        scan, first, _ = self.runs[bisect_right(self.runs, number, key=lambda run: run[1]) - 1]
        return TracedPicture(number, scan, number - first)

    def _at(self, index: int) -> TracedPicture:
        run = bisect_right(self._starts, index) - 1
        scan, first, frames = self.runs[run]
        frame = int(frames[index - self._starts[run]])
        return TracedPicture(first + frame, scan, frame)
