"""What the window is looking at: a study, and one picture of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psygnal import Signal

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.scans import Scan, is_scan
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.history import Edit
from napari_vocaltract.project.intake.adding import add_files
from napari_vocaltract.project.intake.opening import Opening, open_paths
from napari_vocaltract.project.paths import sample_folder, unused_project_path
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.store import is_project
from napari_vocaltract.project.study import Entry, Study
from napari_vocaltract.project.tracking.review import Quality, Reel

Wait = Callable[[str, Callable[[Progress], Any]], Any]


class Workspace:
    """Holds no work of its own: the project is the only truth."""

    changed = Signal()
    """The project changed, or another study was chosen."""
    moved = Signal()
    """Another picture is on show."""
    selected = Signal()
    """Other tokens were chosen."""
    leaving = Signal()
    """The history is about to be stepped through, or the study to be left: stop background work."""
    opened = Signal(Opening)
    """Files were opened."""

    def __init__(self, wait: Wait = lambda title, work: work(unreported)) -> None:
        self._wait = wait
        self.is_busy = False
        """While it is set another thread has the project, so timers must keep off it."""
        self._remembered: dict[Callable, tuple[tuple, Any]] = {}
        self.project: Project | None = None
        self._study: Study | None = None
        self.scans: list[ScanEntry] = []
        self.scan: ScanEntry | None = None
        self.frame = 0
        self.driver: int | None = None
        """The id of the recording or the film that is chosen to drive the tract."""
        self.selection = EVERYTHING
        """The tokens that stepping, tracking, measuring and exporting keep to."""
        self.touched = range(0)
        """While `changed` is sent: the only frames whose tracings changed; empty if not known."""
        self._quality: Quality | None = None
        self._chosen: tuple[ScanEntry, list[int]] | None = None
        self.output_folder: Path | None = None

    @property
    def study(self) -> Study:
        if self._study is None:
            raise VocalTractError("open some scans first")
        return self._study

    @property
    def site(self) -> Site:
        return self.shown().site(self.frame)

    def shown(self) -> ScanEntry:
        if self.scan is None:
            raise VocalTractError("open some scans first")
        return self.scan

    def recording(self) -> RecordingEntry | None:
        """Return the chosen coil recording, if one is chosen."""
        return next((e for e in self.study.recordings.all() if e.id == self.driver), None)

    def wait[Result](self, title: str, work: Callable[..., Result]) -> Result:
        """Return `work(progress=...)`, which may be slow and must not touch a widget.

        What it changes in the project is announced once it has ended.
        """
        edited: list[Site | None] = []
        self.is_busy = True
        try:
            if self.project is None:
                return self._wait(title, lambda progress: work(progress=progress))
            store = self.project.store

            def cancellable(progress: Progress) -> Result:
                def check() -> None:
                    if not edited:  # After that it is too late to take the edit back.
                        progress(0, 0)

                with store.in_background(check, edited.append):
                    return work(progress=progress)

            return self._wait(title, cancellable)
        finally:
            self.is_busy = False
            if edited:
                self._reload(edited[0] if len(edited) == 1 else None)

    def remembered[Result](
        self, find: Callable[..., Result], *inputs: Any, progress: Progress
    ) -> Result:
        """Return `find` of the study and the inputs, as last time if none of those has changed."""
        if find not in self._remembered or self._remembered[find][0] != inputs:
            self._remembered.pop(find, None)  # It may be large.
            self._remembered[find] = inputs, find(self.study, *inputs, progress=progress)
        return self._remembered[find][1]

    def pictures(self, scan: ScanEntry) -> Scan:
        scans = self.study.scans
        if scans.is_open(scan):
            return scans.open(scan)
        return self.wait(f"Opening {scan.name}…", lambda progress: scans.open(scan))

    def quality(self, scan: ScanEntry) -> Quality:
        """Return how far each picture of a scan's reel can be trusted, kept up to date."""
        reel = Reel.around(self.study, scan)
        if not self._quality or (self._quality.study, self._quality.reel) != (self.study, reel):
            self._quality = Quality(self.study, reel)
        return self._quality

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection, self._chosen = selection, None
            self.selected.emit()

    @contextmanager
    def touching(self, frames: range) -> Iterator[None]:
        """Promise that the block changes only tracings in these frames, so less is read again."""
        self.touched = frames
        try:
            yield
        finally:
            self.touched = range(0)

    def open(self, paths: Sequence[Path], owner: Entry | None, decisions: Decisions) -> None:
        """Switch to the project among `paths`, or add them to the study."""

        def read(progress: Progress) -> Opening:
            if self.project is None or any(map(is_project, paths)) or self._leaves_sample(paths):
                return open_paths(paths, progress=progress, decisions=decisions)
            added = add_files(self.study, paths, owner, progress, decisions)
            return Opening(self.project, self.study, *added)

        self.adopt(self.wait("Opening…", read))

    def adopt(self, opening: Opening) -> None:
        """Show what has been opened, in place of any other project."""
        if opening.project is not self.project:
            self.close()
            self.project, self._study = opening.project, opening.study
            if project := self.project:
                project.store.changed.connect(lambda: self._reload(project.store.last_site))
            self._reload(resume=True)
        if opening.scans and (self.scan is None or self.scan not in opening.scans):
            self.go_to(opening.scans[0])
        self.opened.emit(opening)

    def start(self, name: str) -> None:
        """Make sure of a project to keep work in: if none is open, a new one in the library."""
        if self.project is None:
            project = Project.create(unused_project_path(name))
            self.adopt(Opening(project, project.study()))

    def close(self) -> None:
        self.leaving.emit()
        self.select(EVERYTHING)
        self.driver = None
        if self.project:
            self.project.close()
        self.project, self._study, self.scans, self.scan, self.frame = None, None, [], None, 0

    def choose_study(self, speaker: int, tracing_set: int) -> None:
        self._study = Study(self.study.store, speaker, tracing_set)
        self._reload()

    def go_to(self, scan: ScanEntry, frame: int = 0) -> None:
        place = scan, min(max(frame, 0), scan.frames - 1)
        if place != (self.scan, self.frame):
            self.scan, self.frame = place
            self.moved.emit()

    def go_to_site(self, site: Site) -> None:
        """Show a picture's scan and frame, in the slice that the scan has on show."""
        if place := self._place_of(site):
            self.go_to(*place)

    def step_scan(self, steps: int) -> None:
        index = self.scans.index(self.shown()) + steps
        if 0 <= index < len(self.scans):
            self.go_to(self.scans[index])

    def step_frame(self, steps: int) -> None:
        """Go to another frame or, from a scan that has only one, to another scan."""
        if self.shown().frames == 1:
            self.step_scan(steps)
        elif self.selection.restricts:
            if self._chosen is None or self._chosen[0] != self.scan:
                self._chosen = self.shown(), self.study.chosen_frames(self.shown(), self.selection)
            if not self._chosen[1]:
                raise VocalTractError("this scan has none of the chosen tokens")
            self._step_among(self._chosen[1], steps)
        else:
            self.go_to(self.shown(), self.frame + steps)

    def step_traced(self, direction: int) -> None:
        """Go to the next or the previous frame of this scan that a person traced."""
        self._step_among(self.study.traced_frames(self.site.view, by_hand=True), direction)

    def _step_among(self, frames: list[int], direction: int) -> None:
        at = (
            bisect_right(frames, self.frame)
            if direction > 0
            else bisect_left(frames, self.frame) - 1
        )
        if 0 <= at < len(frames):
            self.go_to(self.shown(), frames[at])

    def undo(self) -> Edit | None:
        self.leaving.emit()
        return self._visit(self.wait("Undoing…", self.study.store.undo))

    def redo(self) -> Edit | None:
        self.leaving.emit()
        return self._visit(self.wait("Redoing…", self.study.store.redo))

    def _place_of(self, site: Site) -> tuple[ScanEntry, int] | None:
        if view := self.study.scans.of_view(site.view):
            return next(scan for scan in self.scans if scan.id == view.id), site.frame
        return None

    def _leaves_sample(self, paths: Sequence[Path]) -> bool:
        """Say whether the user's own scans are about to join the synthetic speaker's."""
        samples = sample_folder()
        if not self.scans or not self.scans[0].path.is_relative_to(samples):
            return False
        return any(is_scan(path) and not path.resolve().is_relative_to(samples) for path in paths)

    def _visit(self, edit: Edit | None) -> Edit | None:
        """Show where an edit was made, so that nothing changes out of sight."""
        if edit and edit.site:
            speaker = self.study.scans.speaker_of(edit.site.view)
            if speaker not in (None, self.study.speaker):
                self.choose_study(speaker, self.study.tracing_set)
            self.go_to_site(edit.site)
        return edit

    def _reload(self, site: Site | None = None, resume: bool = False) -> None:
        self._remembered.clear()
        if self.project:
            speakers, sets = self.project.speakers(), self.project.tracing_sets()
            speaker, tracing_set = self.study.speaker, self.study.tracing_set
            if speaker not in speakers.values() or tracing_set not in sets.values():
                self._study = self.project.study(self.project.last_speaker())
            self.scans = self.study.scans.all()
        same = [scan for scan in self.scans if self.scan and scan.id == self.scan.id]
        self.scan = next(iter(same or self.scans), None)
        self.frame = self.frame if same else 0
        if resume and self.project and (last := self.study.resume_site()):
            self.scan, self.frame = self._place_of(last) or (self.scan, 0)
        with self.touching(
            self.touched or (range(site.frame, site.frame + 1) if site else range(0))
        ):
            self._chosen = self._chosen if self.touched else None
            if (quality := self._quality) and quality.study is self._study:
                everything = range(len(quality.reel))
                quality.update((self.touched if quality.reel.is_film else None) or everything)
            self.changed.emit()
