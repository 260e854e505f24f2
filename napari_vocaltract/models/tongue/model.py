"""A fitted tongue model."""

from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.prior import Prior, require_array


@dataclass(frozen=True)
class Validation:
    """Error on held-out contours: the RMSE of each coordinate, averaged over coordinates."""

    exact: Floats
    """(points,) mm, from exact landmarks."""
    coils: Floats
    """(points,) mm, from landmarks with the noise and sliding of real coils."""
    held_out: str = "blocks"
    """What was left out at a time: "recordings" or "blocks"."""

    def __post_init__(self) -> None:
        require_array("error from exact landmarks", self.exact, (self.exact.size,))
        require_array("error from coils", self.coils, self.exact.shape)

    @property
    def exact_mm(self) -> float:
        return float(self.exact.mean())

    @property
    def coils_mm(self) -> float:
        return float(self.coils.mean())


@dataclass(frozen=True)
class TongueModel:
    """Gives a whole contour, in millimetres from tip to root, from a few of its points."""

    prior: Prior
    landmarks: tuple[int, ...]
    """Those points' indices, rising."""
    mapping: Mapping
    band: Floats
    """(points,) mm: the 90% band across the contour, for typical exact landmarks."""
    shapes: int
    """How many contours it was trained on."""
    method: str
    validation: Validation | None = None
    description: str = ""

    def __post_init__(self) -> None:
        points, axes = self.prior.mean.shape
        if not self.landmarks or (np.diff([-1, *self.landmarks, points]) <= 0).any():
            raise ValueError(f"the landmarks must rise from 0 to at most {points - 1}")
        require_array("mapping's shift", self.mapping.shift, (len(self.landmarks), axes))
        require_array("mapping's offset", self.mapping.offset, (points, axes))
        require_array("band", self.band, (points,))
        if self.validation:
            require_array("validation error", self.validation.exact, (points,))

    @property
    def landmarks_mm(self) -> Floats:
        """Each landmark's distance from the tip along the mean tongue."""
        return self.prior.from_tip_mm[list(self.landmarks)]

    def contours(self, landmarks: Floats) -> Floats:
        """Map exact, complete landmarks (n, K, axes) to (n, points, axes), with no checks."""
        return self.mapping(landmarks)


def at_landmarks(model: TongueModel) -> Mapping:
    """Return the model's mapping to only those points of the contour that coils observe."""
    mapping, columns = model.mapping, model.prior.columns(model.landmarks)
    return replace(
        mapping,
        offset=mapping.offset[list(model.landmarks)],
        linear=mapping.linear[:, columns],
        weights=mapping.weights[:, columns],
    )
