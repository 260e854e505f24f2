"""A series read off about one origin, frame by frame and token by token."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np
import polars as pl

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.labels import Token
from napari_vocaltract.measures.polar import Curves, Samples, along_curves, on_fan, to_polar
from napari_vocaltract.project.modelling.palate import ORIGIN_BELOW_MM
from napari_vocaltract.project.reporting.clips import Clip, Series
from napari_vocaltract.project.selection import Selection
from napari_vocaltract.project.spreading import spread

DEFAULT_COUNT = 42
MOST_POINTS = 1000
_FRAMES_A_BLOCK = 1000
_SURVEYED = 600
_WORDS = re.compile(r"word|wort|ort", re.IGNORECASE)
_SLACK_SECONDS = 0.001


@dataclass(frozen=True)
class TidyOptions:
    """Which points of which curve a table has."""

    structure: str = "tongue"
    points: int | None = None
    """How many points, evenly spaced along each curve. 42 is the default for MRI."""
    fan: int | None = None
    """How many lines at fixed angles from the origin. 42 is the default for ultrasound."""
    scaled: bool = False
    """Divide each speaker's lengths by their mean radius."""
    max_error_mm: float = 2.0
    """A tracked point whose expected error is greater is left empty."""
    angles: tuple[float, float] | None = None
    """The fan's first and last degrees. By default, what each session's curves span."""

    def __post_init__(self) -> None:
        if self.points is not None and (self.fan is not None or self.angles):
            raise VocalTractError("choose points along the curve or a fan, not both")
        if any(n is not None and not 2 <= n <= MOST_POINTS for n in (self.points, self.fan)):
            raise VocalTractError(f"a curve is given at 2 to {MOST_POINTS} points")
        if not self.max_error_mm > 0:
            raise VocalTractError("the greatest expected error must be above zero")
        if self.angles and not -90 <= self.angles[0] < self.angles[1] <= 270:
            raise VocalTractError("the fan's angles must rise, between -90 and 270 degrees")


@dataclass(frozen=True)
class Grid:
    """Where a series is read off. It does not depend on which labels are chosen."""

    series: Series
    options: TidyOptions
    origin: Floats
    angles: Floats | None
    """None for points along the curve."""
    mean_radius: float

    def sample(self, curves: Curves) -> Samples:
        """Return places in millimetres from the origin."""
        curves, limit = (
            replace(curves, points=curves.points - self.origin),
            self.options.max_error_mm,
        )
        if self.angles is None:
            return along_curves(curves, self.options.points or DEFAULT_COUNT, limit)
        return on_fan(curves, self.angles, limit)

    def blocks(self, clip: Clip, rows: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, Samples]]:
        """Yield some `frame_rows` at a time with their samples, less those that lack the curve."""
        structure = standard_name(self.options.structure)
        rows = rows.filter(np.isin(rows["frame"].to_numpy(), clip.frames))
        for block in rows.iter_slices(_FRAMES_A_BLOCK):
            if traced := list(clip.read(structure, block["frame"].unique().to_list())):
                by_hand = [each.by_hand for each in traced for _ in each.frames]
                frames = [frame for each in traced for frame in each.frames]
                found = pl.DataFrame({"frame": frames, "by_hand": by_hand}).with_row_index("row")
                kept = block.join(found, on="frame", maintain_order="left")
                parts = zip(*(vars(self.sample(t.curves)).values() for t in traced), strict=True)
                order = kept["row"].to_numpy()
                yield kept.drop("row"), Samples(*(np.concatenate(part)[order] for part in parts))


