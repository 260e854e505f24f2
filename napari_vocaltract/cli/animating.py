"""Commands that make a model move."""

from collections.abc import Callable
from dataclasses import replace
from mimetypes import guess_type
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import napari_vocaltract as vt
from napari_vocaltract.cli import options
from napari_vocaltract.cli.chain import ContourFile
from napari_vocaltract.cli.coils import with_coil_options
from napari_vocaltract.cli.files import contours_in, with_millimetres
from napari_vocaltract.cli.filming import with_film_options
from napari_vocaltract.cli.options import Facing, Output, Scale, progress_bar, tell
from napari_vocaltract.cli.study import ProjectFile, Speaker, TracingSet, opened_study
from napari_vocaltract.errors import FileError, blaming

if TYPE_CHECKING:
    from napari_vocaltract.cli.filming import FilmOptions
    from napari_vocaltract.geometry.types import Floats, Picture
    from napari_vocaltract.io.coil_options import CoilOptions
    from napari_vocaltract.progress import Progress

Register = Annotated[bool, Option(help="Find the recording's place in the model first.")]
Labels = Annotated[Path | None, Option(help="Its phones. By default, the labels beside it.")]
Palate = Annotated[Path | None, Option(help="Its palate. By default, the one beside it.")]


@with_film_options
@with_coil_options
def animate(
    model_path: Annotated[Path, Argument(metavar="MODEL", help="For ultrasound, or `generic`.")],
    source: Annotated[Path, Argument(metavar="EMA", help="Or tracked ultrasound contours.")],
    output: Annotated[
        Path, Option("--output", "-o", help="A table, .mp4 or .gif, or a still: .svg, .pdf, .png.")
    ],
    coil_options: "CoilOptions",
    film_options: "FilmOptions",
    register: Register = True,
    shift: options.Shift = (0, 0),
    rotate: options.Rotate = 0,
    components: options.Components = None,
    dynamics: Annotated[options.Dynamics, Option(help=options.DYNAMICS_HELP)] = "reverting",
    labels: Labels = None,
    palate: Palate = None,
    scan: Annotated[
        Path | None, Option(help="The ultrasound film, to show beside the tract with its sound.")
    ] = None,
) -> None:
    """Drive a model with a coil recording or tracked ultrasound, through the Kalman filter."""
    from napari_vocaltract.animation.registration import adjusted, residual_summary
    from napari_vocaltract.io.model_file import load_model_of
    from napari_vocaltract.io.reading import kind_of

    options.check_outputs([output], [model_path, source, labels, palate, scan])
    with blaming(source), progress_bar() as progress:
        if kind_of(source) == "contours":
            contours, roof = contours_in(source), _palate_in(palate or source, needed=bool(palate))
            is_generic = model_path == Path("generic") and not model_path.exists()
            model = (
                vt.generic_tract(contours, roof)
                if is_generic
                else load_model_of(model_path, vt.ShapeModel)
            )
            found = vt.contour_placement(model, contours, roof) if register else vt.Rigid()
            animation = vt.animate_contours(
                model,
                contours,
                adjusted(found, model, rotate, shift),
                rate=coil_options.rate,
                progress=progress,
            )
            if scan and not film_options.facing and (scale := contours.calibration()):
                film_options = replace(film_options, facing=scale.facing)
            _write(output, animation, film_options, scan, progress, _pictures(scan, animation))
            tell(animation.notes())
            return
        either = vt.load_model(model_path)
        recording = coil_options.read_whole(source, output, labels=labels, palate=palate)
        if isinstance(either, vt.TongueModel):
            tongues = vt.animate_tongue(either, recording, register=register, progress=progress)
            vt.write_tongues(output, tongues.times, tongues.tongues, progress)
            tell([*recording.doubts, *tongues.notes()])
            return
        placement = adjusted(
            vt.register(either, recording) if register else vt.Rigid(), either, rotate, shift
        )
        animation = vt.animate(
            either,
            recording,
            placement,
            components=components,
            dynamics=dynamics,
            progress=progress,
        )
        _write(output, animation, film_options, source, progress)
    tell([*recording.doubts, residual_summary(either, animation.recording), *animation.notes()])


