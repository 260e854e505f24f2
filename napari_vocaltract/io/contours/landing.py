"""Putting a file's contours on the pictures of a scan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.choices import Facing
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours.frames import Matching, match_frames
from napari_vocaltract.io.contours.places import MOSTLY, all_points, likely_places, source_of
from napari_vocaltract.io.contours.target import Correction, Target
from napari_vocaltract.wording import counted, listed

__all__ = ["Correction", "Landing", "Target", "land", "suggest_correction"]

_UNCORRECTED = Correction()
_PICTURES_TRIED = 4


@dataclass(frozen=True)
class Landing:
    contours: Contours
    """In pixels, keyed by the scan's frames."""
    notes: list[str]


def land(contours: Contours, target: Target, correction: Correction = _UNCORRECTED) -> Landing:
    """Return the contours on the scan. Whatever is guessed or left out is in the notes."""
    matching = _matched(contours, target)
    frames, left_out = _within_scan(contours, target, matching, correction.first_frame)
    if not frames:
        raise VocalTractError(f"no contour falls on the scan: {' '.join(left_out)}")
    place = likely_places(contours, target)[0]
    kept = contours.renumbered(frames)
    pixels: dict[int, dict[str, Floats]] = {}
    of_points: dict[str, Any] = {"confidence": {}, "errors": {}, "inferred": {}}
    for frame, shape in sorted(source_of(kept).items()):
        for name, points in shape.items():
            landed = correction.apply(place.to_pixels(points), target)
            step = 1 if contours.directed else _direction(name, landed, target.facing)
            pixels.setdefault(frame, {})[name] = landed[::step]
            for field, carried in of_points.items():
                if name in (known := getattr(kept, field).get(frame, {})):
                    carried.setdefault(frame, {})[name] = known[name][::step]

    doubts = [doubt for doubt in (matching.doubt, *place.doubts) if doubt]
    if (inside := target.share_inside(all_points(pixels))) < MOSTLY:
        doubts.append(f"{1 - inside:.0%} of the points lie outside the picture.")
    result = Contours(
        pixels,
        **of_points,
        times=kept.times,
        labels=kept.labels,
        pictures={f: target.frame_names[f] for f in pixels} if target.frame_names else {},
        directed=contours.directed or target.facing is not None,
        lower_bound=contours.lower_bound,
    )
    return Landing(result, [*contours.notes, *doubts, *left_out])


def _direction(name: str, pixels: Floats, facing: Facing | None) -> int:
    return -1 if structure_for(name, len(pixels)).runs_backwards(pixels, facing) else 1


def _matched(contours: Contours, target: Target) -> Matching:
    if not contours.traced:
        raise VocalTractError("there are no contours to land")
    sources = list(dict.fromkeys((contours.recordings or contours.scans).values()))
    if len(sources) > 1:
        raise VocalTractError(f"holds several recordings; choose one of {listed(sources)}")
    return match_frames(contours, target)


def _within_scan(
    contours: Contours, target: Target, matching: Matching, shift: int
) -> tuple[dict[int, int], list[str]]:
    """Return the scan's frame for each contour that has one to itself, and notes on the rest."""
    owners: dict[int, int] = {}
    left_out: dict[str, list[int]] = {}
    for own in sorted(contours.traced):
        if own not in matching.frames:
            cause = matching.unmatched
        elif not 0 <= (frame := matching.frames[own] + shift) < target.frames:
            cause = f"outside the scan's {counted(target.frames, 'frame')}"
        elif owners.setdefault(frame, own) != own:
            cause = "another row has that frame"
        else:
            continue
        left_out.setdefault(cause, []).append(own)
    notes = [
        f"Left out {counted(len(frames), 'frame')} of the file ({_spans(frames)}): {cause}."
        for cause, frames in left_out.items()
    ]
    return {own: frame for frame, own in owners.items()}, notes


def _spans(frames: Iterable[int]) -> str:
    """Return "3 and 7 to 9"."""
    spans: list[list[int]] = []
    for frame in frames:
        if spans and spans[-1][1] == frame - 1:
            spans[-1][1] = frame
        else:
            spans.append([frame, frame])
    return listed(f"{first} to {last}" if last > first else str(first) for first, last in spans)


def suggest_correction(
    contours: Contours, target: Target, picture: Callable[[int], Picture]
) -> Correction:
    """Return the correction that best puts the curves on edges, if it is clearly the better."""
    from napari_vocaltract.io.contours.edge_fit import best_correction

    frames, _ = _within_scan(contours, target, _matched(contours, target), 0)
    places = likely_places(contours, target)
    shapes = source_of(contours)
    usable = [own for own in frames if any(len(points) > 2 for points in shapes[own].values())]
    in_millimetres = shapes is contours.millimetres
    if not usable or (in_millimetres and not places[0].doubts):
        return _UNCORRECTED
    stride = -(-len(usable) // _PICTURES_TRIED)
    samples = [
        (picture(frames[own]), [places[0].to_pixels(p) for p in shapes[own].values() if len(p) > 2])
        for own in usable[stride // 2 :: stride]
    ]
    origins = [place.origin - places[0].origin for place in places] if in_millimetres else None
    return best_correction(samples, target, origins)
