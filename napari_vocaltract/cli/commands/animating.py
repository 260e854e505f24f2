"""Commands that make a model move."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.choices import Dynamics
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.filming import FilmOptions, with_film_options
from napari_vocaltract.cli.inputs import check_outputs, contours_in
from napari_vocaltract.cli.options import DYNAMICS_HELP, ROTATE, SHIFT
from napari_vocaltract.cli.terminal import print_table, progress_bar, tell
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.progress import Progress

if TYPE_CHECKING:
    from napari_vocaltract.geometry.types import Floats
    from napari_vocaltract.io.coil_options import CoilOptions
    from napari_vocaltract.io.drawing.showing import Show


Components = Annotated[
    int | None,
    Option(ge=1, description="The size of the filter's state. By default, chosen for you."),
]
Register = Annotated[bool, Option(description="Find the recording's place in the model first.")]
Labels = Annotated[Path | None, Option(description="Its phones. By default, the labels beside it.")]
Palate = Annotated[Path | None, Option(description="Its palate. By default, the one beside it.")]
_ELSEWHERE_MM = 25.0


@dataclass(frozen=True)
class _Placing:
    register: bool
    rotate: float
    shift: tuple[float, float]

    def of(self, model: vt.ShapeModel, search: Callable[[], vt.Rigid]) -> vt.Rigid:
        from napari_vocaltract.animation.registration.placement import adjusted

        return adjusted(search() if self.register else vt.Rigid(), model, self.rotate, self.shift)


@with_film_options
@with_coil_options
def animate(
    model_path: Annotated[
        Path,
        Argument(metavar="MODEL", description="A model file. Ultrasound also takes `generic`."),
    ],
    source: Annotated[Path, Argument(metavar="EMA", description="Or tracked ultrasound contours.")],
    output: Annotated[
        Path,
        Option(
            "--output", "-o", description="A table, .mp4 or .gif, or a still: .svg, .pdf, .png."
        ),
    ],
    coil_options: CoilOptions,
    film_options: FilmOptions,
    register: Register = True,
    shift: Annotated[tuple[float, float], SHIFT] = (0, 0),
    rotate: Annotated[float, ROTATE] = 0,
    components: Components = None,
    dynamics: Annotated[Dynamics, Option(description=DYNAMICS_HELP)] = "reverting",
    labels: Labels = None,
    palate: Palate = None,
    scan_path: Annotated[
        Path | None,
        Option(
            "--scan", description="The ultrasound film, to show beside the tract with its sound."
        ),
    ] = None,
) -> None:
    """Drive a model with a coil recording or tracked ultrasound, through the Kalman filter."""
    from napari_vocaltract.io.output import is_figure_name, is_film_or_picture_name
    from napari_vocaltract.io.reading import kind_of

    scan = vt.open_scan(scan_path) if scan_path else None
    beside = [*scan.files, vt.labels_beside(scan.path), vt.audio_beside(scan.path)] if scan else []
    check_outputs([output], [model_path, source, labels, palate, *beside])
    is_generic = model_path == Path("generic") and not model_path.exists()
    model = None if is_generic else vt.load_model(model_path)
    placing = _Placing(register, rotate, shift)
    filtering = components is not None or dynamics != "reverting"
    with blaming(source), progress_bar() as progress:
        if kind_of(source) == "contours":
            _refuse("ultrasound", {"--components or --dynamics": filtering})
            show = _by_ultrasound(
                model, source, scan, labels, palate, coil_options.rate, placing, progress
            )
        else:
            _refuse("a coil recording", {"--scan": scan, "the generic tract": model is None})
            recording = coil_options.read_whole(source, output, labels=labels, palate=palate)
            tell(recording.doubts)
            if not isinstance(model, vt.ShapeModel):
                moved = placing != _Placing(register, 0, (0, 0))
                _refuse(
                    "a tongue model",
                    {"a shift or a turn": moved, "--components or --dynamics": filtering},
                )
                found = vt.animate_tongue(
                    model or vt.reference_model(), recording, register=register, progress=progress
                )
                vt.write_tongues(output, found.times, found.tongues, progress)
                tell(found.notes())
                return
            show = _by_coils(model, recording, source, placing, components, dynamics, progress)
    with blaming(output), progress_bar() as progress:
        if is_figure_name(output):
            show.write_still(output, film_options.for_animation(lambda: show.animation))
        elif is_film_or_picture_name(output):
            show.write_film(output, film_options.for_animation(lambda: show.animation), progress)
        else:
            vt.write_animation(output, show.animation, progress)
    tell(show.animation.notes())


@with_coil_options
def evaluate(
    model_path: Annotated[Path, Argument(metavar="MODEL")],
    ema: Annotated[Path, Argument(metavar="EMA")],
    output: Annotated[Path, Option("--output", "-o", description="A figure: .png, .svg or .pdf.")],
    coil_options: CoilOptions,
    register: Register = True,
) -> None:
    """Redraw the Ultrax paper's figures 6 to 8: tracking and hidden-coil error by state size."""
    from napari_vocaltract.io.model_file import load_model_of

    check_outputs([], [model_path, ema], output)
    model, recording = (
        load_model_of(model_path, vt.ShapeModel),
        coil_options.read_whole(ema, output),
    )
    with blaming(ema), progress_bar() as progress:
        report = vt.evaluate_filter(model, recording, None if register else vt.Rigid(), progress)
    vt.save_figure(output, vt.filter_figure(report))
    print_table(report.table())


