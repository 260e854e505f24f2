"""Contour tables with a shape for every sample of a recording, written in bounded memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from napari_vocaltract.animation.model_parts import carriers
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.curves import nearest_on_polyline
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import is_film_or_picture_name
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.models.tongue.tongues import Tongues
from napari_vocaltract.progress import Progress, unreported

_ROWS_A_PART = 400_000

Columns = Mapping[str, np.ndarray]
"""Each broadcasts to (samples, points)."""


def write_animation(path: PathLike, animation: Animation, progress: Progress = unreported) -> None:
    """Write every structure of every sample as a contour table, with its band."""
    model = animation.model
    inferred = inferred_points(animation)

    def columns(samples: slice) -> Columns:
        return {
            **_coordinates(animation.points(samples)),
            **_certainty(animation.bands[animation.kinds[samples]], inferred),
        }

    _write(path, animation.times, model.names, model.counts, columns, progress)


def inferred_points(animation: Animation) -> Mask:
    """Mark the structures that nothing observes, and the tongue beyond its end coils."""
    model, mean = animation.model, animation.model.shape()
    marks = {name: np.full(len(mean[name]), name in animation.inferred) for name in model.names}
    coils = [mean[c] for c in animation.observed if carriers(model).get(c) == "tongue"]
    if coils:
        seats = nearest_on_polyline(mean["tongue"], np.vstack(coils))[1].round()
        points = np.arange(len(mean["tongue"]))
        marks["tongue"] = (points < seats.min()) | (points > seats.max())
    return np.concatenate(list(marks.values()))


def write_tongues(
    path: PathLike, times: Floats, tongues: Tongues, progress: Progress = unreported
) -> None:
    """Write predicted tongues as a contour table, with their band and flags."""

    def columns(samples: slice) -> Columns:
        return {
            **_coordinates(tongues.points[samples]),
            **_certainty(tongues.band_mm[samples], tongues.beyond_coils),
            "held": tongues.held[samples].astype(np.int8),
            "unusual": tongues.unusual[samples, None].astype(np.int8),
        }

    _write(path, times, ["tongue"], [tongues.points.shape[1]], columns, progress)


def _coordinates(points: Floats) -> Columns:
    rounded = np.moveaxis(points.astype(float).round(4), -1, 0)
    return dict(zip(("x_mm", "y_mm", "z_mm"), rounded, strict=False))


def _certainty(band_mm: Floats, inferred: np.ndarray) -> Columns:
    band = band_mm.astype(float)
    return {
        "confidence": (1 / (1 + band)).round(3),
        "band_mm": band.round(3),
        "inferred": inferred.astype(np.int8),
    }


def _write(
    path: PathLike,
    times: Floats,
    names: Sequence[str],
    counts: Sequence[int],
    columns: Callable[[slice], Columns],
    progress: Progress,
) -> None:
    if is_film_or_picture_name(path):
        raise FileError(path, "is named like a film or a picture, but this writes a table")
    structures = pl.Series(np.repeat(names, counts))
    points = np.concatenate([np.arange(count) for count in counts])
    step = max(_ROWS_A_PART // len(points), 1)

    def parts() -> Iterator[pl.DataFrame]:
        for start in range(0, len(times), step):
            progress(start, len(times))
            frames = np.arange(start, min(start + step, len(times)))[:, None]
            grid = {
                "frame": frames,
                "structure": np.arange(len(points)),
                "point": points,
                **columns(slice(start, start + step)),
                "time": times[frames],
            }
            size = len(frames), len(points)
            part = pl.DataFrame({key: np.broadcast_to(v, size).ravel() for key, v in grid.items()})
            yield part.with_columns(structure=structures.gather(part["structure"]))

    write_table(path, parts())
