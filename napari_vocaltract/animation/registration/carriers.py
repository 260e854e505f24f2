"""Where one point of flesh or bone lies in every scan, given a few numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from napari_vocaltract.anatomy import STRUCTURES, TOWARDS_TIP
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.geometry.curves import arc_lengths, unit
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Mask, Shapes
from napari_vocaltract.models.correspondence import stack_structure

_POINTS = 200
_LANDMARK_BLUR_MM = 0.7
_HEIGHT_MM, _HEIGHT_DOUBT_MM, _HEIGHT_FLOOR_MM = 1.0, 1.0, 0.1
_ALONG_DOUBT_MM, _STRETCH_DOUBT = 8.0, 0.6
_FIRST_TONGUE_COIL_MM, _TONGUE_SPACING_MM = 10.0, 17.0
_JAW_DOUBT_MM = 10.0
# The gum in front of the lower incisor, from the centre of each structure that can carry it.
_GUM_FROM = {"lower_incisor": (3.0, -1.0), "jaw": (7.0, 17.0), "chin": (8.0, 25.0)}


class _Surface(NamedTuple):
    structure: str
    air: int
    """1 if the air is on the left of the curve as it runs, and -1 if on the right."""
    landmark: tuple[float, float]
    """The direction in which the tip or the crest lies furthest."""
    usual_mm: float
    """How far along the curve from that landmark a coil usually is."""


_SURFACES = {
    "tongue": _Surface("tongue", -1, TOWARDS_TIP, _FIRST_TONGUE_COIL_MM),
    "UL": _Surface("upper_lip", 1, (0.87, -0.5), -2),
    "LL": _Surface("lower_lip", -1, (0.87, 0.5), -2),
    "velum": _Surface("velum", 1, (-0.5, -0.87), -12),
}


class Sites(NamedTuple):
    """A coil's place in each scan."""

    points: Floats
    along: Floats
    """The unit vector along which the point can slip, or zero."""
    lift: Floats
    """From the point on the tissue to the coil."""


@dataclass(frozen=True)
class Flesh:
    """A point on a curve that stretches.

    Its numbers are its mean distance from the curve's start, how much it follows the landmark, how
    much it follows the curve's length, and the coil's height.
    """

    curves: Floats
    present: Mask
    air: int
    lengths: Floats
    landmarks: Floats
    usual_mm: float

    @property
    def prior(self) -> tuple[Floats, Floats]:
        """The numbers of a curve that stretches evenly either side of its landmark, and doubts."""
        landmark, length = float(self.landmarks.mean()), float(self.lengths.mean())
        place = min(max(landmark + self.usual_mm, 0.05 * length), 0.95 * length)
        share = max(place - landmark, 0) / max(length - landmark, 1)
        follows = 1 - share if place > landmark else place / landmark
        doubts = [_ALONG_DOUBT_MM, _STRETCH_DOUBT, _STRETCH_DOUBT, _HEIGHT_DOUBT_MM]
        return np.array([place, follows, share, _HEIGHT_MM]), np.array(doubts)

    def height(self, numbers: Floats) -> float:
        """A smooth floor at zero, on which the fit does not stall."""
        return float(np.logaddexp(0, numbers[3] / _HEIGHT_FLOOR_MM) * _HEIGHT_FLOOR_MM)

    def sites(self, numbers: Floats, slips: Floats | float = 0) -> Sites:
        place, by_landmark, by_length, _ = numbers
        distances = place + slips + by_landmark * (self.landmarks - self.landmarks.mean())
        distances += by_length * (self.lengths - self.lengths.mean())
        index = distances / self.lengths * (_POINTS - 1)
        index = index.clip(0, _POINTS - 1)
        along = unit(self._at(index + 2) - self._at(index - 2))
        lift = self.air * self.height(numbers) * along[:, ::-1] * [-1, 1]
        return Sites(self._at(index), along, lift)

    def _at(self, index: Floats) -> Floats:
        index = index.clip(0, _POINTS - 1)
        rows, before = np.arange(len(index)), index.astype(int).clip(max=_POINTS - 2)
        start, end = self.curves[rows, before], self.curves[rows, before + 1]
        return start + (index - before)[:, None] * (end - start)


@dataclass(frozen=True)
class Bone:
    """A point that rides with the jaw. Its numbers are its offset from the mean jaw's centre."""

    centres: Floats
    turns: Floats
    """(scans, 2, 2)"""
    present: Mask
    prior: tuple[Floats, Floats]

    def height(self, numbers: Floats) -> float:
        return 0.0

    def sites(self, numbers: Floats, slips: Floats | float = 0) -> Sites:
        still = np.zeros_like(self.centres)
        return Sites(self.centres + numbers @ self.turns, still, still)


Carrier = Flesh | Bone


def find_carriers(shapes: Shapes, recording: Recording) -> dict[str, Carrier]:
    """Return what carries each coil that was seen and has a traced structure to lie on."""
    surfaces = {key: _flesh(shapes, surface) for key, surface in _SURFACES.items()}
    by_kind: Mapping[str, Carrier | None] = {**surfaces, "jaw": _bone(shapes)}
    found = {}
    for name, xy in recording.coils.items():
        role = recording.role(name)
        carrier = by_kind.get(name if role == "lip" else role)
        if carrier and np.isfinite(xy).any():
            number = re.fullmatch(r"T(\d+)", name)
            if number and isinstance(carrier, Flesh):
                further = _TONGUE_SPACING_MM * (int(number[1]) - 1)
                carrier = replace(carrier, usual_mm=carrier.usual_mm + further)
            found[name] = carrier
    return found


def _traced(shapes: Shapes, name: str) -> tuple[Floats, Mask] | None:
    """Return a structure in every scan, with its mean standing in where it is not traced."""
    stack = stack_structure(shapes, replace(STRUCTURES[name], count=_POINTS))
    present = stack.present & (np.ptp(stack.points, axis=1).max(axis=1) > 0)
    if not present.any():
        return None
    return np.where(present[:, None, None], stack.points, stack.points[present].mean(0)), present


def _flesh(shapes: Shapes, surface: _Surface) -> Flesh | None:
    if not (traced := _traced(shapes, surface.structure)):
        return None
    curves, present = traced
    if STRUCTURES[surface.structure].against_guide(curves.mean(axis=0)[None])[0]:
        curves = curves[:, ::-1]
    lengths = arc_lengths(curves)[:, -1]
    # A blurred extreme does not leap about on a blunt tip.
    nearness = scipy.special.softmax(curves @ surface.landmark / _LANDMARK_BLUR_MM, axis=1)
    landmarks = nearness @ np.linspace(0, 1, _POINTS) * lengths
    return Flesh(curves, present, surface.air, lengths, landmarks, surface.usual_mm)


def _bone(shapes: Shapes) -> Bone | None:
    choices = {name: traced for name in _GUM_FROM if (traced := _traced(shapes, name))}
    if not choices:
        return None
    name = max(choices, key=lambda name: choices[name][1].sum())
    curves, present = choices[name]
    # A chin is soft, so its turn is not the jaw's.
    mean = curves.mean(axis=0)
    degrees = [0.0 if name == "chin" else Rigid.fit(mean, each).degrees for each in curves]
    turns = np.array([Rigid(each).apply(np.eye(2)) for each in degrees])
    prior = np.array(_GUM_FROM[name]), np.full(2, _JAW_DOUBT_MM)
    return Bone(curves.mean(axis=1), turns, present, prior)
