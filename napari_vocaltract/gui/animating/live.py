"""Live ultrasound: a thread follows the frames, and the window draws the newest."""

from collections import deque
from collections.abc import Callable
from functools import partial
from threading import Thread

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.layouts import row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.project.modelling.live import Live, LiveFrame, live_from_study
from napari_vocaltract.project.scan_entry import ScanEntry

_POLL_MS = 8


class LiveControls(QWidget):
    def __init__(self, page: Step, draw: Callable[[LiveFrame], None]) -> None:
        super().__init__()
        self._page, self._draw = page, draw
        self.scan: ScanEntry | None = None
        self._live: Live | None = None
        self._newest: deque[LiveFrame | Exception | None] = deque(maxlen=1)
        self.source = page.controls.line(
            "Device, address or file",
            "A capture device's number or name, a stream's address, or a file, with the same "
            "picture as this film. Leave it empty to replay the film.",
        )
        self.button = page.controls.button(
            "Go live", "Follow new frames, with what this film's tracings teach (L)", self.toggle
        )
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        page.workspace.leaving.connect(self.stop)
        self.setLayout(row(self.source, self.button))

    @property
    def running(self) -> bool:
        return self._live is not None

    def toggle(self) -> None:
        if self.running or self.scan is None:
            self.stop()
            return
        self._page.desk.timeline.stop()
        source = self.source.text().strip() or None
        start = partial(live_from_study, self._page.workspace.study, self.scan, source)
        self._live = self._page.workspace.wait("Learning the speaker…", lambda progress: start())
        self._newest = deque(maxlen=1)
        Thread(target=_follow, args=(self._live, self._newest), daemon=True).start()
        self._timer.start()
        self.button.setText("Stop")
        self._page.controls.refocus()

    def stop(self) -> None:
        if self._live:
            self._live.close()
        self._live = None
        self._timer.stop()
        self.button.setText("Go live")

    def _poll(self) -> None:
        if self._newest and not self._page.workspace.is_busy:
            self._page.controls.carry_on(self._take)

    def _take(self) -> None:
        if isinstance(newest := self._newest.pop(), LiveFrame):
            self._draw(newest)
            return
        self.stop()
        if newest:
            raise newest
        self._page.desk.say("The frames have ended.")


def _follow(live: Live, newest: deque[LiveFrame | Exception | None]) -> None:
    try:
        for frame in live.frames():
            newest.append(frame)
        newest.append(None)
    except Exception as error:  # The window's thread raises it.
        newest.append(error)
