"""The `vocaltract` command. Each command loads only the libraries that it needs."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

import typer
from typer.main import get_group

from napari_vocaltract.cli import (
    animating,
    chain,
    files,
    locating,
    measuring,
    statistics,
    study,
    tongues,
    tracking,
    window,
)
from napari_vocaltract.cli.options import new_app
from napari_vocaltract.errors import VocalTractError

app = new_app(
    "Trace the vocal tract, model it and animate it with EMA.\n\n"
    "With no command, `vocaltract [PATH]...` opens napari on a project, scans or recordings."
)
app.command("open")(window.open_window)
app.command()(window.demo)
app.command()(files.info)
app.command()(files.convert)
app.command()(chain.snap)
app.command()(tracking.suggest)
app.command()(tracking.track)
app.command()(tracking.palate)
app.command()(chain.normalise)
app.add_typer(chain.fit, name="fit")
chain.fit.command()(tongues.rbf)
app.command()(tongues.predict)
app.command()(tongues.adapt)
app.command()(tongues.reconstruct)
app.command()(animating.coil_points)
app.command()(animating.animate)
app.command()(window.live)
evaluate = new_app("Redraw the papers' figures on your own data.")
evaluate.command("tongue")(tongues.evaluate)
evaluate.command("tract")(animating.evaluate)
study.app.command("coil-points")(animating.coil_points_in_study)
app.add_typer(evaluate, name="evaluate")
study.app.command("fit-tongue")(tongues.fit_in_study)
study.app.command("adapt")(tongues.adapt_in_study)
study.app.command("coils")(tongues.coils_in_study)
study.app.command("track")(tracking.track_in_study)
study.app.command()(tracking.review)
study.app.command()(tracking.not_visible)
study.app.command("palate")(tracking.palate_in_study)
study.app.command()(tracking.probe)
app.command()(statistics.table)
app.command()(statistics.agree)
study.app.command("table")(statistics.table_in_study)
study.app.command()(statistics.figure)
study.app.command("agree")(statistics.agree_in_study)
study.app.command()(statistics.retrace)
app.command()(measuring.measure)
app.command()(measuring.gestures)
study.app.command("measure")(measuring.measure_in_study)
study.app.command()(locating.locate)
app.add_typer(study.app, name="study")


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
