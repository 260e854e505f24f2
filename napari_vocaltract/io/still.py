"""One moment of an animation as a figure."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.io.figures import save_figure
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.marks import SHEET, Disc, Fill, Mark, Strokes, Text
from napari_vocaltract.io.painter import FONT, USUAL_LOOK
from napari_vocaltract.io.scene import Backdrop, Scene

_POINTS_AN_INCH = 72


def write_still(
    path: PathLike,
    animation: Animation,
    sample: int,
    backdrop: Backdrop | None = None,
    *,
    look: Look = USUAL_LOOK,
) -> None:
    """Write one sample as an `.svg`, a `.pdf` or a `.png`."""
    scene = Scene(animation.model, look, backdrop)
    # A unit of the sheet is a point, in which matplotlib measures lines and letters.
    figure = Figure((SHEET / _POINTS_AN_INCH,) * 2, facecolor=scene.theme.ground)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    if (scan := scene.scan(2 * SHEET)) is not None:
        axes.imshow(scan, extent=(0, SHEET, SHEET, 0))
    for order, mark in enumerate(scene.marks(animation.pose(sample)), 1):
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
