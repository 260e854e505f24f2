"""Analysing the sound on show in the background, so that zooming never waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from qtpy.QtCore import QObject, QTimer, Signal

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.audio import Audio
from napari_vocaltract.io.spectrogram import SoundView, view_sound

_POLL_MS = 15


class Listener(QObject):
    """Works on one request at a time, and then on the latest that came meanwhile."""

    heard = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view: SoundView | None = None
        self._thread = ThreadPoolExecutor(1)
        self._work: Future[SoundView] | None = None
        self._wanted: tuple[Audio, float, float, int] | None = None
        self._begun: object = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    def ask(self, audio: Audio, start: float, stop: float, columns: int) -> None:
        self._wanted = audio, start, stop, columns
        if not self._timer.isActive():
            self._timer.start()

    def forget(self) -> None:
        self.view = self._work = self._wanted = self._begun = None

    def _poll(self) -> None:
        if self._work and not self._work.done():
            return
        if self._work:
            with suppress(FileError):  # Damaged sound leaves its lanes blank.
                self.view = self._work.result()
            self._work = None
            self.heard.emit()
        if self._wanted and self._wanted != self._begun:
            self._begun = self._wanted
            self._work = self._thread.submit(view_sound, *self._wanted)
        else:
            self._timer.stop()
