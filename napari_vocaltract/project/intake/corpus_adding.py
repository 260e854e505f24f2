"""Adding speakers' whole folders to a project, going on past bad files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.reading import kind_of
from napari_vocaltract.io.recordings import is_recording
from napari_vocaltract.io.scans import find_scans, open_scan
from napari_vocaltract.io.scans.formats import contents, is_named_like_a_scan, name_of
from napari_vocaltract.io.sorting import by_kind
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.intake.adding import add_files, shared_name
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.store import Store

_DEEPEST = 4
_CONTOUR_SUFFIXES = (".csv", ".tsv", ".con", ".mat", ".zip", ".roi")
_SERIES_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".dcm", ".ima")


class AddingReport(NamedTuple):
    scans: list[ScanEntry]
    recordings: list[RecordingEntry]
    failures: list[str]
    """A line for each file that was left out."""


def add_corpus(
    project: Project,
    folders: Sequence[PathLike],
    speaker: str | None = None,
    tracing_set: str | None = None,
    progress: Progress = unreported,
    decisions: Decisions | None = None,
    *,
    mm_per_pixel: float | None = None,
    facing: Facing | None = None,
    modality: Modality | None = None,
) -> AddingReport:
    """Add each folder as the speaker of its name, or all to `speaker`, as one undo step.

    Like scans in one folder or sub-folder form a session. Contours go to the scan whose name theirs
    starts with. What the project has already is not added again.
    """
    report, decisions = AddingReport([], [], []), decisions or Decisions()
    if decisions.to:
        raise VocalTractError("in a corpus, contours go by their names, so leave out --to")

    def add(name: str, paths: list[Path]) -> None:
        with _or_nothing(project.store):
            study = project.study_made_if_new(name, tracing_set)
            describe = partial(
                study.scans.calibrate, mm_per_pixel=mm_per_pixel, facing=facing, modality=modality
            )
            scans, recordings = add_files(study, paths, None, unreported, decisions, describe)
        report.scans.extend(scans)
        report.recordings.extend(recordings)

    with project.store.editing("Add corpus"):
        for folder in map(Path, reporting(folders, progress)):
            found = _Findings()
            found.search(folder)
            if not (found.scans or found.recordings or found.errors):
                found.errors.append(FileError(folder, "holds no scans or coil recordings"))
            for paths in chain(found.sessions(), ([path] for path in found.contours(folder))):
                with found.noting(paths[0]):
                    add(speaker or name_of(folder), paths)
            report.failures.extend(dict.fromkeys(map(str, found.errors)))
    return report


@dataclass
class _Findings:
    """What one speaker's folder holds."""

    scans: list[Path] = field(default_factory=list)
    recordings: list[Path] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)

    def search(self, folder: Path, depth: int = _DEEPEST) -> None:
        """Take a folder whole or, if something in it is damaged, an entry at a time."""
        try:
            self._take(folder)
        except FileError as error:
            fault, series = Path(error.path), None
            if fault.parent == folder and fault.suffix.lower() in _SERIES_SUFFIXES:
                series = fault.suffix  # Without one picture, the others would be numbered wrongly.
                self.errors.append(FileError(fault, f"{error.cause}; its series is left out too"))
            with self.noting(folder):
                for entry in contents(folder):
                    if entry.is_dir() and depth:
                        self.search(entry, depth - 1)
                    elif entry.suffix != series and entry.is_file():
                        with self.noting(entry):
                            if is_named_like_a_scan(entry) or is_recording(entry):
                                self._take(entry)

    def sessions(self) -> list[list[Path]]:
        """Return the scans of each folder together. Coil recordings find their own sessions."""
        by_folder = defaultdict(list)
        for path in self.scans:
            by_folder[path.parent].append(path)
        return [*by_folder.values(), *([path] for path in self.recordings)]

    def contours(self, folder: Path) -> Iterator[Path]:
        """Yield the contour files that are named after a scan, unless that has been left out."""
        bad = [Path(error.path) for error in self.errors]
        for path in sorted(folder.rglob("[!.]*")):
            if path.suffix.lower() in _CONTOUR_SUFFIXES and path not in self.recordings:
                named = [
                    (shared_name(path, s), s.parent == path.parent, s) for s in self.scans + bad
                ]
                length, _, scan = max(named)
                with self.noting(path):
                    if length and scan not in bad and kind_of(path) == "contours":
                        yield path

    @contextmanager
    def noting(self, path: Path) -> Iterator[None]:
        try:
            with blaming(path):
                yield
        except FileError as error:
            self.errors.append(error)

    def _take(self, path: Path) -> None:
        kinds = by_kind([path])
        for scan in find_scans(kinds["scan"]):
            with self.noting(scan):
                open_scan(scan)
                self.scans.append(scan)
        self.recordings += kinds["recording"]


@contextmanager
def _or_nothing(store: Store) -> Iterator[None]:
    """Take back the block's changes if it fails, within an edit that goes on."""
    store.rows("SAVEPOINT attempt")
    try:
        yield
    except VocalTractError:
        store.rows("ROLLBACK TO attempt")
        raise
    finally:
        store.rows("RELEASE attempt")
