"""One structure on one picture."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.tracing.confidence import error_of

State = Literal["draft", "traced", "not visible", "rejected"]
"""Only what is traced is aligned, modelled and exported. A draft is still being clicked."""
Origin = Literal["hand", "tracked", "imported"]

POINT = np.dtype(
    [("xy", "<f8", 2), ("confidence", "<f4"), ("pinned", np.bool_), ("inferred", np.bool_)]
)


def check_on_picture(points: Floats, shape: tuple[int, int], what: str) -> None:
    """Refuse points that cannot have been traced on a picture of this size."""
    offsets = np.abs((points + 0.5) / shape[::-1] - 0.5).max(axis=1)
    if len(points) and (offsets.min() > 0.75 or offsets.max() > 1.5):
        raise VocalTractError(f"{what} lies off the picture of {shape[1]} × {shape[0]} pixels")


@dataclass(frozen=True, eq=False)
class Tracing:
    """The points of a spline, in the pixels of a view. Each change returns a new tracing."""

    records: NDArray[np.void]
    state: State = "traced"
    origin: Origin = "hand"

    @classmethod
    def through(
        cls,
        points: ArrayLike,
        *,
        pinned: ArrayLike = False,
        confidence: ArrayLike = 1.0,
        inferred: ArrayLike = False,
        state: State = "traced",
        origin: Origin = "hand",
    ) -> Tracing:
        if np.size(points) % 2 or not np.isfinite(np.asarray(points)).all():
            raise VocalTractError("a tracing needs both coordinates of every point")
        xy = np.reshape(points, (-1, 2))
        records = np.zeros(len(xy), POINT)
        records["xy"], records["pinned"], records["confidence"] = xy, pinned, confidence
        records["inferred"] = inferred
        return cls(records, state, origin)

    @property
    def points(self) -> Floats:
        return self.records["xy"].copy()

    @property
    def pinned(self) -> Mask:
        return self.records["pinned"].copy()

    @property
    def confidence(self) -> Floats:
        return self.records["confidence"].astype(float)

    @property
    def inferred(self) -> Mask:
        return self.records["inferred"].copy()

    @property
    def is_by_hand(self) -> bool:
        """Whether a person traced it, here or elsewhere, so that tracking learns from it."""
        return self.state == "traced" and self.origin != "tracked"

    @property
    def error_mm(self) -> Floats:
        """Each point's expected error if it is tracked. What a person traced counts as exact."""
        return error_of(self.confidence) if self.origin == "tracked" else np.zeros(len(self))

    def __len__(self) -> int:
        return len(self.records)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tracing) and self._key() == other._key()

    def _key(self) -> tuple[bytes, State, Origin]:
        return self.records.tobytes(), self.state, self.origin

    def with_points(self, points: Floats) -> Tracing:
        """Put every point somewhere else, keeping what is known about it."""
        records = self.records.copy()
        records["xy"] = points
        return replace(self, records=records)

    def with_point_moved(self, index: int, place: Floats) -> Tracing:
        """Move a point by hand, which pins it unless the curve is still a draft."""
        records = self.records.copy()
        records[index] = place, 1.0, self.state != "draft", False
        return replace(self, records=records, origin="hand")

    def with_point_added(self, index: int, place: Floats) -> Tracing:
        records = np.insert(self.records, index, Tracing.through(place).records)
        return replace(self, records=records, origin="hand")

    def without_point(self, index: int) -> Tracing:
        return replace(self, records=np.delete(self.records, index), origin="hand")

    def with_pins(self, pinned: ArrayLike) -> Tracing:
        records = self.records.copy()
        records["pinned"] = pinned
        return replace(self, records=records)

    def reversed(self) -> Tracing:
        return replace(self, records=self.records[::-1])
