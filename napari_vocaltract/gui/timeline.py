"""The bar under the picture: play, scrub and step through frames or samples."""

from collections.abc import Callable, Iterable
from time import monotonic

import numpy as np
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtWidgets import QLabel, QSizePolicy, QSlider, QWidget

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.player import Player
from napari_vocaltract.gui.strip import QualityStrip
from napari_vocaltract.gui.widgets import Controls, column, note, row, unfocused
from napari_vocaltract.io.audio import Audio

_TICK_MS = 16
_UNTIMED_RATE = 5.0
_PULL_TO_SOUND = 0.3


class Timeline(QWidget):
    """Plays on a clock: when drawing is slow it drops frames, and never slows down."""

    needed = Signal(bool)
    """Sent when there comes to be, or ceases to be, anything to play."""

    def __init__(self, controls: Controls) -> None:
        super().__init__()
        self._controls = controls
        self._times: Floats = np.zeros(1)
        self._timed, self._noun = False, "frame"
        self._show: Callable[[int], object] = lambda index: None
        self._labels: Callable[[int], Iterable[str]] = lambda index: ()
        self._sound: Callable[[], Audio | None] = lambda: None
        self._audio: Audio | None = None
        self._heard: float | None = None
        self.player = Player(self)
        self.strip = QualityStrip()
        self.caption = note()
        self.caption.setWordWrap(False)
        self.caption.setFixedWidth(200)
        self.caption.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._anchor = (0.0, 0.0)
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self.play = controls.button("Play", "Play or pause (K)", self.toggle)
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
        self.loop.setChecked(True)
        self.setLayout(
            row(
                self.play,
                column(self.slider, self.strip),
                self.caption,
                self._position,
                self._speed,
                self.loop,
                margin=3,
            )
        )
        self.setMaximumHeight(52)

    @property
    def index(self) -> int:
        return int(self.slider.value())

    @property
    def speed(self) -> float:
        return float(self._speed.value)

    @property
    def playing(self) -> bool:
        return bool(self._timer.isActive())

    def follow(
        self,
        count: int,
        times: Floats | None,
        noun: str,
        show: Callable[[int], object],
        labels: Callable[[int], Iterable[str]] = lambda index: (),
        sound: Callable[[], Audio | None] = lambda: None,
    ) -> None:
        """Run over `count` frames from now on, calling `show` when the user or the clock moves.

        `labels` gives the words to show beside a frame. `sound` is asked when play starts.
        """
        self._timed, self._noun, self._show, self._labels = times is not None, noun, show, labels
        self._sound = sound
        if count != len(self._times):
            self.stop()
        self._times = np.arange(count) / _UNTIMED_RATE if times is None else times
        self.slider.blockSignals(True)
        self.slider.setMaximum(count - 1)
        self.slider.blockSignals(False)
        if (count > 1) != self.isEnabled():
            self.setEnabled(count > 1)
            self.needed.emit(count > 1)
        if count < 2:
            self.stop()
        self.display(self.index)

    def release(self) -> None:
        self.follow(1, None, "", lambda index: None)

    def display(self, index: int) -> None:
        """Move the cursor without calling back."""
        self.slider.blockSignals(True)
        self.slider.setValue(index)
        self.slider.blockSignals(False)
        time = f"   {self._times[self.index]:.3f} s" if self._timed else ""
        self._position.setText(f"{self._noun} {self.index}{time}" if self.isEnabled() else "")
        self.caption.setText(" · ".join(self._labels(self.index)))

    def step(self, steps: int) -> None:
        self.stop()
        self.slider.setValue(self.index + steps)

    def toggle(self) -> None:
        if self.playing or not self.isEnabled():
            self.stop()
        else:
            self._audio = self._sound() if self._timed else None
            if self.index == len(self._times) - 1:
                self.display(0)
            self._timer.start()
            self._set_clock()
            self.play.setText("Pause")

    def stop(self) -> None:
        self._timer.stop()
        self.player.stop()
        self.play.setText("Play")

    def _set_clock(self) -> None:
        self._anchor = monotonic(), self._times[self.index]
        if self.playing and self._audio:
            self.player.play(self._audio, self._anchor[1], self.speed)
            self._heard = self.player.seconds

    def _slid(self, index: int) -> None:
        self._set_clock()
        self._go(index)

    def _tick(self) -> None:
        started, from_time = self._anchor
        time = from_time + (monotonic() - started) * self.speed
        # The sound leads. Its position moves in steps, so only a new one is up to date.
        if (heard := self.player.seconds) is not None and heard != self._heard:
            self._heard, self._anchor = (
                heard,
                (started, from_time + _PULL_TO_SOUND * (heard - time)),
            )
        # The last frame is on show for as long as the others.
        if time < self._times[-1] + (self._times[-1] - self._times[-2]):
            index = int(np.searchsorted(self._times, time, side="right")) - 1
            if index > self.index:
                self._go(index)
        elif self.loop.isChecked():
            self._go(0)
            self._set_clock()
        else:
            self.stop()
            self._go(len(self._times) - 1)

    def _go(self, index: int) -> None:
        self.display(index)
        self._controls.run(lambda: self._show(index))
