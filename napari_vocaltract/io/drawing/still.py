"""One moment of an animation as a figure."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.drawing.figures import save_figure
from napari_vocaltract.io.drawing.marks import SHEET, Disc, Fill, Mark, Strokes, Text
from napari_vocaltract.io.drawing.painter import FONT, USUAL_LOOK
from napari_vocaltract.io.drawing.sheet import Backdrop, Sheet
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.scans import as_grey_levels

_POINTS_AN_INCH = 72


def write_still(
    path: PathLike,
    animation: Animation,
    sample: int,
    backdrop: Backdrop | None = None,
    *,
    look: Look = USUAL_LOOK,
    beside: Picture | None = None,
) -> None:
    """Write one sample as an `.svg`, a `.pdf` or a `.png`, with a raw picture `beside` it."""
    sheet = Sheet(animation.model, look, backdrop)
    # A unit of the sheet is a point, in which matplotlib measures lines and letters.
    width = SHEET * (1 if beside is None else 1 + beside.shape[1] / beside.shape[0])
    figure = Figure(
        (width / _POINTS_AN_INCH, SHEET / _POINTS_AN_INCH), facecolor=sheet.theme.ground
    )
    axes = figure.add_axes((0, 0, SHEET / width, 1))
    if beside is not None:
        raw = figure.add_axes((SHEET / width, 0, 1 - SHEET / width, 1))
        raw.imshow(as_grey_levels(beside), cmap="gray", vmin=0, vmax=255)
        raw.set_axis_off()
    axes.set_axis_off()
    if (scan := sheet.scan(2 * SHEET)) is not None:
        axes.imshow(scan, extent=(0, SHEET, SHEET, 0))
    for order, mark in enumerate(sheet.marks(animation.pose(sample)), 1):
        _draw(axes, mark, order)
    axes.set(xlim=(0, SHEET), ylim=(SHEET, 0))
    save_figure(path, figure)


def _draw(axes: Axes, mark: Mark, order: int) -> None:
    match mark:
        case Fill(outline, colour, opacity):
            axes.fill(*outline.T, color=colour, alpha=opacity, linewidth=0, zorder=order)
        case Strokes(lines, colour, width):
            strokes = LineCollection(list(lines), colors=colour, linewidths=width, zorder=order)
            strokes.set(capstyle="round", joinstyle="round")
            axes.add_collection(strokes)
        case Disc(centre, colour, radius):
            axes.add_patch(Circle(tuple(centre), radius, color=colour, linewidth=0, zorder=order))
        case Text(words, colour, x, baseline, size, align):
            text = axes.text(x, baseline, words, color=colour, ha=align, zorder=order)
            text.set(font=FontProperties(fname=FONT, size=size), parse_math=False, usetex=False)
