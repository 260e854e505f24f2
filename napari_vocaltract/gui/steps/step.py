"""What the pages of the panel have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_vocaltract.errors import CancelledError, VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.gui.canvas import Canvas, split_shape
from napari_vocaltract.gui.controls import Controls
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.timeline import Timeline
from napari_vocaltract.gui.widgets import Action
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.project.editing import traced
from napari_vocaltract.project.sites import Site
from napari_vocaltract.wording import counted

_LOOKED_AT = 5
TABLE = "Table (*.csv)"
FIGURE = "Picture (*.png);;Drawing (*.svg);;Document (*.pdf)"


@dataclass(frozen=True)
class Desk:
    """The parts of the window that the pages share."""

    workspace: Workspace
    canvas: Canvas
    timeline: Timeline
    controls: Controls
    say: Callable[[str], None]
    open: Callable[[Sequence[Path]], None]
    edit: Callable[[Site, str], None]
    """Shows a picture on the Trace page, with this structure chosen."""

    def zoom_to_tract(self) -> None:
        """Fill the viewer with what is traced here or, failing that, on a picture like it."""
        study, scan = self.workspace.study, self.workspace.shown()
        alike = (p.site for p in study.some_pictures(_LOOKED_AT, scan.session, by_hand=True))
        for site in chain([self.workspace.site], alike):
            if len(shape := traced(study.tracings(site))) > 1:
                self.canvas.look_at(np.vstack([each.points for each in shape.values()]), 0.1)
                return


@dataclass(frozen=True)
class Key:
    """A key's action, and its line in the panel's list of keys."""

    help: str
    action: Action


class Step(QWidget):
    """One page. Only the page on show is refreshed, and only it draws."""

    title: ClassVar[str]
    tip: ClassVar[str]
    needs_scans: ClassVar[bool] = True
    shows_each_scan: ClassVar[bool] = True
    """False for a page that always shows the reference picture."""
    is_slow: ClassVar[bool] = False
    """True for a page that waits for the end of a tracking run before it is refreshed."""
    gestures: ClassVar[tuple[str, ...]] = ()
    """What the mouse does here, for the list of keys."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self.workspace, self.canvas = desk, desk.workspace, desk.canvas
        self.controls = desk.controls

    def obstacle(self) -> str | None:
        """Return what has to be done before this page is of use."""
        if not self.workspace.scans:
            return "Open some scans first, under Scans."
        return None

    def lack_of_pictures(self, needed: int) -> str | None:
        """Return the obstacle of a page that needs this many traced pictures."""
        if self.workspace.scans and not self.workspace.study.has_traced_pictures(needed):
            return f"Trace at least {counted(needed, 'picture')} first, under Trace."
        return Step.obstacle(self)

    def is_done(self) -> bool:
        return False

    def advice(self) -> str:
        """Return what has been done here, and what comes next."""
        return ""

    def enter(self) -> None:
        """Called when the page comes on show, before `refresh`."""

    def leave(self) -> None:
        """Called on the page that was on show before."""

    def refresh(self) -> None:
        """Bring the page and the picture up to date with the project."""
        self.show_scan()
        tracings = traced(self.workspace.study.tracings(self.workspace.site))
        self.canvas.show_shape(*split_shape({name: t.points for name, t in tracings.items()}))

    def moved(self) -> None:
        """Called when the workspace shows another picture."""
        self.refresh()

    def keys(self) -> Mapping[str, Key]:
        return {}

    def press(self, event: Any) -> Gesture:
        yield from ()

    def show_scan(self) -> None:
        """Show the workspace's picture, with the timeline on its frames."""
        scan, workspace = self.workspace.shown(), self.workspace
        self.show_site(workspace.site, scan.mm_per_pixel)
        go, timeline = partial(workspace.go_to, scan), self.desk.timeline
        if self.canvas.has_picture:
            timeline.follow(scan, go)
        else:
            timeline.count_through(scan.frames, "frame", go)
        timeline.display(workspace.frame)

    def show_site(self, site: Site, mm_per_pixel: float | None) -> None:
        """Show a picture. If its file cannot be read, say so and carry on with the contours."""
        scans, shown = self.workspace.study.scans, self.workspace.scan
        scan = shown if shown and shown.view == site.view else scans.of_view(site.view)
        try:
            picture = self.workspace.pictures(scan).frame(site.frame) if scan else None
        except VocalTractError as error:
            picture = None
            self.desk.say(str(error))
        self.canvas.show_picture(picture, mm_per_pixel, (scans, site.view))

    def show_millimetres(self, shape: Shape, calibration: Calibration) -> None:
        self.canvas.show_shape(*split_shape(calibration.shape_to_pixels(shape)))

    def pick_files(self, title: str) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, title, self._start_folder())
        if names:
            self.desk.open([Path(name) for name in names])

    def pick_file(self, title: str) -> Path:
        name, _ = QFileDialog.getOpenFileName(self, title, self._start_folder())
        if not name:
            raise CancelledError
        return Path(name)

    def pick_output(self, stem: str, kinds: str) -> tuple[Path, str]:
        """Ask where to write. Returns the path, with a suffix, and the chosen one of `kinds`."""
        start = (self.workspace.output_folder or self.workspace.study.store.path.parent) / stem
        name, kind = QFileDialog.getSaveFileName(self, "Export", f"{start}{_suffix(kinds)}", kinds)
        if not name:
            raise CancelledError
        self.workspace.output_folder = Path(name).parent
        return Path(name if Path(name).suffix else name + _suffix(kind or kinds)), kind

    def pick_folder(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self, title, self._start_folder())
        return Path(name) if name else None

    def _start_folder(self) -> str:
        return str(self.workspace.scan.path.parent) if self.workspace.scan else ""


def _suffix(kinds: str) -> str:
    return kinds[kinds.index("*") + 1 : kinds.index(")")]
