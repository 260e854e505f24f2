"""Choosing frames by their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.labels import Token, phone_tier
from napari_vocaltract.wording import listed

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Selection:
    """Some of a recording's tokens. With no labels and no midpoints, it takes every frame."""

    labels: tuple[str, ...] = ()
    """Letter case counts, as it does in SAMPA. None takes every label."""
    tier: str | None = None
    """By default, the phones or else the first other tier that has the labels."""
    midpoints: bool = False
    """Take only the frame nearest to each token's middle."""

    @property
    def restricts(self) -> bool:
        return bool(self.labels or self.midpoints)

    def tier_in(self, tokens: Sequence[Token]) -> list[Token]:
        """Return all the tokens of the tier in use, in order of time."""
        candidates = [*phone_tier(tokens), *tokens]
        tier = self.tier or self._tier_for(candidates)
        return sorted((token for token in tokens if token.tier == tier), key=lambda t: t.start)

    def _tier_for(self, tokens: Sequence[Token]) -> str | None:
        held: dict[str, set[str]] = {}
        for token in tokens:
            if not self.labels or token.label in self.labels:
                held.setdefault(token.tier, set()).add(token.label)
        present = set().union(*held.values()) if self.labels else set()
        if (tier := next((name for name in held if present <= held[name]), None)) or not held:
            return tier
        raise VocalTractError(
            f"those labels are on different tiers, {listed(held)}; choose one tier"
        )

    def tokens_in(self, tokens: Sequence[Token]) -> list[Token]:
        return [t for t in self.tier_in(tokens) if not self.labels or t.label in self.labels]

    def frames(self, tokens: Sequence[Token], times: Floats) -> tuple[Indices, Indices]:
        """Return the chosen frames, and for each its token's place in `tier_in`, or -1 for none.

        A token too short to hold a frame gets the nearest one, so a frame can stand twice.
        """
        tier = self.tier_in(tokens)
        places = np.flatnonzero([not self.labels or token.label in self.labels for token in tier])
        starts, stops = np.reshape([(tier[at].start, tier[at].stop) for at in places], (-1, 2)).T
        first, last = np.searchsorted(times, starts), np.searchsorted(times, stops)
        nearest = np.rint(np.interp((starts + stops) / 2, times, np.arange(len(times)))).astype(int)
        step = np.median(np.diff(times)) if len(times) > 1 else np.inf
        single = (first == last) | self.midpoints
        filmed = (first < last) | (np.abs(times[nearest] - (starts + stops) / 2) <= step)
        heads, counts = np.where(single, nearest, first), np.where(single, filmed, last - first)
        frames = np.repeat(heads - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        owners = np.repeat(places, counts)
        if not self.restricts:
            rest = np.setdiff1d(np.arange(len(times)), frames)
            frames, owners = np.append(frames, rest), np.append(owners, np.full(len(rest), -1))
        order = np.argsort(frames, kind="stable")
        return frames[order], owners[order]


EVERYTHING = Selection()