def grids_of(series: Sequence[Series], options: TidyOptions) -> list[Grid]:
    """Fix the origin and the fan of each series that has the structure."""
    name, grids = standard_name(options.structure), []
    for each in series:
        if not len(curves := survey(each, name)):
            continue
        origin = each.apex
        if origin is None:
            tongues = curves if name == "tongue" else survey(each, "tongue")
            origin = (tongues if len(tongues) else curves).mean(axis=(0, 1))
            origin = origin - [0, ORIGIN_BELOW_MM * (each.modality != "mri")]
        degrees, radii = to_polar(curves - origin)
        angles = None
        if options.fan or options.angles or (each.modality == "ultrasound" and not options.points):
            first: float = floor(np.percentile(degrees.min(axis=1), 5))
            last: float = ceil(np.percentile(degrees.max(axis=1), 95))
            first, last = options.angles or (first, last)
            angles = np.linspace(first, last, options.fan or DEFAULT_COUNT)
        grids.append(Grid(each, options, origin, angles, float(radii.mean())))
    if not grids:
        raise VocalTractError(f"no curve called {name} is traced yet")
    return grids


def survey(series: Series, structure: str) -> Floats:
    """Return (curves, points, 2) from all over a series, or none if it lacks the structure."""
    total = sum(len(clip.frames) for clip in series.clips)
    for most in (_SURVEYED, total):  # A structure of a few frames can slip through the first.
        found = [
            along_curves(replace(curves, unseen=np.zeros_like(curves.unseen)), DEFAULT_COUNT).points
            for clip in series.clips
            for _, curves, _ in clip.read(
                structure, spread(clip.frames, -(-most * len(clip.frames) // max(total, 1)))
            )
            if curves.points.shape[1] > 1
        ]
        if found:
            return np.concatenate(found)
    return np.empty((0, DEFAULT_COUNT, 2))


def frame_rows(clip: Clip, selection: Selection) -> tuple[pl.DataFrame, int]:
    """Return a row for each chosen frame of each token, and how many tokens the clip has.

    Tokens count from 0. A scan with no tokens is one itself, under its own label.
    """
    frames, times, tokens = clip.timed()
    if times is None or not tokens:
        start, stop = (0, 0) if times is None else times[[0, -1]]
        tier, words = [Token("", start, stop, clip.label)], [""]
        chosen = np.arange(len(frames) * (not selection.labels or clip.label in selection.labels))
        if selection.midpoints and times is not None:
            chosen = chosen[len(chosen) // 2 :][:1]
        owners = np.zeros(len(chosen), int)
    else:
        tier = selection.tier_in(tokens)
        words, (chosen, owners) = _words_of(tier, tokens), selection.frames(tokens, times)
    seconds = np.full(len(chosen), np.nan) if times is None else times[chosen]
    # The last entry of each list serves the frames of no token, whose owner is -1.
    starts, stops = np.array([*((t.start, t.stop) for t in tier), (np.nan, np.nan)])[owners].T
    lasting = stops > starts
    shares = np.clip((seconds - starts) / np.where(lasting, stops - starts, 1), 0, 1)
    rows = pl.DataFrame(
        {
            "token": pl.Series(owners, dtype=pl.Int64).replace(-1, None),
            "label": pl.Series([*(t.label or None for t in tier), None], dtype=pl.String)[owners],
            "word": pl.Series([*(word or None for word in words), None], dtype=pl.String)[owners],
            "frame": pl.Series(np.asarray(frames)[chosen], dtype=pl.Int64),
            "time": seconds,
            "time_normalised": np.where(lasting | np.isnan(shares), shares, 0.5),
        }
    )
    return rows, len(tier)


def _words_of(tier: Sequence[Token], tokens: Sequence[Token]) -> list[str]:
    """Return what holds each token on the tier named for words, or else on the next coarser."""
    tiers: dict[str, list[Token]] = {}
    for token in tokens:
        if token.stop > token.start:
            tiers.setdefault(token.tier, []).append(token)
    names = [name for name, each in tiers.items() if _WORDS.match(name) or len(each) < len(tier)]
    if not names:
        return [""] * len(tier)
    best = max(names, key=lambda name: (bool(_WORDS.match(name)), len(tiers[name])))
    words = sorted(tiers[best], key=lambda word: word.start)
    starts = np.array([word.start for word in words]) - _SLACK_SECONDS
    places = np.searchsorted(starts, [token.start for token in tier], side="right") - 1
    return [
        words[at].label if at >= 0 and token.stop <= words[at].stop + _SLACK_SECONDS else ""
        for token, at in zip(tier, places.tolist(), strict=True)
    ]
