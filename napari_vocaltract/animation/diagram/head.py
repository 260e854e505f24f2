"""A model's curves and landmarks, with a stock head supplying what was not traced."""

import numpy as np

from napari_vocaltract.anatomy import structure_for
from napari_vocaltract.animation.diagram.threads import Thread, places, rounded, shifted, splined
from napari_vocaltract.animation.model_parts import rows_of
from napari_vocaltract.geometry.rigid import best_scaled_rotation
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.pca import ShapeModel

# The stock head is in millimetres from the upper incisor's edge, x forward and y up.
_LANDMARKS = {
    "nose_base": (16, 25),
    "upper_lip": (10, 0),
    "lower_lip": (6, -7),
    "crease": (2, -27),
    "gum": (-7, 8),
    "vault": (-40, 25),
    "palate_end": (-52, 23),
    "uvula": (-74, 7),
    "floor": (-22, -18),
    "root": (-63, -42),
}
_CURVES = {
    "upper_lip": "16,25 15,17 19,8 16,1 8,-1 3,4 2,12",
    "lower_lip": "2,-27 7,-23 14,-16 12,-8 4,-6 -1,-11 -3,-18",
    "hard_palate": "-7,8 -15,11 -23,20 -38,24 -52,23",
    "velum": "-52,23 -62,22 -69,14 -74,7",
    "pharynx_wall": "-79,25 -81,-10 -84,-55",
    "chin": "2,-27 2,-35 3,-46 -7,-55 -30,-54",
}
_SKULL = ("nose_base", "crease", "gum", "palate_end", "uvula", "root")
_UNDER_TONGUE_MM = 12.0
_LOOPED = 0.6
"""A velum with its ends closer than this share of its length was traced on both sides."""


class Head:
    """Threads for a model that has a tongue. Each runs as its structure's guide says."""

    def __init__(self, model: ShapeModel) -> None:
        self.mean = model.mean
        own = np.eye(len(self.mean), len(self.mean) + 2)
        self.curves = {
            name: splined(self._forwards(name, own[rows]), self.mean)
            for name, rows in rows_of(model).items()
            if len(rows) > 1
        }
        self.traced = frozenset(self.curves)
        self.landmarks = self._find_landmarks()
        self._turn = self._fit_stock()
        for name in [name for name in _CURVES if name not in self.traced]:
            stock = self._stock_chin() if name == "chin" else self._stock_curve(name)
            self.curves[name] = splined(rounded(stock), self.mean)
        self.landmarks = self._find_landmarks()

    def at(self, thread: Thread) -> Floats:
        """Return where a thread lies on the mean shape."""
        return places(thread, self.mean)

    def fixed(self, millimetres: Floats) -> Thread:
        return shifted(np.zeros(len(self.mean) + 2), millimetres)

    def still(self, thread: Thread) -> Thread:
        return self.fixed(self.at(thread))

    def offsets(self, text: str) -> Floats:
        """Return stock steps, written `x,y x,y`, at this head's size and tilt."""
        steps = np.array([pair.split(",") for pair in text.split()], float)
        return steps @ self._turn

    def stock(self, text: str, *near: str) -> Thread:
        """Return stock places, each carried by the nearest of these landmarks."""
        marks = np.array([_LANDMARKS[name] for name in near]) @ self._turn
        wanted = self.offsets(text)
        weights = 1 / (np.square(wanted[:, None] - marks).sum(axis=2) + 1) ** 1.5
        weights /= weights.sum(axis=1, keepdims=True)
        carried = weights @ np.array([self.landmarks[name] for name in near])
        return shifted(carried, wanted - weights @ marks)

    def is_looped(self, velum: Thread) -> bool:
        reach = np.hypot(*(self.at(velum) - self.at(velum[0])).T)
        return bool(reach[-1] < _LOOPED * reach.max())

    def _stock_curve(self, name: str) -> Thread:
        return self.still(self.stock(_CURVES[name], *self.landmarks.keys() - {"floor"}))

    def _stock_chin(self) -> Thread:
        """Return a chin that hangs from the lower lip, deep enough to hold the tongue."""
        steps = self.offsets(_CURVES["chin"])
        chin = shifted(self.curves["lower_lip"][0], steps - steps[0])
        lack = self.at(chin[-1])[1] + _UNDER_TONGUE_MM - self.at(self.curves["tongue"])[:, 1].min()
        return shifted(chin, np.linspace([0, 0], [0, -max(lack, 0)], len(chin)))

    def _forwards(self, name: str, thread: Thread) -> Thread:
        structure = structure_for(name, len(thread))
        return thread[::-1] if structure.against_guide(self.at(thread)[None])[0] else thread

    def _find_landmarks(self) -> dict[str, Thread]:
        ends = {
            "nose_base": ("upper_lip", 0),
            "crease": ("lower_lip", 0),
            "gum": ("hard_palate", 0),
            "palate_end": ("velum", 0) if "velum" in self.curves else ("hard_palate", -1),
            "floor": ("tongue", 0),
            "root": ("tongue", -1),
        }
        extremes = {
            "upper_lip": ("upper_lip", (0.3, -1)),
            "lower_lip": ("lower_lip", (0.1, 1)),
            "vault": ("hard_palate", (0, 1)),
            "uvula": ("velum", (-0.6, -1)),
        }
        for mark, (name, direction) in extremes.items():
            if name in self.curves:
                ends[mark] = name, int((self.at(self.curves[name]) @ direction).argmax())
        return {m: self.curves[name][at] for m, (name, at) in ends.items() if name in self.curves}

    def _fit_stock(self) -> Floats:
        """Return the turn and scale that best take the stock head to this one."""
        names = [name for name in (*_SKULL, "floor") if name in self.landmarks][: len(_SKULL)]
        found = self.at(np.array([self.landmarks[name] for name in names]))
        return best_scaled_rotation(np.array([_LANDMARKS[name] for name in names]), found)
