"""The tissues and edges of a model's diagram, from back to front."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from napari_vocaltract.animation.diagram.head import Head
from napari_vocaltract.animation.diagram.threads import Thread, places, rounded, shifted, splined
from napari_vocaltract.animation.model_parts import once_a_model, rows_of
from napari_vocaltract.geometry.curves import normals
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

Kind = Literal["skin", "bone", "tooth", "lip", "soft", "tongue", "edge", "sketch", "pupil"]
"""A tissue to fill, the edge of a structure, or a line of the stock face."""

_MARGIN_MM = 18.0
_OUT_OF_SIGHT_MM = 120.0
_LIP_MM = 8.0
_BONE_MM = 4.5
_VELUM_MM = (7.5, 7.5, 4.0)


class Part(NamedTuple):
    kind: Kind
    thread: Thread
    structure: str = ""


@dataclass(frozen=True)
class Drawing:
    """Parts that move with a model's points."""

    parts: tuple[tuple[Kind, slice, str], ...]
    """Each part's kind, its rows in what `places` returns, and its structure."""
    threads: Thread
    corners: Floats
    """The lowest and the highest x and y that must be in view."""

    @classmethod
    def of(cls, parts: list[Part], in_view: Floats, model: ShapeModel) -> Drawing:
        ends = np.cumsum([len(part.thread) for part in parts], dtype=int)
        threads = [np.empty((0, len(model.mean) + 2)), *(part.thread for part in parts)]
        return cls(
            tuple(
                (kind, slice(end - len(thread), end), name)
                for (kind, thread, name), end in zip(parts, ends, strict=True)
            ),
            np.vstack(threads, dtype=np.float32),
            np.array([in_view.min(axis=0), in_view.max(axis=0)]),
        )

    def places(self, points: Floats) -> Floats:
        return places(self.threads, points)


def can_fill(model: ShapeModel) -> bool:
    """Say whether a stock head can be fitted to a model: it takes a tongue and a roof."""
    return "tongue" in model.curves and bool(model.curves & {"hard_palate", "velum"})


def suits_diagram(model: ShapeModel) -> bool:
    """Say whether a model has enough structures for its diagram to be mostly its own."""
    return can_fill(model) and {"upper_lip", "lower_lip"} <= set(model.names)


@once_a_model
def outlines(model: ShapeModel) -> Drawing:
    own = np.eye(len(model.mean), len(model.mean) + 2)
    curves = {name: own[rows] for name, rows in rows_of(model).items() if len(rows) > 1}
    parts = [Part("edge", splined(thread, model.mean), name) for name, thread in curves.items()]
    return Drawing.of(parts, np.vstack([model.mean - _MARGIN_MM, model.mean + _MARGIN_MM]), model)


@once_a_model
def diagram(model: ShapeModel) -> Drawing:
    head = Head(model)
    (upper_tooth, lower_tooth), eye = _teeth(head), _eye(head)
    parts = [
        *_lower_face(head, lower_tooth),
        *_tongue(head),
        *_upper_face(head),
        *eye,
        *_organ("tooth", lower_tooth, "lower_incisor"),
        *_organ("tooth", upper_tooth, "upper_incisor"),
    ]
    stock = {part.structure for part in parts} - head.traced
    parts = [
        part._replace(kind="sketch") if part.kind == "edge" and part.structure in stock else part
        for part in parts
    ]
    drawn = {part.structure for part in parts}
    parts += [Part("edge", head.curves[name], name) for name in sorted(head.traced - drawn)]
    body = head.at(np.vstack([head.curves[name] for name in head.curves if name != "neck"]))
    face = head.at(head.stock("42,36 0,78", "nose_base"))
    return Drawing.of(parts, np.vstack([body, body - [14, 10], face]), model)


def _organ(tissue: Kind, thread: Thread, name: str) -> list[Part]:
    return [Part(tissue, thread, name), Part("edge", thread, name)]


def _edges(head: Head, *names: str) -> list[Part]:
    return [Part("edge", head.curves[name], name) for name in names]


def _beyond(head: Head, place: Thread, x: float, y: float) -> Thread:
    return shifted(head.still(place), _OUT_OF_SIGHT_MM * np.array([x, y]))


def _thickened(head: Head, curve: Thread, millimetres: tuple[float, ...]) -> Thread:
    """Return the far side of a roof that runs backwards, running forwards."""
    along = np.linspace(0, 1, len(curve))
    depths = np.interp(along, np.linspace(0, 1, len(millimetres)), millimetres)
    few = np.linspace(0, len(curve) - 1, 6).astype(int)
    return shifted(curve[few], -normals(head.at(curve[few])) * depths[few, None])[::-1]


def _lip(head: Head, name: str, up: float) -> Part:
    """Return the red of a lip: the part of it that is nearest to the other."""
    curve = head.curves[name]
    heights = up * head.at(curve)[:, 1]
    first, last = np.flatnonzero(heights > heights.max() - _LIP_MM)[[0, -1]]
    inside = shifted((curve[first] + curve[last]) / 2, [0, -2 * up])
    return Part(
        "lip", np.vstack([curve[first:last], rounded(curve[last], inside, curve[first])]), name
    )


def _teeth(head: Head) -> tuple[Thread, Thread]:
    upper = head.still(head.stock("0,0", "gum", "upper_lip"))
    jaw = head.curves["chin"].mean(axis=0)
    lower = head.still(head.stock("-5,-7", "lower_lip")) + jaw - head.still(jaw)
    upper = shifted(upper, head.offsets("-3,12 -6,9 -3.5,4 -1.5,0.5 1.5,0.5 1.5,7 0,12 -3,12"))
    lower = shifted(lower, head.offsets("-4,-12 -0.5,-11 1,-6 1,0 -2,0 -4,-4 -7,-10 -4,-12"))
    return (
        head.curves.get("upper_incisor", splined(rounded(upper), head.mean)),
        head.curves.get("lower_incisor", splined(rounded(lower), head.mean)),
    )


