"""Make the keys complete and alike, so that one index is one place on the speaker in all."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from napari_vocaltract.geometry.curves import at_fractions, fractions_along
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.flow import Carrier
from napari_vocaltract.tracing.track.keys import Part, along

_SLIDE_HANDLES = 2.0


def completed(shapes: Floats, parts: Sequence[Part], carrier: Carrier) -> Floats:
    """Fill in what a key lacks from the keys that have it."""
    shapes = shapes.copy()
    traced = np.isfinite(shapes[..., 0])
    for having in np.unique(traced[:, ~traced.all(axis=0)], axis=1).T:
        lacking = np.flatnonzero(~having)
        views, sources = list(carrier.views[lacking]), np.flatnonzero(having).tolist()
        points, _ = carrier.fuse(carrier.carry(np.nan_to_num(shapes), views, sources), parts)
        wanted = np.flatnonzero((having == traced.T).all(axis=1))
        shapes[np.ix_(lacking, wanted)] = points[:, wanted]
    return shapes


def matched(shapes: Floats, parts: Sequence[Part], carrier: Carrier, match: float) -> Floats:
    """Slide each key's handles along its curve to where the other keys' handles land.

    People end a curve in different places, so equal shares of its length are different flesh,
    and their average would cut corners. The ends stay.
    """
    agreed = carrier.carry(shapes, list(carrier.views)).points.mean(axis=1)
    shapes = shapes.copy()
    for part in (part for part in parts if part.is_curve):
        even = np.linspace(0, 1, part.count)
        for curve, landed in zip(shapes[:, part.span], agreed[:, part.span], strict=True):
            slide = isotonic_regression(fractions_along(curve, landed)).x - even
            slide = along(part.count, _SLIDE_HANDLES) @ slide * match
            slide -= slide[0] * (1 - even) ** 4 + slide[-1] * even**4
            curve[:] = at_fractions(curve, np.sort(even + slide))
    return shapes
