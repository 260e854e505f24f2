"""A piece of a picture on a grid in millimetres, so that nothing later depends on pixel size."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_vocaltract.geometry.types import Floats, Mask, Picture

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


@dataclass(frozen=True)
class Grid:
    """Square cells over a rectangle. Places are (..., 2) x, y in millimetres."""

    origin: Floats
    """The centre of the first cell."""
    step: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, places: Floats, margin: float, step: float) -> Grid:
        # Cells lie on one lattice, so a curve sees the same values wherever its grid starts.
        first = np.floor((places.min(axis=0) - margin) / step)
        columns, rows = np.ceil((places.max(axis=0) + margin) / step) - first + 1
        return cls(first * step, step, (int(rows), int(columns)))

    def places(self) -> Floats:
        """Return the centre of every cell, as (rows, columns, 2)."""
        return self.origin + self.step * np.indices(self.shape[::-1]).T

    def covered_by(self, picture_shape: tuple[int, ...], mm_per_pixel: float) -> Mask:
        """Say which cells lie in a picture."""
        rows, columns = (
            np.abs((first + self.step * np.arange(cells)) / mm_per_pixel - (pixels - 1) / 2)
            <= pixels / 2
            for first, cells, pixels in zip(
                self.origin[::-1], self.shape, picture_shape, strict=True
            )
        )
        return rows[:, None] & columns

    def sample(self, values: Floats, places: Floats) -> Floats:
        """Interpolate `values` (rows, columns, ...) at `places`, (n, 2) or (n, m, 2)."""
        cells = ((places - self.origin) / self.step).astype(np.float32)
        found = cv2.remap(
            values,
            cells.reshape(-1, *cells.shape[-2:]),
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(found.reshape(places.shape[:-1] + values.shape[2:]), np.float32)

    def sample_rays(self, values: Floats, rays: Floats, distances: Floats) -> Floats:
        """Interpolate at `distances` along `rays` (..., 2, 2), each a start and a direction."""
        cells = ((rays - [self.origin, (0, 0)]) / self.step).astype(np.float32).reshape(-1, 2, 2)
        steps = np.stack([np.ones_like(distances), distances])
        x, y = cells[..., 0] @ steps, cells[..., 1] @ steps
        found = cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(found.reshape(*rays.shape[:-2], -1), np.float32)

    def vectors(self, field: Floats, places: Floats) -> Floats:
        """Interpolate a `field` (2, rows, columns), giving a vector for each place."""
        return np.stack([self.sample(part, places) for part in field], axis=-1)

    def blur(self, values: Floats, sigma: float) -> Floats:
        cells = sigma / self.step
        return np.asarray(cv2.GaussianBlur(values, (0, 0), cells, borderType=cv2.BORDER_REPLICATE))

    def scatter(self, places: Floats, amounts: Floats) -> Floats:
        """Share each amount among the four cells round its place, per square millimetre."""
        cells = ((places - self.origin) / self.step)[:, None, ::-1]
        corners = np.floor(cells).astype(int) + _CORNERS
        shares = (1 - np.abs(cells - corners)).prod(axis=2) * amounts[:, None] / self.step**2
        index = np.ravel_multi_index(tuple(corners.reshape(-1, 2).T), self.shape, mode="clip")
        sums = np.bincount(index, shares.ravel(), self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(np.float32)


def grey_levels(picture: Picture) -> Floats:
    """Return the picture from 0 at its darkest to 1 at its brightest. Blank pixels are 0."""
    if picture.dtype == np.uint8:  # Films, where this is a large share of the tracker's time.
        return np.asarray(cv2.normalize(picture, np.empty(0), 0, 1, cv2.NORM_MINMAX, cv2.CV_32F))
    finite = np.isfinite(picture)
    known = picture if finite.all() else picture[finite]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    if low == high:
        return np.zeros(picture.shape, np.float32)
    levels = ((picture - low) / (high - low)).astype(np.float32)
    levels[~finite] = 0
    return levels


def resampled(levels: Floats, mm_per_pixel: float, grid: Grid, cubic: bool = True) -> Floats:
    """Return the picture on `grid`. Past its border it carries on unchanged, making no edge."""
    stride = grid.step / mm_per_pixel
    if stride > 1.5:  # Average the pixels that a cell covers, or speckle would alias.
        width = 2 * round(stride / 2) + 1
        levels = np.asarray(cv2.blur(levels, (width, width)))
    patch = cv2.warpAffine(
        levels,
        np.column_stack([stride * np.eye(2), grid.origin / mm_per_pixel]),
        grid.shape[::-1],
        flags=(cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(patch)
