"""Learn a speaker from traced frames, and trace other pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from napari_vocaltract.anatomy import Modality, Structure
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.types import Floats, Mask, Picture
from napari_vocaltract.tracing.patch import Grid, grey_levels, resampled
from napari_vocaltract.tracing.track.keys import Key, Part, lay_out


@dataclass(frozen=True)
class Tracked:
    """What was found in n pictures, by structure."""

    points: Mapping[str, Floats]
    """(n, count, 2) x, y in pixels."""
    error_mm: Mapping[str, Floats]
    """(n, count): the expected distance from where a person would trace."""
    inferred: Mapping[str, Mask]
    """(n, count): true where a point is bridged through shadow or contact, and not seen."""


def _view(picture: Picture, mm_per_pixel: float, grid: Grid) -> Picture:
    return (255 * resampled(grey_levels(picture), mm_per_pixel, grid).clip(0, 1)).astype(np.uint8)


@dataclass(frozen=True)
class Tracker:
    mm_per_pixel: float
    parts: tuple[Part, ...]
    shapes: Floats
    grid: Grid
    views: tuple[Picture, ...]

    @classmethod
    def learn(
        cls,
        keys: Sequence[Key],
        *,
        mm_per_pixel: float,
        modality: Modality,
        structures: Mapping[str, Structure] | None = None,
        others: Sequence[Picture] = (),
    ) -> "Tracker":
        parts, shapes = lay_out(keys, checked_scale(mm_per_pixel), structures or {})
        grid = Grid.around(shapes[np.isfinite(shapes[..., 0])], 25, 1.5)
        views = tuple(_view(key.picture, mm_per_pixel, grid) for key in keys)
        return cls(mm_per_pixel, parts, shapes, grid, views)

    def context(self, fps: float) -> int:
        return 0

    def track(
        self, pictures: Sequence[Picture], times: Floats | None = None, first_frame: int = 0
    ) -> Tracked:
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        flow.setFinestScale(0)
        carried = np.empty((len(pictures), *self.shapes.shape))
        for index, picture in enumerate(pictures):
            view = _view(picture, self.mm_per_pixel, self.grid)
            for key, shape in enumerate(self.shapes):
                field = flow.calc(self.views[key], view, None).transpose(2, 0, 1)  # type: ignore[call-overload]
                moves = self.grid.vectors(field, np.nan_to_num(shape))
                carried[index, key] = shape + self.grid.step * moves
        points = np.nanmedian(carried, axis=1)
        error = 0.5 + np.nanmean(np.linalg.norm(carried - points[:, None], axis=-1), axis=1) / 3
        return Tracked(
            {part.name: points[:, part.span] / self.mm_per_pixel for part in self.parts},
            {part.name: error[:, part.span] for part in self.parts},
            {part.name: error[:, part.span] > 2 for part in self.parts},
        )
