"""Figures of an alignment, a model and a placed recording."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.geometry.types import Shape, Shapes
from napari_vocaltract.io.drawing.palette import BLUE, VERMILION, colour_of
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import atomic_output, is_figure_name
from napari_vocaltract.io.scans import EXPORT_MARK
from napari_vocaltract.models.alignment import Residual
from napari_vocaltract.models.pca import ShapeModel

_MOST_DOTS = 2000


def alignment_figure(before: Shapes, after: Shapes, residuals: Sequence[Residual]) -> Figure:
    """Overlay all frames before and after alignment, beside the scatter of what should be still."""
    figure = Figure((13, 5.5), layout="constrained")
    left, right, table = figure.subplots(1, 3, width_ratios=[3, 3, 3])
    for axes, shapes, title in ((left, before, "As traced"), (right, after, "Aligned")):
        draw_outlines(axes, shapes.values(), width=0.5)
        axes.set_title(title)
    right.sharex(left)
    right.sharey(left)
    table.set_axis_off()
    if residuals:
        table.set_title("Scatter (mm)")
        table.table(
            [[cell.replace("$", r"\$") for cell in residual.cells()] for residual in residuals],
            colLabels=Residual.HEADINGS,
            colWidths=[0.49, 0.17, 0.17, 0.17],
            loc="upper center",
            edges="open",
        ).auto_set_font_size(False)
    return figure


def model_figure(model: ShapeModel) -> Figure:
    """Show the first components at two standard deviations, and the variance explained."""
    shown = min(4, len(model.variances))
    figure = Figure((3.3 * (shown + 2), 4.2), layout="constrained")
    *panels, bars, errors = figure.subplots(1, shown + 2)
    for axes, weights, share in zip(panels, np.eye(shown), model.explained, strict=False):
        draw_outlines(axes, [model.shape()], "0.7")
        draw_outlines(axes, [model.shape(-2 * weights)], BLUE)
        draw_outlines(axes, [model.shape(2 * weights)], VERMILION)
        axes.set_title(f"{model.title(int(weights.argmax()))}: {share:.0%}")
    figure.supxlabel("Grey: the mean. Blue: −2 standard deviations. Red: +2.", fontsize="medium")
    numbers = np.arange(1, len(model.explained[:12]) + 1)
    bars.bar(numbers, 100 * model.explained[:12], color=BLUE)
    bars.plot(numbers, 100 * model.explained[:12].cumsum(), "o-", color=VERMILION)
    bars.set(xlabel="Component", ylabel="Variance explained (%)", ylim=(0, 102), xticks=numbers)
    errors.plot(model.held_out_mm[:13], "o-", color=BLUE)
    errors.set(xlabel="Components", ylabel="Error on scans left out (mm)", ylim=(0, None))
    return figure


def placement_figure(model: ShapeModel, placed: Recording) -> Figure:
    """Scatter a placed recording over the model's mean shape."""
    figure = Figure((6.5, 6), layout="constrained")
    axes = figure.subplots()
    draw_outlines(axes, [model.shape()], "0.5")
    for name, positions in placed.thinned(_MOST_DOTS).coils.items():
        x, y = positions.T
        axes.scatter(x, y, s=3, color=colour_of(name), label=name.replace("$", r"\$"))
    axes.legend(markerscale=3, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_title("Coils in the model's coordinates")
    return figure


def check_figure_name(path: PathLike) -> Path:
    if not is_figure_name(path):
        raise FileError(path, "a figure's name ends in .png, .svg or .pdf")
    return Path(path)


def save_figure(path: PathLike, figure: Figure) -> None:
    """Write a `.png`, `.svg` or `.pdf`."""
    kind = check_figure_name(path).suffix[1:].lower()
    mark = {"Software": EXPORT_MARK} if kind == "png" else None
    with atomic_output(path) as scratch:
        figure.savefig(scratch, dpi=150, format=kind, metadata=mark)


def draw_outlines(
    axes: Axes, shapes: Iterable[Shape], colour: str | None = None, width: float = 1.2
) -> None:
    lines: dict[str, list] = {}
    for shape in shapes:
        for name, points in shape.items():
            lines.setdefault(name, []).extend([densify(points, 4), np.full((1, 2), np.nan)])
    for name, parts in lines.items():
        if len(parts[0]) == 1:
            axes.plot(*np.vstack(parts).T, ".", color=colour or "0.2", markersize=3)
        else:
            axes.plot(*np.vstack(parts).T, color=colour or colour_of(name), linewidth=width)
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
    axes.xaxis.set_inverted(True)  # Facing left, as the scans are shown.
