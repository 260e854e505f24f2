"""The bar under the picture: play, scrub and step through frames or samples."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt, QTimer, Signal
from qtpy.QtWidgets import QLabel, QSizePolicy, QSlider, QWidget

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.geometry.times import nearest_index
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.controls import Controls
from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.timeline.content import Content
from napari_vocaltract.gui.timeline.details import Details
from napari_vocaltract.gui.timeline.player import Player
from napari_vocaltract.gui.timeline.strip import QualityStrip
from napari_vocaltract.gui.widgets import note, unfocused
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry

_TICK_MS = 16
_UNTIMED_RATE = 5.0
_PULL_TO_SOUND = 0.3


class Timeline(QWidget):
    """Plays on a clock: when drawing is slow it drops frames, and never slows down."""

    needed = Signal(bool)
    """Sent when there comes to be, or ceases to be, anything to play."""

    def __init__(self, controls: Controls, workspace: Workspace) -> None:
        super().__init__()
        self._controls, self._workspace = controls, workspace
        self._times: Floats = np.zeros(1)
        self._noun, self._names = "frame", list[str]()
        self._show: Callable[[int], object] = lambda index: None
        self._is_stale = False
        self._declined: Entry | None = None
        """It goes without lanes, and is not read again at each step."""
        self._anchor = (0.0, 0.0)
        self._heard: float | None = None
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self.player, self.strip = Player(self), QualityStrip()
        self.details = Details(controls, workspace, self._go_to_time)
        self.caption = note()
        self.caption.setWordWrap(False)
        self.caption.setFixedWidth(130)
        self.caption.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.play = controls.button("Play", "Play or pause: the selection, if any (K)", self.toggle)
        self.play.setFixedWidth(60)
        self.slider = unfocused(QSlider(Qt.Orientation.Horizontal), "Drag, or use ← and →")
        self.slider.valueChanged.connect(self._slid)
        self._position = QLabel(
            alignment=Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        )
        self._position.setFixedWidth(
            self.fontMetrics().horizontalAdvance("sample 000000   0000.000 s")
        )
        self._speed = controls.choice(
            "How fast to play", lambda _: self._set_clock(), {"1×": 1.0, "½×": 0.5, "¼×": 0.25}
        )
        self._speed.setFixedWidth(70)
        self.loop = controls.check("Loop", "Start again at the end", lambda _: None)
        self.lanes = controls.check(
            "Lanes", "Show sound, labels and traces", lambda _: self._unfold()
        )
        for box in (self.loop, self.lanes):
            box.setChecked(True)
        sliding = column(self.slider, self.strip)
        bar = row(
            self.play, sliding, self.caption, self._position, self._speed, self.loop, self.lanes
        )
        self.setLayout(column(self.details, bar, margin=3))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        workspace.changed.connect(self._outdate, priority=1)

    @property
    def index(self) -> int:
        return int(self.slider.value())

    @property
    def speed(self) -> float:
        return float(self._speed.value)

    @property
    def playing(self) -> bool:
        return bool(self._timer.isActive())

    def follow(self, entry: Entry, show: Callable[[int], object]) -> None:
        """Run over a scan or a recording, calling `show` when the user or the clock moves."""
        workspace, content = self._workspace, self.details.content
        noun = "frame" if isinstance(entry, ScanEntry) else "sample"
        if content and (content.study, content.entry.id) != (workspace.study, entry.id):
            self.stop()
            content = None
        if content is None or content.is_stale or content.entry != entry:
            if isinstance(entry, ScanEntry):
                pictures = workspace.pictures(entry)
                if pictures.times is None or entry.frames < 2:
                    self.count_through(entry.frames, noun, show, pictures.frame_names or ())
                    return
            read, content = partial(self._read, content, entry), None
            with suppress(CancelledError):
                if entry != self._declined:
                    content = workspace.wait(f"Reading the sound and labels of {entry.name}…", read)
            self._declined = None if content else entry
            if content is None:
                self.count_through(entry.frames if isinstance(entry, ScanEntry) else 1, noun, show)
                return
        elif not self._is_stale:
            self._show = show
            return
        self._run_over(content.times, noun, show, content)

    def count_through(
        self, count: int, noun: str, show: Callable[[int], object], names: Sequence[str] = ()
    ) -> None:
        """Run over things that have no times."""
        self._names = list(names)
        self._run_over(np.arange(count) / _UNTIMED_RATE, noun, show, None)

    def release(self) -> None:
        self.count_through(1, "", lambda index: None)

    def display(self, index: int) -> None:
        """Move the cursor without calling back."""
        with QSignalBlocker(self.slider):
            self.slider.setValue(index)
        seconds, content = float(self._times[self.index]), self.details.content
        time = f"   {seconds:.3f} s" if content else ""
        self._position.setText(f"{self._noun} {self.index}{time}" if self.isEnabled() else "")
        words = content.labels_at(seconds) if content else self._names[self.index : self.index + 1]
        self.caption.setText(" · ".join(words))
        self.details.set_cursor(seconds)

    def step(self, steps: int) -> None:
        self.stop()
        self.slider.setValue(self.index + steps)

    def toggle(self) -> None:
        if self.playing or not self.isEnabled():
            self.stop()
            return
        start = self._stretch()[0]
        if self._selection or self.index == len(self._times) - 1:
            self._go(nearest_index(self._times, start))
        self._timer.start()
        self._set_clock(start if self._selection else None)
        self.play.setText("Pause")

    def stop(self) -> None:
        self._timer.stop()
        self.player.stop()
        self.play.setText("Play")

    def hideEvent(self, event: Any) -> None:
        self.stop()
        self.player.unload()

    @property
    def _selection(self) -> tuple[float, float] | None:
        return self.details.view.selection if self.details.content else None

    def _read(self, content: Content | None, entry: Entry, progress: Progress) -> Content:
        study = self._workspace.study
        content = content or Content(study, entry)
        if isinstance(entry, ScanEntry):
            times = study.scans.times(entry)
            assert times is not None
            content.read(entry, times, self._workspace.quality(entry))
        else:
            content.read(entry, study.recordings.open(entry).times, None)
        return content

    def _outdate(self) -> None:
        self._is_stale = True
        content, workspace = self.details.content, self._workspace
        if content and workspace.project and content.study is workspace.study:
            content.update(workspace.touched)

    def _run_over(
        self, times: Floats, noun: str, show: Callable[[int], object], content: Content | None
    ) -> None:
        if len(times) != len(self._times) or len(times) < 2:
            self.stop()
        self._times, self._noun, self._show, self._is_stale = times, noun, show, False
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(times) - 1)
        was_needed, is_needed = self.isEnabled(), len(times) > 1
        self.setEnabled(is_needed)
        if was_needed and not is_needed:
            self.needed.emit(False)
        self.details.follow(content if is_needed else None, times)
        self._unfold()
        if is_needed and not was_needed:  # Only now, so that the viewer is resized once.
            self.needed.emit(True)
        self.display(self.index)

    def _unfold(self) -> None:
        self.lanes.setVisible(self.details.content is not None)
        self.details.setVisible(self.details.content is not None and self.lanes.isChecked())

    def _stretch(self) -> tuple[float, float]:
        """Return what is played. The last frame is on show for as long as the others."""
        return self._selection or (self._times[0], 2 * self._times[-1] - self._times[-2])

    def _set_clock(self, seconds: float | None = None) -> None:
        self._anchor = monotonic(), self._times[self.index] if seconds is None else seconds
        if self.playing and self.details.content and (audio := self.details.content.audio):
            self.player.play(audio, self._anchor[1], self.speed)
            self._heard = self.player.seconds

    def _go_to_time(self, seconds: float) -> None:
        self.stop()
        self.slider.setValue(nearest_index(self._times, seconds))

    def _slid(self, index: int) -> None:
        self._set_clock()
        self._go(index)

    def _tick(self) -> None:
        if self._workspace.is_busy:
            return
        started, from_time = self._anchor
        time = from_time + (monotonic() - started) * self.speed
        # The sound leads. Its position moves in steps, so only a new one is up to date.
        if (heard := self.player.seconds) is not None and heard != self._heard:
            self._heard, self._anchor = (
                heard,
                (started, from_time + _PULL_TO_SOUND * (heard - time)),
            )
        start, stop = self._stretch()
        if time < stop:
            if (index := nearest_index(self._times, time)) > self.index:
                self._go(index)
        elif self.loop.isChecked():
            self._go(nearest_index(self._times, start))
            self._set_clock(start)
        else:
            self.stop()
            self._go(nearest_index(self._times, stop))

    def _go(self, index: int) -> None:
        self.display(index)
        self._controls.carry_on(lambda: self._show(index))