def _eye(head: Head) -> list[Part]:
    centre = head.still(head.stock("-3,62", "nose_base"))
    turn = np.linspace(0, 2 * np.pi, 24)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    return [
        Part("pupil", shifted(centre, ring * [2.4, 3.2])),
        Part("tooth", shifted(centre, ring * 0.7 + [0.8, 1.2])),
        Part("sketch", rounded(shifted(centre, head.offsets("6,7 0,10.5 -7,7")))),
    ]


def _velum_back(head: Head) -> Thread:
    """Return the velum's nasal side if it was not traced, and else its last place."""
    velum = head.curves["velum"]
    if head.is_looped(velum):
        return velum[-1:]
    tip = shifted(velum[-1], 3 * head.at(velum[-1] - velum[-2]))
    return rounded(velum[-1], tip, _thickened(head, velum, _VELUM_MM))


def _upper_face(head: Head) -> list[Part]:
    """The forehead, nose and upper lip, the palates, the nasal cavity and the throat's back."""
    names = "upper_lip", "hard_palate", "velum", "pharynx_wall"
    lip, palate, velum, wall = (head.curves[name] for name in names)
    brow = head.still(head.stock("-2,150 13,100 16,76 11,63 21,50 35,35 29,26 19,27", "nose_base"))
    face = rounded(brow, lip[0])
    nostril = rounded(head.still(head.stock("24,32 20,33.5 16,31.5", "nose_base")))
    level = head.at(head.landmarks["palate_end"])[1] + 4
    wall = wall[min(int((head.at(wall)[:, 1] < level).argmax()), len(wall) - 2) :]
    top = head.fixed(np.array([head.at(wall[0])[0], level + 10]))
    nasal = head.stock("-38,33 -15,33 9,32 11,40 -8,48 -35,48 -60,43", "nose_base", "vault")
    back = _velum_back(head)
    cavity = rounded(back[-1], head.still(nasal), top, wall[0])
    throat = np.vstack([wall[-1], _beyond(head, wall[-1], -0.05, -1)])
    behind = [_beyond(head, throat[-1], -1, 0), _beyond(head, brow[0], -2, 0)]
    bone = rounded(palate[-1], _thickened(head, palate, (_BONE_MM,)), palate[0])
    return [
        Part("skin", np.vstack([face, lip, palate, velum, back, cavity, wall, throat, *behind])),
        Part("bone", np.vstack([palate, bone]), "hard_palate"),
        Part("soft", np.vstack([velum, back]), "velum"),
        _lip(head, "upper_lip", -1),
        *(Part("sketch", line) for line in (face, nostril, np.vstack([back, cavity]), throat)),
        Part("sketch", np.vstack([lip[-1], palate[0]])),
        Part("edge", wall, "pharynx_wall"),
        *_edges(head, *names[:3]),
    ]


def _lower_face(head: Head, tooth: Thread) -> list[Part]:
    """The neck, chin and lower lip, the floor of the mouth, and the front of the throat."""
    lip, chin, tongue = (head.curves[name] for name in ("lower_lip", "chin", "tongue"))
    edge = tooth[head.at(tooth)[:, 1].argmax()]
    gum = rounded(lip[-1], shifted(edge, head.offsets("-1,-9 -8,-7 -11,-14")), tongue[0])
    larynx = head.curves.get("epiglottis", tongue)[-1]
    wall_x, (x, y) = head.at(head.curves["pharynx_wall"][-1])[0], head.at(larynx)
    width = np.clip(x - wall_x - 2, 12, 20)
    windpipe = head.fixed(np.array([[wall_x + width, y - 9], [wall_x + width - 2, y - 25]]))
    throat = rounded(larynx, windpipe, _beyond(head, windpipe[-1], -0.05, -1))
    if "neck" in head.curves:
        neck = head.curves["neck"][-1:]
    else:
        x, y = head.at(chin[-1])
        front = min(x - 10, wall_x + 42)
        bend = head.fixed(np.array([[front, y - 4], [front - 5, y - 20]]))
        neck = rounded(chin[-1], shifted(chin[-1], 4 * head.at(chin[-1] - chin[-2])), bend)
    neck = np.vstack([neck, _beyond(head, neck[-1], -0.15, -1)])
    traced = [name for name in ("neck",) if name in head.curves]
    profile = np.vstack([chin, *(head.curves[name] for name in traced), neck])
    parts = [
        Part("skin", np.vstack([profile[::-1], lip, gum, tongue[::4], tongue[-1], throat])),
        _lip(head, "lower_lip", 1),
        *(Part("sketch", line) for line in (neck, gum, throat, np.vstack([lip[0], chin[0]]))),
        *_edges(head, "lower_lip", "chin", *traced),
    ]
    if "jaw" in head.curves:
        parts += _organ("bone", head.curves["jaw"], "jaw")
    if "epiglottis" in head.curves:
        parts += _organ("soft", head.curves["epiglottis"], "epiglottis")
    return parts


def _tongue(head: Head) -> list[Part]:
    tongue = head.curves["tongue"]
    sag = [shifted(tongue[0] * share + tongue[-1] * (1 - share), [0, -9]) for share in (0.25, 0.85)]
    body = np.vstack([tongue, rounded(tongue[-1], *sag, tongue[0])])
    return [Part("tongue", body, "tongue"), *_edges(head, "tongue")]
