"""What the timeline knows of the scan or the recording that it runs over."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.audio import Audio
from napari_vocaltract.io.labels import Token
from napari_vocaltract.project.modelling.scenes import sound_in
from napari_vocaltract.project.selection import Selection
from napari_vocaltract.project.study import Entry, Study
from napari_vocaltract.project.tracking.review import Quality


@dataclass(frozen=True)
class Tier:
    """Tokens in order of time."""

    starts: Floats
    stops: Floats
    labels: list[str]

    def at(self, time: float) -> int | None:
        place = int(np.searchsorted(self.starts, time, side="right")) - 1
        return place if place >= 0 and time < self.stops[place] else None


@dataclass(frozen=True)
class Trace:
    """A measure or a coil's coordinate."""

    title: str
    values: Floats
    """One for each frame, with NaN for a gap."""


class Content:
    """Making one and `read` can be slow. Nothing else here touches the project."""

    def __init__(self, study: Study, entry: Entry) -> None:
        self.study, self.entry = study, entry
        self.audio: Audio | None = sound_in(study, entry)
        self.trace: Trace | None = None
        self.is_stale = True

    def update(self, touched: range) -> None:
        """Follow a change of the project. A trace goes blank wherever it may no longer hold."""
        if not touched:
            self.trace, self.is_stale = None, True
        elif self.trace:
            self.trace.values[touched.start : touched.stop] = np.nan

    def read(self, entry: Entry, times: Floats, quality: Quality | None) -> None:
        self.entry, self.times, self.quality = entry, times, quality
        self.tokens: list[Token] = self.study.tokens.of(self.entry.id)
        self._spans: dict[Selection, Floats] = {}
        self.offset = self.study.tokens.offset(self.entry.id)
        self.labels = {token.label for token in self.tokens}
        by_tier: dict[str, list[Token]] = {token.tier: [] for token in self.tokens}
        for token in sorted(self.tokens, key=lambda token: token.start):
            by_tier[token.tier].append(token)
        self.tiers = {
            name: Tier(
                np.array([token.start for token in tokens]),
                np.array([token.stop for token in tokens]),
                [token.label for token in tokens],
            )
            for name, tokens in by_tier.items()
        }
        self.is_stale = False

    def spans(self, selection: Selection) -> Floats:
        """Return the chosen tokens' starts and stops, as (tokens, 2)."""
        if selection not in self._spans:
            found = [(token.start, token.stop) for token in selection.tokens_in(self.tokens)]
            self._spans[selection] = np.reshape(found, (-1, 2))
        return self._spans[selection]

    def labels_at(self, time: float) -> list[str]:
        found = ((tier, tier.at(time)) for tier in self.tiers.values())
        return [tier.labels[place] for tier, place in found if place is not None]
