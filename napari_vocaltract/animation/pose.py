"""What is drawn at one moment, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from napari_vocaltract.choices import Facing, Style, require_choice
from napari_vocaltract.geometry.curves import nearest_on_polyline
from napari_vocaltract.geometry.types import Floats, Mask, Shape

ON_TARGET_MM = 2.0


@dataclass(frozen=True)
class Pose:
    """One moment of an animation, in the model's millimetres."""

    shape: Shape
    bands: Mapping[str, Floats] = field(default_factory=dict)
    """The half-width of the 90% band at each point of each structure."""
    contact: Mapping[str, Mask] = field(default_factory=dict)
    """The points of the tongue and the lower lip that touch something."""
    inferred: frozenset[str] = frozenset()
    """The structures that nothing observes."""
    coils: Shape = field(default_factory=dict)
    trails: Shape = field(default_factory=dict)
    """Where each coil has just been, oldest first."""
    phone: str = ""
    time: float | None = None
    lost: bool = False

    def reaches(self, target: Shape) -> bool:
        """Say whether the tongue lies along a target's tongue, which may be only a part of one."""
        if self.lost or "tongue" not in target or "tongue" not in self.shape:
            return False
        gaps = nearest_on_polyline(self.shape["tongue"], target["tongue"])[0] - target["tongue"]
        return bool(np.sqrt(np.square(gaps).sum(axis=1).mean()) < ON_TARGET_MM)


@dataclass(frozen=True)
class Look:
    """How poses are drawn."""

    style: Style | None = None
    """None gives outlines over a scan or for a model of few structures, and else the diagram."""
    coils: bool = True
    uncertainty: bool = False
    target: Shape | None = None
    """A held shape to aim at, in the model's millimetres."""
    facing: Facing | None = None
    """None faces as the scan does, or else left."""

    def __post_init__(self) -> None:
        require_choice(self.style or "diagram", Style, "style")
        require_choice(self.facing or "left", Facing, "facing")
