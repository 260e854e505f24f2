"""Options and terminal output that several commands share."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.errors import FileError
from napari_vocaltract.progress import Progress

if TYPE_CHECKING:
    from napari_vocaltract.models.alignment import Residual


def _checked_scale(mm_per_pixel: float | None) -> float | None:
    from napari_vocaltract.geometry.calibration import checked_scale

    return None if mm_per_pixel is None else checked_scale(mm_per_pixel)


Command = Callable[..., None]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Scale = Annotated[
    float | None,
    Option(help="The size of a pixel, where the file does not say.", callback=_checked_scale),
]
Facing = Annotated[
    Literal["left", "right"] | None, Option(help="The side of the picture that the lips are on.")
]
Modality = Annotated[Literal["mri", "ultrasound"] | None, Option(help="What made the pictures.")]
ContourFormat = Annotated[
    Literal["table", "edgetrak", "aaa", "deeplabcut", "imagej"] | None,
    Option("--format", help="For contours. By default .con, .tsv and .zip choose, and else table."),
]
SourceRecording = Annotated[
    str | None,
    Option("--from-recording", help="Which one, by name or number, if a contour file has several."),
]
Correction = Annotated[
    tuple[float, float, float] | None,
    Option(
        metavar="SCALE X Y",
        help="Scale contours, negatively to mirror them, and shift them in pixels. By default this "
        "is found from the pictures; 1 0 0 takes them as they are.",
    ),
]
Offset = Annotated[
    float | None,
    Option("--slice", help="A volume's slice, in mm to the speaker's right of the midline."),
]
ProbeOrigin = Annotated[
    tuple[float, float] | None, Option(metavar="X Y", help="The fan's apex, in pixels.")
]
Method = Annotated[
    Literal["guided", "classic"], Option(help="classic is Xu and Prince's snake with no additions.")
]
By = Literal["palate", "points", "palate-only"]
BY_HELP = (
    "palate: the palate, helped by reference points and other rigid structures. "
    "points: reference points. palate-only: plain least squares on the palate."
)
Components = Annotated[
    int | None, Option(min=1, help="The size of the filter's state. By default, chosen for you.")
]
SHIFT = Option(metavar="X Y", help="Move what is placed forward and up, in mm.")
ROTATE = Option(help="Turn what is placed, in degrees that raise the lips.")
Guided = Annotated[
    bool | None, Option(help="Take out the jaw first, and then the tongue, lips and velum.")
]
Dynamics = Literal["reverting", "identity"]
DYNAMICS_HELP = "reverting is learnt from the recording, and smoothed. identity is the paper's."


def as_correction(given: Correction) -> "vt.Correction | None":
    return vt.Correction(abs(given[0]), given[1], given[2], given[0] < 0) if given else None


def option_group(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Make a decorator that shows Typer the options of `gather` in place of one parameter."""
    shared = inspect.signature(gather).parameters

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]

        @wraps(command)
        def run(**values: Any) -> None:
            gathered = gather(**{option: values.pop(option) for option in shared})
            command(**values, **{name: gathered})

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def tell(lines: Iterable[str]) -> None:
    """Print notes on standard error, apart from any result."""
    for line in lines:
        typer.echo(line, err=True)


def check_outputs(
    outputs: Iterable[Path], inputs: Iterable[Path | None], figure: Path | None = None
) -> None:
    """Refuse, before any work, outputs that would replace an input or each other."""
    from napari_vocaltract.io.output import check_output

    if figure:
        from napari_vocaltract.io.drawing.figures import check_figure_name

        outputs = [*outputs, check_figure_name(figure)]
    sources = list(filter(None, inputs))
    targets = [check_output(path, sources).resolve() for path in outputs]
    if len(set(targets)) < len(targets):
        raise FileError(targets[-1], "cannot be two outputs at once")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) + 2 for cells in zip(*rows, strict=True)]
    for name, *figures in rows:
        typer.echo(name.ljust(widths[0]) + "".join(map(str.rjust, figures, widths[1:])))


def print_residuals(residuals: "list[Residual]", unit: str) -> None:
    if residuals:
        headings = [f"Scatter ({unit})", *residuals[0].HEADINGS[1:]]
        print_table([headings, *(residual.cells() for residual in residuals)])


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error, if that is a terminal and the work takes a while."""
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, delay=0.5) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
