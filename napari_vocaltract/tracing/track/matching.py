"""Make the keys complete and alike, so that one index is one place on the speaker in all."""

from collections.abc import Sequence

import numpy as np

from napari_vocaltract.geometry.curves import at_fractions, fractions_along
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.tracing.track.flow import SOURCES, Carrier, Fused, Sources, Views
from napari_vocaltract.tracing.track.keys import along

_SLIDE_HANDLES = 2.0


def completed(carrier: Carrier, views: Views, shapes: Floats) -> Sources:
    """Fill in what a key lacks, which is NaN in `shapes`, from the keys that have it."""
    traced = np.isfinite(shapes[..., 0])
    keys = Sources(views, np.nan_to_num(shapes))
    filled = shapes.copy()
    for having in np.unique(traced[:, ~traced.all(axis=0)], axis=1).T:
        points = _carried(carrier, keys, views[~having], np.flatnonzero(having).tolist()).points
        wanted = (having == traced.T).all(axis=1)
        filled[np.ix_(~having, wanted)] = points[:, wanted]
    return Sources(views, filled)


def matched(carrier: Carrier, keys: Sources) -> Sources:
    """Slide each key's handles along its curve to where the other keys' handles land.

    People end a curve in different places, so equal shares of its length are different flesh,
    and their average would cut corners. The ends stay.
    """
    agreed = _carried(carrier, keys, keys.views, range(len(keys.views))).versions.mean(axis=1)
    shapes = keys.shapes.copy()
    for part in (part for part in carrier.parts if part.is_curve):
        even = np.linspace(0, 1, part.count)
        for curve, landed in zip(shapes[:, part.span], agreed[:, part.span], strict=True):
            slide = along(part.count, _SLIDE_HANDLES) @ (
                np.sort(fractions_along(curve, landed)) - even
            )
            slide -= slide[0] * (1 - even) ** 4 + slide[-1] * even**4
            curve[:] = at_fractions(curve, np.sort(even + slide))
    return Sources(keys.views, shapes)


def _carried(carrier: Carrier, keys: Sources, views: Views, among: Sequence[int]) -> Fused:
    return carrier.carry(keys, views, keys.most_like(views, among, SOURCES))
