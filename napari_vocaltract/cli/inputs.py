"""Reading the files that commands are given, and keeping outputs off them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import napari_vocaltract as vt
from napari_vocaltract.cli.options import (
    Correction,
    Facing,
    Modality,
    Offset,
    Scale,
    Speaker,
    TracingSet,
    as_correction,
)
from napari_vocaltract.cli.terminal import tell
from napari_vocaltract.errors import FileError, blaming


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


@contextmanager
def opened_study(
    path: Path, speaker: Speaker, tracing_set: TracingSet = None
) -> Iterator[vt.Study]:
    with vt.Project(path) as project, blaming(path):
        if project.store.read_only:
            tell([f"{path} is read-only, so nothing is stored in it."])
        yield project.study(speaker, tracing_set)


def contours_in(path: Path, recording: str | None = None) -> vt.Contours:
    """Read a contour file, or a project's tracings."""
    from napari_vocaltract.io.files import SQLITE_MAGIC, starts_with

    if not starts_with(path, SQLITE_MAGIC):
        return vt.read_contours(path, recording)
    with vt.Project(path) as project:
        return project.study().contours()


def in_pixels_of(
    scan: vt.Scan, path: Path, scale: Scale, facing: Facing, modality: Modality
) -> vt.Contours:
    """Read contours that were drawn on this scan, and so need no correction."""
    with blaming(path):
        contours = vt.read_contours(path)
        if contours.pixels and contours.numbered and not (contours.pictures and scan.frame_names):
            return contours
        return landed(contours, scan, scale, facing, modality, (1, 0, 0))


def landed(
    contours: vt.Contours,
    scan: vt.Scan,
    scale: Scale,
    facing: Facing,
    modality: Modality,
    correction: Correction,
) -> vt.Contours:
    """Return contours in a scan's pixels and frames, having said what was guessed."""
    from napari_vocaltract.project.decisions import Arrival, Decisions

    decisions = Decisions(correction=as_correction(correction))
    on_scan = decisions.land(Arrival.at("the contours", contours, scan, scale, facing, modality))
    tell(decisions.notes)
    return on_scan


def with_millimetres(contours: vt.Contours, scale: Scale, facing: Facing) -> vt.Contours:
    """Add millimetres to contours in pixels alone, if the user has given the means."""
    if contours.millimetres or (scale is None and facing is None):
        return contours
    if scale is None or facing is None:
        raise vt.VocalTractError("is in pixels; millimetres need both --mm-per-pixel and --facing")
    return contours.calibrated(vt.Calibration(scale, facing))


def at_offset(scan: vt.Scan, offset: Offset) -> vt.Scan:
    return scan if offset is None else vt.cut_slice(scan, vt.Slice(offset))


def tongue_model_in(path: Path | None) -> vt.TongueModel:
    from napari_vocaltract.io.model_file import load_model_of

    return load_model_of(path, vt.TongueModel) if path else vt.reference_model()
