"""Figures for a paper: mean contours, a contact sheet, and position against time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_vocaltract.choices import Facing
from napari_vocaltract.geometry.curves import band_edges, densify
from napari_vocaltract.geometry.types import Floats, Mask, Picture, Shape
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.io.labels import Token
from napari_vocaltract.io.scans import as_grey_levels
from napari_vocaltract.measures.averaging import MeanContour

_PAGE_INCHES = 7.0
_DASHES = ("-", "--", "-.", ":")
_MOST_WRITTEN_LABELS = 80
_LONGEST_TEXT = 18
_TITLE_INCHES = 0.16
_STEPS = 4
_SMALL = 8


class Means(NamedTuple):
    """The mean contours of one session."""

    title: str
    by_label: Mapping[str, MeanContour]
    palate: Floats | None
    lower_bound: bool
    facing: Facing


class Tile(NamedTuple):
    """One picture with its tracings, in pixels."""

    title: str
    picture: Picture
    shape: Shape
    inferred: Mapping[str, Mask]
    by_hand: bool


def means_figure(sessions: Sequence[Means], note: str = "") -> Figure:
    """Overlay a few labels in one panel for each session, or give each of many its own."""
    labels = sorted({label for session in sessions for label in session.by_label})
    overlaid = len(labels) <= len(palette.SERIES)
    panels = [
        (session, shown)
        for session in sessions
        for shown in ([labels] if overlaid else [[label] for label in sorted(session.by_label)])
    ]
    columns = min(len(panels), 1 if overlaid else 5)
    rows = -(-len(panels) // columns)
    size = (5.5, 3.3 * rows + 0.3) if overlaid else (_PAGE_INCHES, 1.35 * rows + 0.6)
    figure = Figure(size, layout="compressed")
    for number, (session, shown) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, number + 1)
        _draw_means(axes, session, shown)
        titles = [_short(session.title)] * (len(sessions) > 1)
        if overlaid:
            _add_legend(axes)
        else:
            titles.append(_with_count(shown[0], session.by_label[shown[0]]))
            axes.tick_params(labelleft=len(sessions) > 1 or number % columns == 0)
        axes.set_title("\n".join(titles), size=_SMALL + 1, parse_math=False)
        if number % columns == 0:
            axes.set_ylabel("Up (mm)", size=_SMALL + 1)
        if number + columns < len(panels):
            axes.tick_params(labelbottom=len(sessions) > 1)
        else:
            axes.set_xlabel("Forward (mm)", size=_SMALL + 1)
    caption = f"Bands: ±1 SD between tokens. In brackets: tokens. {note}".strip()
    figure.supxlabel(caption, size=_SMALL)
    return figure


def sheet_figure(tiles: Sequence[Tile], note: str = "") -> Figure:
    """Show each picture with its tracings, cropped alike to what is traced on its kind."""
    boxes = {}
    for size in {tile.picture.shape for tile in tiles}:
        points = np.vstack(
            [xy for t in tiles if t.picture.shape == size for xy in t.shape.values()]
        )
        margin = 0.15 * np.ptp(points, axis=0).max() + 5
        corners = [points.min(axis=0) - margin, points.max(axis=0) + margin]
        boxes[size] = np.clip(corners, 0, np.array(size[::-1]) - 1)
    tall = max((np.ptp(box[:, 1]) + 1) / (np.ptp(box[:, 0]) + 1) for box in boxes.values())
    columns = int(np.clip(np.ceil(np.sqrt(len(tiles))), 3, 8))
    rows, width = -(-len(tiles) // columns), _PAGE_INCHES / columns
    cell = width * min(tall, 2) + _TITLE_INCHES
    height = rows * cell + 0.3
    figure = Figure((_PAGE_INCHES, height))  # A layout engine is slow with this many panels.
    for number, tile in enumerate(tiles):
        row, column = divmod(number, columns)
        corner = ((column + 0.01) / columns, 1 - (row + 1) * cell / height)
        axes = figure.add_axes((*corner, 0.98 / columns, (cell - _TITLE_INCHES) / height))
        grey = as_grey_levels(tile.picture)
        axes.imshow(grey, cmap="gray", vmin=0, vmax=255)
        for name, points in tile.shape.items():
            _draw_tracing(axes, name, points, tile.inferred[name])
        (left, top), (right, bottom) = boxes[tile.picture.shape]
        axes.set(xlim=(left - 0.5, right + 0.5), ylim=(bottom + 0.5, top - 0.5))
        axes.set_axis_off()
        weight = "bold" if tile.by_hand else "normal"
        axes.set_title(_short(tile.title), size=5, weight=weight, y=1, pad=2, parse_math=False)
    caption = f"Bold: traced by hand. Dotted: inferred. {note}".strip()
    figure.text(0.5, 0.08 / figure.get_figheight(), caption, ha="center", size=_SMALL)
    return figure


def fan_time_figure(
    title: str, edges: Floats, angles: Floats, radii: Floats, tokens: Sequence[Token]
) -> Figure:
    """Map (times, angles) radii, less each angle's mean. `edges` bound the times."""
    figure = Figure((_PAGE_INCHES, 3.2), layout="constrained")
    axes = figure.subplots()
    known = np.ma.masked_invalid(radii)
    offsets = known - known.mean(axis=0)
    limit = max(np.percentile(np.abs(offsets.compressed()), 99.5), 1) if offsets.count() else 1
    step = angles[1] - angles[0]
    mesh = axes.pcolorfast(
        edges,
        np.append(angles, angles[-1] + step) - step / 2,
        offsets.T,
        cmap=colormaps["RdBu_r"].with_extremes(bad="0.75"),
        vmin=-limit,
        vmax=limit,
    )
    bar = figure.colorbar(mesh, pad=0.02)
    bar.set_label("Radius less its mean (mm); grey: not known", size=_SMALL)
    bar.ax.tick_params(labelsize=_SMALL)
    axes.set_ylabel("Fan angle (°), back to front", size=_SMALL + 1)
    axes.yaxis.set_inverted(True)
    _finish_times([axes], title, (edges[0], edges[-1]), tokens)
    return figure


