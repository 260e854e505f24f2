"""The figures of the filter's evaluation, after figures 6 to 8 of Richmond and Renals's paper."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from napari_vocaltract.animation.evaluation import FilterReport
from napari_vocaltract.io.drawing.palette import SERIES

_BARS_WIDTH = 0.8
_HEADROOM = 1.35


def filter_figure(report: FilterReport) -> Figure:
    """Show tracking and hidden-coil error by state size, and the methods side by side."""
    figure = Figure((15, 4.5), layout="constrained")
    tracking, hidden, compared = figure.subplots(1, 3)
    for axes, errors, title in (
        (tracking, report.tracking_mm, "Tracking, with the paper's filter"),
        (hidden, report.hidden_mm, "Hidden coil, with the paper's filter"),
    ):
        axes.set_prop_cycle(cycler(linestyle=["-", "--", ":"]) * cycler(color=SERIES))
        axes.plot(report.sizes, errors, marker=".", label=report.coils)
        axes.set(title=title, xlabel="Components in the state", xticks=report.sizes)
    tracking.legend(ncols=2)

    width, places = _BARS_WIDTH / len(report.comparison), np.arange(len(report.coils))
    for index, (method, errors) in enumerate(report.comparison.items()):
        label = f"{method}: mean {errors.mean():.2f} mm"
        compared.bar(places + index * width, errors, width, color=SERIES[index], label=label)
    compared.set_xticks(places + (_BARS_WIDTH - width) / 2, report.coils)
    compared.set(title="Hidden coil, by method", ylim=(0, compared.get_ylim()[1] * _HEADROOM))
    compared.legend(loc="upper left")
    for axes in (tracking, hidden, compared):
        axes.set(ylabel="RMS error (mm)", ylim=(0, None))
    return figure
