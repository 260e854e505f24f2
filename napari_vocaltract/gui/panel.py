"""The docked panel: the pages in the order of the work, and their keys and mouse."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import QEvent, QSize, Qt, QTimer
from qtpy.QtGui import QCursor
from qtpy.QtWidgets import QScrollArea, QWidget

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.gui.canvas import Canvas
from napari_vocaltract.gui.controls import Controls
from napari_vocaltract.gui.dialogs.asking import Asking
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.header import Header
from napari_vocaltract.gui.hooks import ViewerHooks
from napari_vocaltract.gui.keys import common_keys
from napari_vocaltract.gui.layouts import boxed, column, folded
from napari_vocaltract.gui.message import Message
from napari_vocaltract.gui.step_bar import StepBar
from napari_vocaltract.gui.steps.align import AlignStep
from napari_vocaltract.gui.steps.animate import AnimateStep
from napari_vocaltract.gui.steps.export import ExportStep
from napari_vocaltract.gui.steps.measure import MeasureStep
from napari_vocaltract.gui.steps.model import ModelStep
from napari_vocaltract.gui.steps.scans import ScansStep
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.steps.tongue import TongueStep
from napari_vocaltract.gui.steps.trace import TraceStep
from napari_vocaltract.gui.steps.track import TrackStep
from napari_vocaltract.gui.timeline import Timeline
from napari_vocaltract.gui.waiting import Waiter
from napari_vocaltract.gui.widgets import Action, note, unfocused
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.project.intake.opening import Opening
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.sites import Site

_MIDDLE_BUTTON = 3
_GATHERING_MS = 150
_POLL_MS = 1000


class Panel(QWidget):
    """Every page, on one project."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        # napari's proxy inspects the call stack at every attribute, which a drag cannot afford.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.waiter = Waiter(self)
        self.workspace, self.canvas = (
            Workspace(self.waiter.wait),
            Canvas(viewer, partial(QTimer.singleShot, 1)),
        )
        controls = Controls(self.run, lambda: self.surface.setFocus())
        self.timeline = Timeline(controls, self.workspace)
        self.message = Message(self.timeline.stop)
        self._desk = desk = Desk(
            self.workspace,
            self.canvas,
            self.timeline,
            controls,
            self.message.say,
            self.open,
            self._edit,
        )
        self.header = Header(desk)
        self.scans, self.trace = ScansStep(desk, self.header.find_files), TraceStep(desk)
        self.align, self.model, self.animate = AlignStep(desk), ModelStep(desk), AnimateStep(desk)
        self.export = ExportStep(desk, self.animate)
        self.measure = MeasureStep(desk)
        self.track, self.tongue = TrackStep(desk, self.trace), TongueStep(desk)
        self.steps = [
            self.scans,
            self.trace,
            self.track,
            self.align,
            self.model,
            self.tongue,
            self.animate,
            self.measure,
            self.export,
        ]
        self.advice, self._key_list = note(), note()
        self._common_keys = common_keys(desk, self.header)
        self.tabs = StepBar(self.steps)
        self._lay_out()
        self._running = self._mouse_is_down = False
        self._waiting: list[Path] = []
        self._open_later = QTimer(self, singleShot=True, interval=_GATHERING_MS)
        self._open_later.timeout.connect(self._open_waiting)
        self._watch = QTimer(self, interval=_POLL_MS)
        self._watch.timeout.connect(self._poll)
        self._watch.start()
        self._obstacle: str | None = None
        self._left: Step = self.scans
        self._project: Project | None = None
        self.tabs.changed.connect(lambda: self.run(self._enter))
        self.workspace.changed.connect(self._refresh)
        self.workspace.moved.connect(self._moved)
        self.workspace.opened.connect(self._opened)
        names = {name for step in self.steps for name in self._keys(step)}
        self._hooks = ViewerHooks(
            viewer,
            self.timeline,
            names,
            self._key_pressed,
            self._mouse_pressed,
            self.open_soon,
            self._closing,
        )
        self.surface = self._hooks.surface
        self.canvas.warm_up()
        self._enter()

    @property
    def step(self) -> Step:
        return self.tabs.current

    def show_step(self, step: Step) -> None:
        self.tabs.choose(step)

    def open(self, paths: Sequence[Path]) -> None:
        """Open a project, or add scans, recordings and contours to the study."""

        def work() -> None:
            decisions = Asking(self, self.waiter)
            owner = (
                self.animate.drivers.driver if self.step is self.animate else self.workspace.scan
            )
            self.workspace.open([Path(path) for path in paths], owner, decisions)
            if decisions.notes:
                self.message.say(
                    " ".join([*dict.fromkeys(decisions.notes), self.message.text()]).strip()
                )

        self.run(work)

    def open_soon(self, paths: Sequence[Path]) -> None:
        """Gather files that napari hands over one by one, so that they form one session."""
        if paths:
            self._waiting += paths
            self._open_later.start()

    def go_live(self, scan: ScanEntry, source: str) -> None:
        self.workspace.driver = scan.id
        self.animate.live.source.setText(source)
        self.show_step(self.animate)
        self.run(self.animate.live.toggle)

    def run(self, action: Action, asked: bool = True) -> None:
        """Show any fault of the user's as one message. What they have `asked` clears the last."""
        if self.workspace.is_busy:  # As when the progress dialog takes the focus from a number.
            QTimer.singleShot(_GATHERING_MS, partial(self.run, action, asked))
            return
        outermost, self._running = not self._running, True
        try:
            if outermost and asked:
                self.message.say("")
            with self.message.reporting(), self.canvas.redrawing():
                action()
        finally:
            self._running = not outermost
        self._advise()

    def sizeHint(self) -> QSize:
        return QSize(385, 700)

    def event(self, event: QEvent) -> bool:
        # napari closes a plugin's dock by taking the widget out of it.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self._shut_down()
        return bool(super().event(event))

    def _edit(self, site: Site, structure: str) -> None:
        self.workspace.go_to_site(site)
        self.show_step(self.trace)
        self.trace.editor.select(structure)

    def _poll(self) -> None:
        """Follow what another window or a command does to the same project."""
        is_in_use = self._running or self._mouse_is_down or self.workspace.is_busy
        if self.workspace.project and not is_in_use:
            with self.message.reporting():
                self.workspace.project.store.poll()

    def _open_waiting(self) -> None:
        paths, self._waiting = self._waiting, []
        self.open(paths)

    def _closing(self) -> None:
        self.canvas.stage.waiting.clear()
        self.workspace.leaving.emit()

    def _shut_down(self) -> None:
        self._watch.stop()
        self.timeline.stop()
        self.step.leave()
        self.workspace.close()
        self.canvas.remove_layers()
        self._hooks.detach()

    def _lay_out(self) -> None:
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.advice.setMinimumHeight(3 * self.fontMetrics().height() + 4)
        self.advice.setStyleSheet("font-weight: bold")
        body = column(self.advice, *self.steps, folded("Keys", column(self._key_list)))
        for step in self.steps:
            body.setStretchFactor(step, 1)
        scroll = unfocused(QScrollArea(widgetResizable=True), "")
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(boxed(body))
        self.setLayout(column(self.header, self.tabs, scroll, self.message.area, margin=3))
        self.setMinimumWidth(385)

    def _enter(self) -> None:
        self.timeline.stop()
        self._left.leave()
        self._left = self.step
        self.canvas.clear()
        self.timeline.strip.hide()
        for step in self.steps:
            step.setVisible(step is self.step)
        lines = (f"{name}: {key.help}" for name, key in self._keys(self.step).items())
        self._key_list.setText("\n".join([*self.step.gestures, *lines]))
        self.surface.setFocus()
        self.step.enter()
        had_picture = self.canvas.has_picture
        self._refresh()
        if self.canvas.has_picture and self.workspace.scans and not had_picture:
            self._desk.zoom_to_tract()

    def _refresh(self) -> None:
        with self.message.reporting():
            self.header.refresh()
            self.header.scan.setVisible(self.step.shows_each_scan and bool(self.workspace.scans))
            self.tabs.refresh()
            if not (self.step.is_slow and self.track.background and self.workspace.touched):
                self._redraw(self.step.refresh)
        self._advise()

    def _moved(self) -> None:
        with self.message.reporting():
            self.header.moved()
            if self.step.shows_each_scan:
                self._redraw(self.step.moved)

    def _redraw(self, draw: Action) -> None:
        self._obstacle = self.step.obstacle()
        self.step.setEnabled(self._obstacle is None)
        try:
            if self._obstacle is None:
                draw()
        except CancelledError:
            self._obstacle = f"That was cancelled. Press {self.step.title} to try again."
            self.step.setEnabled(False)
        if self._obstacle or (self.step.needs_scans and not self.workspace.scans):
            self.canvas.clear()
            if self.workspace.scans:
                Step.refresh(self.step)
            else:
                self.canvas.show_picture(None, None, None)
                self.timeline.release()

    def _advise(self) -> None:
        self.advice.setText(self._obstacle or self.step.advice())

    def _opened(self, opening: Opening) -> None:
        before = self.step
        if opening.recordings and not opening.scans:
            self.workspace.driver = opening.recordings[0].id
            self.show_step(self.animate)
        elif opening.scans:
            self.show_step(self.scans)
        elif opening.project is not self._project and self.step is not self.tongue:
            only_coils = self.animate.drivers.entry and not self.workspace.scans
            ready = self.trace if self.scans.is_done() else self.scans
            self.show_step(self.animate if only_coils else ready)
        if opening.project and opening.project is not self._project:
            self.message.say_where_work_is_kept(opening)
        is_new, self._project = opening.project is not self._project, opening.project
        if self.step is before:  # Entering another page has refreshed it.
            self._refresh()
        if is_new and self.workspace.scans:
            self._desk.zoom_to_tract()
        self.surface.setFocus()

    def _keys(self, step: Step | None) -> dict[str, Key]:
        own = step.keys() if step else {}
        return {**own, **self._common_keys, **own}

    def _key_pressed(self, name: str) -> None:
        if self._mouse_is_down:
            return
        if key := self._keys(None if self._obstacle else self.step).get(name):
            self.run(key.action)

    def _mouse_pressed(self, event: Any) -> Gesture:
        if self.waiter.has_just_covered(QCursor.pos()):
            return
        has_subject = self.workspace.scan or not self.step.needs_scans
        if self._obstacle is None and has_subject and event.button != _MIDDLE_BUTTON:
            self.message.say("")
            self.canvas.scan.activate()
            self._mouse_is_down = True
            try:
                with self.message.reporting():
                    yield from self.step.press(event)
            finally:
                self._mouse_is_down = False
            self._advise()