def coil_time_figure(
    title: str, times: Floats, coils: Mapping[str, Floats], tokens: Sequence[Token]
) -> Figure:
    """Plot each coil's height and advancement about their means, all to one scale."""
    figure = Figure((_PAGE_INCHES, 1.2 + 0.7 * len(coils)), layout="constrained")
    panels = figure.subplots(len(coils), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (name, positions) in zip(panels, coils.items(), strict=True):
        known = np.ma.masked_invalid(positions)
        x, y = (known - known.mean(axis=0)).T
        axes.plot(times, y, color=palette.BLUE, linewidth=1.1, label="up")
        axes.plot(times, x, "--", color=palette.VERMILION, linewidth=0.9, label="forward")
        axes.set_ylabel(_short(name), size=_SMALL + 1, parse_math=False)
    figure.supylabel("Position less its mean (mm)", size=_SMALL + 1)
    figure.legend(
        handles=panels[0].get_lines(),
        loc="outside lower right",
        ncols=2,
        frameon=False,
        fontsize=_SMALL,
    )
    _finish_times(list(panels), title, (times[0], times[-1]), tokens)
    return figure


def _draw_means(axes: Axes, session: Means, shown: Sequence[str]) -> None:
    """Draw the shown labels in colour, over the others in grey."""
    for label, mean in sorted(session.by_label.items()):
        if label in shown:
            _draw_mean(axes, mean, label, shown.index(label))
        else:
            axes.plot(*mean.points.T, color="0.88", linewidth=0.5, zorder=0)
    if session.palate is not None:
        name, style = ("palate (lower bound)", "--") if session.lower_bound else ("palate", "-")
        axes.plot(*session.palate.T, style, color="0.15", linewidth=1, label=name)
    axes.set_aspect("equal")
    axes.xaxis.set_inverted(session.facing == "left")
    _tidy(axes)


def _add_legend(axes: Axes) -> None:
    """The texts are set afterwards, since a legend would skip a label that starts with _."""
    lines = axes.get_lines()
    legend = axes.legend(
        lines,
        [" "] * len(lines),
        frameon=False,
        fontsize=_SMALL,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False)


def _draw_tracing(axes: Axes, name: str, points: Floats, inferred: Mask) -> None:
    colour = palette.colour_of(name, is_point=len(points) == 1)
    if len(points) == 1:
        axes.plot(*points.T, ".", color=colour, markersize=1.5)
        return
    line = densify(points, _STEPS)
    if inferred.any():
        axes.plot(*line.T, ":", color=colour, linewidth=0.5)
    bridged = np.interp(np.arange(len(line)) / _STEPS, np.arange(len(points)), inferred) > 0
    axes.plot(*np.where(bridged[:, None], np.nan, line).T, color=colour, linewidth=0.7)


def _draw_mean(axes: Axes, mean: MeanContour, label: str, index: int) -> None:
    colour, dashes = palette.SERIES[index], _DASHES[index % len(_DASHES)]
    axes.plot(*mean.points.T, dashes, color=colour, linewidth=1.4, label=_with_count(label, mean))
    for run in np.ma.clump_unmasked(np.ma.masked_invalid(mean.spread)):
        if run.stop - run.start > 1:
            below, above = band_edges(mean.points[run], mean.spread[run])
            axes.fill(*np.vstack([below, above[::-1]]).T, color=colour, alpha=0.2, linewidth=0)


def _finish_times(
    panels: Sequence[Axes], title: str, span: tuple[float, float], tokens: Sequence[Token]
) -> None:
    """Mark the tokens and write their labels above, unless there are too many to read."""
    shown = [token for token in tokens if token.stop >= span[0] and token.start <= span[1]]
    shown = shown if len(shown) <= _MOST_WRITTEN_LABELS else []
    edges = sorted({time for token in shown for time in (token.start, token.stop)})
    for axes in panels:
        axes.vlines(edges, 0, 1, "0.35", transform=axes.get_xaxis_transform(), linewidth=0.4)
        _tidy(axes)
    top, rows = panels[0], 1 + len(shown) // 28
    for number, token in enumerate(shown):
        middle = (max(token.start, span[0]) + min(token.stop, span[1])) / 2
        top.annotate(
            _short(token.label),
            (middle, 1),
            (0, 3 + 9 * (number % rows)),
            xycoords=top.get_xaxis_transform(),
            textcoords="offset points",
            ha="center",
            size=_SMALL,
            parse_math=False,
        )
    top.set_title(title, loc="left", size=_SMALL + 1, pad=8 + 9 * rows, parse_math=False)
    panels[-1].set_xlim(span)
    panels[-1].set_xlabel("Time (s)", size=_SMALL + 1)


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=_SMALL)


def _with_count(label: str, mean: MeanContour) -> str:
    return f"{_short(label) or 'no label'} ({mean.tokens})"


def _short(text: str) -> str:
    """Shorten in the middle, since names tend to differ at their ends."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[: half - 1]}…{text[-half:]}"
