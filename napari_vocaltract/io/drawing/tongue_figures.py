"""Figures of tongue models, after those of Carreira-Perpiñán's paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_vocaltract.animation.reconstruction import Reconstruction
from napari_vocaltract.geometry.curves import band_edges
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.drawing.figures import draw_outlines
from napari_vocaltract.io.drawing.palette import BLUE, GREEN, SERIES, SKY, VERMILION, colour_of
from napari_vocaltract.models.tongue.evaluation import AdaptationResult, LandmarkResult
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.report import TongueReport

_STACKED_MM = 11.0
_POSES = 8


def tongue_figure(model: TongueModel) -> Figure:
    """Show where to glue the coils, and the error to expect along the tongue."""
    figure = Figure((10, 4), layout="constrained")
    places, *errors = figure.subplots(1, 2 if model.validation else 1, squeeze=False)[0]
    _draw_places(places, model.prior.mean, model.landmarks, model.landmarks_mm, BLUE)
    places.set_title("Landmarks, in mm from the tip")
    if tested := model.validation:
        errors[0].plot(model.prior.from_tip_mm, tested.coils, color=VERMILION, label="real coils")
        errors[0].plot(model.prior.from_tip_mm, tested.exact, color=BLUE, label="exact landmarks")
        _label_errors(errors[0], "From the tip (mm)", f"On held-out {tested.held_out}")
    return figure


def tongue_report_figure(report: TongueReport) -> Figure:
    """Redraw the paper's figure 3, and beside it figure 5."""
    figure = Figure((16, 8.5), layout="constrained")
    (places, along, by_count, adapted), examples = figure.subplots(2, 4, height_ratios=[3, 2])
    for row, (result, colour) in enumerate(zip(report.landmarks, SERIES, strict=False)):
        lowered = result.mean - [0, row * _STACKED_MM]
        _draw_places(places, lowered, result.landmarks, result.landmarks_mm, colour)
        best, label = result.errors["best"], f"K = {len(result.landmarks)}"
        along.plot(result.from_tip_mm, best.exact, color=colour, label=label)
        along.plot(result.from_tip_mm, best.coils, ":", color=colour)
    places.set(title="Best places, in mm from the tip", yticks=[], ylabel="")
    _label_errors(along, "From the tip (mm)", "Along the tongue; dotted: real coils")
    _draw_by_count(by_count, report.landmarks)
    _draw_adaptation(adapted, report.adaptation)
    _draw_examples(examples, min(report.landmarks, key=lambda each: abs(len(each.landmarks) - 3)))
    return figure


def reconstruction_figure(found: Reconstruction) -> Figure:
    """Show the most different tongues of a recording, with their coils, band and palate."""
    figure = Figure((14, 6), layout="constrained")
    panels = figure.subplots(2, _POSES // 2, sharex=True, sharey=True).ravel()
    tongues = found.tongues
    for axes, sample in zip(panels, _most_different(tongues.points), strict=True):
        tongue = tongues.points[sample]
        below, above = band_edges(tongue, tongues.band_mm[sample])
        axes.fill(*np.vstack([below, above[::-1]]).T, color=colour_of("tongue"), alpha=0.2, lw=0)
        draw_outlines(axes, [{"tongue": tongue}], width=2)
        if found.palate is not None:
            axes.plot(*found.palate.T, "--" if found.estimated_palate else "-", color="0.2")
        axes.plot(*tongue[tongues.held[sample]].T, "x", color=VERMILION)
        for coil in found.recording.at(sample).values():
            axes.plot(*coil.T, "o", color=BLUE, fillstyle="none")
        axes.set_title(f"{found.times[sample]:.3f} s{' (unusual)' * bool(tongues.unusual[sample])}")
        axes.label_outer()
    return figure


def _most_different(points: Floats) -> list[int]:
    step = -(-len(points) // 5000)
    rows = points[::step].reshape(-1, points[0].size)
    gaps, chosen = np.square(rows - rows.mean(axis=0)).sum(axis=1), []
    for _ in range(_POSES):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.square(rows - rows[chosen[-1]]).sum(axis=1))
    return [step * row for row in sorted(chosen)]


def _draw_places(
    axes: Axes, mean: Floats, landmarks: Sequence[int], from_tip_mm: Floats, colour: str
) -> None:
    draw_outlines(axes, [{"tongue": mean[:, :2]}], colour)
    axes.plot(*mean[list(landmarks), :2].T, "o", color=colour)
    for place, mm in zip(mean[list(landmarks), :2], from_tip_mm, strict=True):
        axes.annotate(f"{mm:.0f}", place, (0, 5), textcoords="offset points", ha="center")
    axes.margins(0.12)


def _draw_by_count(axes: Axes, results: Sequence[LandmarkResult]) -> None:
    counts = [len(result.landmarks) for result in results]
    for method, colour in zip(results[0].errors, SERIES, strict=False):
        errors = [result.errors[method] for result in results]
        axes.plot(counts, [each.exact_mm for each in errors], "o-", color=colour, label=method)
        axes.plot(counts, [each.coils_mm for each in errors], ":", color=colour)
    _label_errors(axes, "Landmarks", "By method; dotted: real coils")
    axes.set(xticks=counts, yscale="log")
    axes.autoscale(axis="y")
    axes.yaxis.set_major_formatter("{x:g}")


def _draw_adaptation(axes: Axes, result: AdaptationResult) -> None:
    for (method, errors), colour in zip(result.mean_mm.items(), SERIES, strict=False):
        spread = result.spread_mm[method]
        axes.errorbar(result.sizes, errors, spread, color=colour, label=method, capsize=2)
    _label_errors(axes, "Adaptation contours", "Adapting the reference model")
    axes.set(xscale="log", xticks=result.sizes, xticklabels=result.sizes)


def _draw_examples(panels: Sequence[Axes], result: LandmarkResult) -> None:
    curves = {"traced": SKY, "spline": GREEN, "predicted": VERMILION}
    examples = zip(result.truth, result.spline, result.predicted, strict=True)
    for axes, example, centile in zip(panels, examples, (25, 50, 75, 95), strict=True):
        for points, colour in zip(example, curves.values(), strict=True):
            draw_outlines(axes, [{"tongue": points[:, :2]}], colour, 3 if colour == SKY else 1.2)
        axes.plot(*example[0][list(result.landmarks), :2].T, "o", color="0.2")
        axes.set_title(f"Held out: {centile}th centile of error")
    panels[0].legend(list(curves))


def _label_errors(axes: Axes, against: str, title: str) -> None:
    axes.set(xlabel=against, ylabel="RMSE (mm)", title=title, ylim=(0, None))
    axes.legend()
