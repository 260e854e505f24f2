"""Which frame of a scan each contour of a file belongs to."""

import re
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours.target import Target

# Rows within this share of a frame of one frame apart are taken for consecutive frames.
_DRIFT = 0.05
_TIME_MISMATCH_FRAMES = 2


@dataclass(frozen=True)
class Matching:
    frames: dict[int, int]
    """The scan's frame for each of the file's. It may lie outside the scan."""
    doubt: str = ""
    """Why this is only a guess, if it is."""
    unmatched: str = ""
    """Why the file's other frames have none."""


def match_frames(contours: Contours, target: Target) -> Matching:
    """Match by picture name, else by frame number, else by time, else by row."""
    own = {frame: contours.scan_frames.get(frame, frame) for frame in sorted(contours.traced)}
    if contours.pictures and target.frame_names:
        named = _by_name(contours, target.frame_names)
        if named or not contours.numbered:
            return Matching(named, unmatched="the scan has no picture of that name")
        return Matching(own, "No picture has a name that the file gives; went by frame number.")
    if contours.numbered and (contours.scan_frames or target.frames > 1 or len(own) > 1):
        return Matching(own, _mismatch(contours, target, own))
    names = {name for shape in contours.traced.values() for name in shape}
    if len(own) == 1 and (target.frames == 1 or names <= {"hard_palate", "pharynx_wall"}):
        return Matching(dict.fromkeys(own, 0))
    if contours.times and target.times is not None and len(target.times) > 1:
        return _by_time(contours, target.times)
    numbers = {f: re.search(r"(\d{1,9})$", _stem(name)) for f, name in contours.pictures.items()}
    if len(numbers) == len(own) and all(numbers.values()):
        frames = {frame: int(found[1]) for frame, found in numbers.items() if found}
        return Matching(frames, "Took the frames from the numbers that end the pictures' names.")
    rows = {frame: frame - min(own) * bool(contours.recordings) for frame in own}
    doubt = "The file gives no frame numbers; its rows were taken for the frames in order."
    return Matching(rows, doubt if len(rows) != target.frames else "")


def _stem(name: str) -> str:
    return PurePath(name).stem.casefold()


def _by_name(contours: Contours, names: tuple[str, ...]) -> dict[int, int]:
    """Suffixes are ignored, since pictures get converted."""
    frames = {_stem(name): frame for frame, name in enumerate(names)}
    wanted = {frame: _stem(name) for frame, name in contours.pictures.items()}
    return {frame: frames[name] for frame, name in wanted.items() if name in frames}


def _positions(moments: Floats, times: Floats) -> Floats:
    """Return moments as fractional frames, going on at the mean rate beyond the scan's ends."""
    step = max(float(times[-1] - times[0]) / (len(times) - 1), 1e-9)
    beyond = (moments - np.clip(moments, times[0], times[-1])) / step
    return np.interp(moments, times, np.arange(len(times))) + beyond


def _mismatch(contours: Contours, target: Target, frames: dict[int, int]) -> str:
    timed = [frame for frame in frames if frame in contours.times]
    if not timed or target.times is None or len(target.times) < 2:
        return ""
    positions = _positions(np.array([contours.times[frame] for frame in timed]), target.times)
    if np.median(np.abs(positions - [frames[frame] for frame in timed])) < _TIME_MISMATCH_FRAMES:
        return ""
    return "The file's times disagree with its frame numbers; went by the frame numbers."


def _by_time(contours: Contours, times: Floats) -> Matching:
    """Take the nearest free frame, but let a run of rows drift rather than skip or share one."""
    rows = sorted(
        contours.times.keys() & contours.traced.keys(), key=lambda f: (contours.times[f], f)
    )
    positions = _positions(np.array([contours.times[row] for row in rows]), times).tolist()
    frames: dict[int, int] = {}
    last_position, last_frame, drift = -np.inf, -(2**62), 0.0
    for row, position in zip(rows, positions, strict=True):
        gap = position - last_position
        frame = last_frame + 1
        if abs(gap - 1) > _DRIFT:
            frame = max(round(position), frame)
            if gap < 0.5 or frame - position > 1:
                continue
        frames[row] = last_frame = frame
        last_position, drift = position, max(drift, abs(frame - position))
    doubt = f"The file's times drift from the scan's by up to {drift:.1f} frames."
    unmatched = "no time is given, or another row has that frame"
    return Matching(frames, doubt if drift > _TIME_MISMATCH_FRAMES else "", unmatched)
