"""What holds in every frame, whatever the picture seems to show.

Bone is rigid, coils sit on their flesh, and one structure does not pass through another.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.curves import nearest_on_polyline
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.keys import Part, along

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
_SKULL_HEIGHTS_MM = (10.0, 18.0, 26.0)
_SKULL_SHIFTS_MM = (-20.0, 0.0, 20.0)
_STILL_HEAD_MM = 0.8
_STEPS = 4


def with_skull(shapes: Floats, parts: Sequence[Part]) -> Floats:
    """Add points above the palate of one key. Speech does not move them, so they show the head."""
    for part in (part for part in parts if part.name == "hard_palate"):
        key = np.isfinite(shapes[:, part.span.start, 0]).argmax()
        palate = shapes[key, part.span]
        above = [(x, -y) for x in _SKULL_SHIFTS_MM for y in _SKULL_HEIGHTS_MM]
        skull = np.full((len(shapes), len(above), 2), np.nan)
        skull[key] = np.add(above, (palate[:, 0].mean(), palate[:, 1].min()))
        return np.concatenate([shapes, skull], axis=1)
    return shapes


@dataclass(frozen=True)
class _Contact:
    soft: Part
    firm: Part
    side: float
    """The sign of the soft structure's distance from the firm one."""


@dataclass(frozen=True)
class Body:
    """Shapes are (pictures, points, 2) in millimetres."""

    parts: tuple[Part, ...]
    typical: Floats
    """The keys' mean shape, with the head still."""
    variety: Floats
    """(points, 2, 2): how each point varies among the keys."""
    skull: slice
    contacts: tuple[_Contact, ...]

    @classmethod
    def learn(cls, parts: tuple[Part, ...], shapes: Floats, shows_head: bool) -> "Body":
        skull = slice(parts[-1].span.stop, None)
        still = np.stack(
            [_head(shapes[0, skull], shape[skull]).inverse().apply(shape) for shape in shapes]
        )
        typical = still.mean(axis=0)
        variety = _outer(still - typical).mean(axis=0)
        for part in parts:
            if part.structure.kind == "template":
                outlines = still[:, part.span]
                typical[part.span] = np.mean(
                    [_moved_to(one, typical[part.span]) for one in outlines], axis=0
                )
        named = {part.name: part for part in parts if part.count > 1}
        pairs = [
            (named[soft], named[firm]) for soft, firm in _CONTACTS if {soft, firm} <= set(named)
        ]
        contacts = tuple(_contact(shapes, *pair) for pair in pairs if shows_head)
        return cls(parts, typical, variety, skull, contacts)

    def tempered(self, shapes: Floats, jitter: float) -> Floats:
        """Set steady structures in the head, and doubt small movements that no key made.

        A movement counts as its own evidence, so a large one is kept whole.
        """
        heads = [_head(self.typical[self.skull], shape[self.skull]) for shape in shapes]
        resting = np.stack([head.apply(self.typical) for head in heads])
        moves = shapes - resting
        for part in self.parts:
            own = moves[:, part.span]
            if part.structure.steady:
                own[:] = 0
            elif part.is_curve:
                variety = self.variety[part.span] + _outer(own)
                variety = np.einsum("pq,nqij->npij", along(part.count, 1.0), variety, optimize=True)
                own -= (
                    jitter**2
                    * np.linalg.solve(variety + jitter**2 * np.eye(2), own[..., None])[..., 0]
                )
        return np.asarray(resting + moves)

    def constrained(self, shapes: Floats) -> Floats:
        """Make templates rigid, part crossing curves, and put sliding points on their curves."""
        shapes = shapes.copy()
        for part in self.parts:
            if part.structure.kind == "template":
                outline = self.typical[part.span]
                shapes[:, part.span] = [_moved_to(outline, found) for found in shapes[:, part.span]]
        for contact in self.contacts:
            soft = shapes[:, contact.soft.span]
            nearest, distances = _beside(shapes, contact.soft, contact.firm)
            through = (contact.side * distances < 0) & (np.abs(distances) < _DEEPEST_MM)
            soft[through] = nearest[through]
        curves = {part.name: part for part in self.parts if part.is_curve}
        for part in self.parts:
            if contour := curves.get(part.structure.contour or ""):
                shapes[:, part.span] = _beside(shapes, part, contour)[0]
        return shapes


def _head(resting: Floats, found: Floats) -> Rigid:
    """Return how the skull moved. A movement within the flow's noise is taken as none."""
    if not len(resting):
        return Rigid()
    rough = Rigid.fit(resting, found)
    best = np.argsort(np.hypot(*(rough.apply(resting) - found).T))[:-2]
    moves = Rigid.fit(resting[best], found[best]).apply(resting) - resting
    size = (moves**2).sum(axis=1).mean() ** 2
    return Rigid.fit(resting, resting + moves * size / (size + _STILL_HEAD_MM**4))


def _moved_to(outline: Floats, place: Floats) -> Floats:
    return Rigid.fit(outline, place).apply(outline)


def _outer(vectors: Floats) -> Floats:
    return vectors[..., None] * vectors[..., None, :]


def _contact(shapes: Floats, soft: Part, firm: Part) -> _Contact:
    distances = _beside(shapes, soft, firm)[1]
    votes = np.sign(distances) * np.exp(-np.abs(distances) / (2 * _DEEPEST_MM))
    return _Contact(soft, firm, float(np.sign(votes.sum())))


def _beside(shapes: Floats, part: Part, curve: Part) -> tuple[Floats, Floats]:
    """Return the nearest places on `curve`, and signed distances that are 0 past its ends."""
    lines = Splines(list(shapes[:, curve.span])).polylines(_STEPS * curve.count)
    points = shapes[:, part.span]
    nearest, index = map(np.stack, zip(*map(nearest_on_polyline, lines, points), strict=True))
    tangents = np.gradient(lines, axis=1)[
        np.arange(len(lines))[:, None], np.rint(index).astype(int)
    ]
    away = points - nearest
    side = np.sign(tangents[..., 0] * away[..., 1] - tangents[..., 1] * away[..., 0])
    inside = (index > 0) & (index < lines.shape[1] - 1)
    return nearest, side * inside * np.linalg.norm(away, axis=-1)
