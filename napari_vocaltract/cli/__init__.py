"""The `vocaltract` command. Each command loads only the libraries that it needs."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

import typer
from typer.main import get_group

from napari_vocaltract.cli.commands import (
    aligning,
    animating,
    exporting,
    files,
    history,
    intake,
    measuring,
    placing,
    reconstructing,
    statistics,
    tongue_models,
    tracing,
    tracking,
    tract_models,
    window,
)
from napari_vocaltract.errors import VocalTractError

_TAKES_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}

app = typer.Typer(
    description="Trace the vocal tract, model it and animate it with EMA.\n\n"
    "With no command, `vocaltract [PATH]...` opens napari on a project, scans or recordings.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("open")(window.open_window)
app.command()(window.demo)
app.command()(files.info)
app.command()(files.convert)
app.command()(tracing.snap)
app.command()(tracking.suggest)
app.command()(tracking.track)
app.command()(tracking.palate)
app.command()(aligning.normalise)
app.command()(reconstructing.predict)
app.command()(tongue_models.adapt)
app.command()(reconstructing.reconstruct)
app.command()(placing.coil_points)
app.command()(animating.animate)
app.command()(window.live)
app.command()(statistics.table)
app.command()(statistics.agree)
app.command()(measuring.measure)
app.command()(measuring.gestures)

fit = typer.Typer(description="Fit a shape model to contours.")
fit.command()(tract_models.pca)
fit.command()(tongue_models.rbf)
app.add_typer(fit, name="fit")

evaluate = typer.Typer(description="Redraw the papers' figures on your own data.")
evaluate.command("tongue")(tongue_models.evaluate)
evaluate.command("tract")(animating.evaluate)
app.add_typer(evaluate, name="evaluate")

study = typer.Typer(
    description="Work on a project file, as the panel does. Each change can be undone."
)
study.command()(intake.add)
study.command("set")(intake.set_scan)
study.command(context_settings=_TAKES_NEGATIVE_NUMBERS)(intake.offset)
study.command()(tracing.structure)
study.command(context_settings=_TAKES_NEGATIVE_NUMBERS)(tracing.trace)
study.command()(tracing.start_from)
study.command("track")(tracking.track_in_study)
study.command()(tracking.review)
study.command()(tracking.not_visible)
study.command("palate")(tracking.palate_in_study)
study.command()(aligning.probe)
study.command()(aligning.align)
study.command()(tract_models.fit)
study.command("fit-tongue")(tongue_models.fit_in_study)
study.command("adapt")(tongue_models.adapt_in_study)
study.command("coils")(reconstructing.coils_in_study)
study.command()(placing.place)
study.command("coil-points")(placing.coil_points_in_study)
study.command()(exporting.export)
study.command("measure")(measuring.measure_in_study)
study.command("table")(statistics.table_in_study)
study.command()(statistics.figure)
study.command()(statistics.retrace)
study.command("agree")(statistics.agree_in_study)
study.command()(intake.locate)
study.command()(history.undo)
study.command()(history.redo)
app.add_typer(study, name="study")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status: 2 for bad input, with one line to say why."""
    # The matrices are small, and on a busy machine threads make them many times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words == ["--version"]:
        typer.echo(f"napari-vocaltract {version('napari-vocaltract')}")
        return 0
    group = get_group(app)
    if not words or words[0] not in (*group.commands, "--help", "-h"):
        words.insert(0, "open")
    try:
        return group.main(words, "vocaltract", standalone_mode=False) or 0
    except VocalTractError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    typer.echo(f"vocaltract: {' '.join(message.split())}", err=True)
    return 2