def _refuse(subject: str, given: Mapping[str, object]) -> None:
    for option in filter(given.get, given):
        raise VocalTractError(f"{option} does not go with {subject}")


def _by_coils(
    model: vt.ShapeModel,
    recording: vt.Recording,
    source: Path,
    placing: _Placing,
    components: int | None,
    dynamics: Dynamics,
    progress: Progress,
) -> Show:
    from napari_vocaltract.animation.registration.residuals import (
        registration_residuals,
        residual_summary,
    )
    from napari_vocaltract.io.drawing.showing import Show

    placement = placing.of(model, lambda: vt.register(model, recording))
    placed = recording.moved(placement)
    if (nearest := min(registration_residuals(model, placed).values())) > _ELSEWHERE_MM:
        raise VocalTractError(
            f"its coils lie {nearest:.0f} mm or more from the model's points, so it is not in the "
            "model's coordinates; let it be registered"
        )
    tell([residual_summary(model, placed)])
    animation = vt.animate(
        model, recording, placement, components=components, dynamics=dynamics, progress=progress
    )
    return Show(animation, source)


def _by_ultrasound(
    given: vt.ShapeModel | vt.TongueModel | None,
    source: Path,
    scan: vt.Scan | None,
    labels: Path | None,
    palate: Path | None,
    rate: float | None,
    placing: _Placing,
    progress: Progress,
) -> Show:
    from napari_vocaltract.io.drawing.showing import Show
    from napari_vocaltract.io.labels import as_phones
    from napari_vocaltract.project.modelling.ultrasound import animated_numbers

    if isinstance(given, vt.TongueModel):
        raise VocalTractError("ultrasound drives a whole-tract model, not a tongue model")
    contours, roof = contours_in(source), _palate_in(palate or source, needed=bool(palate))
    model = given or vt.generic_tract(contours, roof)
    placement = placing.of(model, lambda: vt.contour_placement(model, contours, roof))
    animation = vt.animate_contours(model, contours, placement, rate=rate, progress=progress)
    if labels := labels or (vt.labels_beside(scan.path) if scan else None):
        animation = animation.with_phones(as_phones(vt.read_labels(labels)))
    if scan is None:
        return Show(animation)
    frames, scale = animated_numbers(contours), contours.calibration()
    if frames[-1] >= scan.frames:
        raise FileError(scan.path, f"has no frame {frames[-1]}, so the contours are not of it")
    facing = scale.facing if scale else scan.facing
    return Show(animation, scan.path, None, lambda sample: scan.frame(frames[sample]), facing)


def _palate_in(path: Path, needed: bool) -> Floats | None:
    shapes = contours_in(path).millimetres.values()
    palate = next((shape["hard_palate"] for shape in shapes if "hard_palate" in shape), None)
    if palate is None and needed:
        raise FileError(path, "has no hard_palate in millimetres")
    return palate
