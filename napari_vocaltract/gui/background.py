"""Tracking while the window stays free."""

from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Any

from qtpy.QtCore import QObject, QTimer

from napari_vocaltract.project.tracking.runs import TrackingRun

_POLL_MS = 30
_CHUNKS_IN_HAND = 4


class BackgroundRun(QObject):
    """A thread gathers results, and the window's own thread, which owns the project, takes them."""

    def __init__(self, parent: QObject, run: TrackingRun, poll: Callable[[], None]) -> None:
        super().__init__(parent)
        self.run, self.finished = run, False
        self._stopped = Event()
        self._results: Queue[Any] = Queue(_CHUNKS_IN_HAND)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(poll)
        self._timer.start()
        Thread(target=self._gather, daemon=True).start()

    @property
    def has_result(self) -> bool:
        return not self._results.empty()

    def take(self) -> Any:
        """Return the next result, or None if there is none. A worker's error is raised here."""
        try:
            result = self._results.get_nowait()
        except Empty:
            return None
        if result is None or isinstance(result, Exception):
            self.stop()
            if result:
                raise result
        return result

    def stop(self) -> None:
        self.finished = True
        self._stopped.set()
        self._timer.stop()

    def _gather(self) -> None:
        try:
            with closing(self.run.results()) as results:
                for result in results:
                    if not self._hand_over(result):
                        return
            self._hand_over(None)
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, item: object) -> bool:
        while not self._stopped.is_set():
            with suppress(Full):
                self._results.put(item, timeout=0.1)
                return True
        return False