@with_coil_options
def evaluate(
    model_path: Annotated[Path, Argument(metavar="MODEL")],
    ema: Annotated[Path, Argument(metavar="EMA")],
    output: Annotated[Path, Option("--output", "-o", help="A figure: .png, .svg or .pdf.")],
    coil_options: "CoilOptions",
    register: Register = True,
) -> None:
    """Redraw the Ultrax paper's figures 6 to 8: tracking and hidden-coil error by state size."""
    from napari_vocaltract.io.model_file import load_model_of

    options.check_outputs([], [model_path, ema], output)
    model, recording = (
        load_model_of(model_path, vt.ShapeModel),
        coil_options.read_whole(ema, output),
    )
    with blaming(ema), progress_bar() as progress:
        report = vt.evaluate_filter(model, recording, None if register else vt.Rigid(), progress)
    vt.save_figure(output, vt.filter_figure(report))
    options.print_table(report.table())


@with_coil_options
def coil_points(
    file: ContourFile,
    recordings: Annotated[list[Path], Argument(metavar="EMA...")],
    output: Output,
    coil_options: "CoilOptions",
    mm_per_pixel: Scale = None,
    facing: Facing = None,
) -> None:
    """Add each coil's point to every frame of aligned contours. Points that are there stay."""
    options.check_outputs([output], [file, *recordings])
    session = [coil_options.read_whole(path, output) for path in recordings]
    coils = {name for recording in session for name in recording.coils}
    with blaming(file):
        contours = with_millimetres(contours_in(file), mm_per_pixel, facing)
        if not (shapes := contours.millimetres):
            raise FileError(file, "is in pixels; give --mm-per-pixel and --facing")
        fixed = {
            f: {name: shape[name] for name in coils & shape.keys()} for f, shape in shapes.items()
        }
        proposal = vt.propose_coil_points(shapes, contours.phones, session, fixed=fixed)
    both = {frame: {**proposal.points.get(frame, {}), **shape} for frame, shape in shapes.items()}
    kept = vt.Contours(
        millimetres=both, times=contours.times, scans=contours.scans, labels=contours.labels
    )
    tell([*vt.write_contours(output, kept), *proposal.notes()])


def coil_points_in_study(
    project: ProjectFile,
    replace: Annotated[
        bool, Option("--replace", help="Keep only points that were dragged.")
    ] = False,
    speaker: Speaker = None,
    tracing_set: TracingSet = None,
) -> None:
    """Propose every coil's point on all scans, and build the model again."""
    with opened_study(project, speaker, tracing_set) as study, progress_bar() as progress:
        notes = vt.propose_study_points(study, replace, progress)
    tell(notes)


def _write(
    output: Path,
    animation: "vt.Animation",
    film_options: "FilmOptions",
    heard: Path | None,
    progress: "Progress",
    beside: "Callable[[int], Picture] | None" = None,
) -> None:
    kind = guess_type(output)[0] or ""
    if not kind.startswith(("video/", "image/", "application/pdf")):
        vt.write_animation(output, animation, progress)
        return
    filming = film_options.for_animation(lambda: animation)
    if kind.startswith("video/") or kind == "image/gif":
        vt.write_film(
            output,
            animation,
            progress=progress,
            look=filming.look,
            audio=vt.sound_of(heard) if heard else None,
            speed=filming.speed,
            span=filming.span,
            beside=beside,
        )
    else:
        vt.write_still(output, animation, filming.sample_in(animation), look=filming.look)


def _pictures(path: Path | None, animation: "vt.Animation") -> "Callable[[int], Picture] | None":
    if path is None:
        return None
    scan = vt.open_scan(path)
    if scan.times is None:
        raise FileError(path, "has no times, so it cannot be shown beside the tract")
    film = vt.Recording(scan.times, {})
    return lambda sample: scan.frame(film.sample_at(animation.times[sample]))


def _palate_in(path: Path, needed: bool) -> "Floats | None":
    shapes = contours_in(path).millimetres.values()
    palate = next((shape["hard_palate"] for shape in shapes if "hard_palate" in shape), None)
    if palate is None and needed:
        raise FileError(path, "has no hard_palate in millimetres")
    return palate
