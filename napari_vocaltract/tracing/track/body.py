"""What holds in every frame, whatever the picture seems to show.

Bone is rigid, coils sit on their flesh, and one structure does not pass through another.
"""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.nearest import nearest_on_polylines
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.tracing.track.keys import Part

# The first of each pair gives way. Firmer pairs come first.
_CONTACTS = (
    ("velum", "pharynx_wall"),
    ("lower_lip", "upper_lip"),
    ("tongue", "upper_incisor"),
    ("tongue", "lower_incisor"),
    ("tongue", "velum"),
    ("tongue", "pharynx_wall"),
    ("tongue", "hard_palate"),
    ("epiglottis", "pharynx_wall"),
)
_DEEPEST_MM = 6.0
_AGREEMENT_MM = 2.0
_STEPS = 4


@dataclass(frozen=True)
class _Contact:
    soft: Part
    firm: Part
    side: float
    """The sign of the soft structure's distance from the firm one."""


@dataclass(frozen=True)
class Body:
    """Shapes are (pictures, points, 2) in millimetres, with the head still."""

    parts: tuple[Part, ...]
    typical: Floats
    """The keys' mean shape."""
    contacts: tuple[_Contact, ...]

    @classmethod
    def learn(cls, parts: tuple[Part, ...], shapes: Floats, solid: bool) -> Body:
        """Learn from the keys. Only if `solid` do structures stop one another."""
        typical = shapes.mean(axis=0)
        for part in parts:
            if part.structure.steady:
                typical[part.span] = _consensus(shapes[:, part.span])
            if part.structure.kind == "template":
                outlines = shapes[:, part.span]
                typical[part.span] = np.mean(
                    [_moved_to(one, typical[part.span]) for one in outlines], axis=0
                )
        named = {part.name: part for part in parts if part.count > 1}
        pairs = [
            (named[soft], named[firm]) for soft, firm in _CONTACTS if {soft, firm} <= set(named)
        ]
        contacts = tuple(_contact(shapes, *pair) for pair in pairs if solid)
        return cls(parts, typical, contacts)

    def constrained(self, shapes: Floats) -> tuple[Floats, Mask]:
        """Hold bone rigid, part crossing curves, and put sliding points on their curves.

        Also say which points rest against another structure, and so were not seen.
        """
        shapes, pressed = shapes.copy(), np.zeros(shapes.shape[:2], bool)
        for part in self.parts:
            if part.structure.steady:
                shapes[:, part.span] = self.typical[part.span]
            elif part.structure.kind == "template":
                outline = self.typical[part.span]
                shapes[:, part.span] = [_moved_to(outline, found) for found in shapes[:, part.span]]
        for contact in self.contacts:
            soft = shapes[:, contact.soft.span]
            nearest, distances = _beside(shapes, contact.soft, contact.firm)
            through = (contact.side * distances < 0) & (np.abs(distances) < _DEEPEST_MM)
            soft[through] = nearest[through]
            pressed[:, contact.soft.span] |= through
        curves = {part.name: part for part in self.parts if part.is_curve}
        for part in self.parts:
            if contour := curves.get(part.structure.contour or ""):
                shapes[:, part.span] = _beside(shapes, part, contour)[0]
        return shapes, pressed


def _consensus(tracings: Floats) -> Floats:
    """Average tracings of one thing, giving little weight to one that stands apart."""
    centre = tracings.mean(axis=0)
    for _ in range(5):
        gaps = ((tracings - centre) ** 2).sum(axis=2).mean(axis=1)
        centre = np.average(tracings, axis=0, weights=1 / (gaps + _AGREEMENT_MM**2))
    return np.asarray(centre)


def _moved_to(outline: Floats, place: Floats) -> Floats:
    return Rigid.fit(outline, place).apply(outline)


def _contact(shapes: Floats, soft: Part, firm: Part) -> _Contact:
    distances = _beside(shapes, soft, firm)[1]
    votes = np.sign(distances) * np.exp(-np.abs(distances) / (2 * _DEEPEST_MM))
    return _Contact(soft, firm, float(np.sign(votes.sum())))


def _beside(shapes: Floats, part: Part, curve: Part) -> tuple[Floats, Floats]:
    """Return the nearest places on `curve`, and signed distances that are 0 past its ends."""
    lines = Splines(list(shapes[:, curve.span])).polylines(_STEPS * curve.count)
    points = shapes[:, part.span]
    nearest, piece, share, aside = nearest_on_polylines(lines, points)
    inside = (piece + share > 0) & (piece + share < lines.shape[1] - 1)
    return nearest, np.sign(aside) * inside * np.linalg.norm(points - nearest, axis=-1)
