"""Slow work runs in a thread, while the window shows its progress and offers to cancel it."""

import gc
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from time import monotonic

from qtpy.QtCore import QObject, QPoint, QRect, Qt, QTimer
from qtpy.QtWidgets import QApplication, QDialog, QProgressBar, QPushButton, QWidget

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.widgets import note, unfocused
from napari_vocaltract.progress import Progress

_PATIENCE_SECONDS = 0.05
_TURN_SECONDS = 0.015
_LATE_SECONDS = 0.7
_SWITCH_SECONDS = 0.0005
_BAR_STEPS = 1000


class ProgressDialog(QDialog):
    """Unlike Qt's own, it stays after Cancel, and so keeps the user off work that is ending."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Vocal tract")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(360)
        self.is_cancelled = False
        self.title, self._bar = note(), QProgressBar(textVisible=False)
        self.cancel = unfocused(QPushButton("Cancel", autoDefault=False), "Stop this (Esc)")
        self.cancel.clicked.connect(self.reject)
        self.setLayout(column(self.title, row(self._bar, self.cancel), margin=12))

    def display(self, title: str, share: float | None) -> None:
        self.title.setText("Stopping…" if self.is_cancelled else title)
        self.cancel.setEnabled(not self.is_cancelled)
        self._bar.setMaximum(0 if share is None else _BAR_STEPS)
        self._bar.setValue(int(_BAR_STEPS * (share or 0)))
        self.show()

    def reject(self) -> None:
        self.is_cancelled = True


class Waiter(QObject):
    """Waits that follow each other at once share one dialog, and the patience before it opens."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self.dialog = window, ProgressDialog(window)
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._share: float | None = None
        self._due: float | None = None
        self._cancel_was: tuple[QRect, float] | None = None
        self._ending = QTimer(self, singleShot=True, interval=0)
        self._ending.timeout.connect(self._end)

    def wait[Result](self, title: str, work: Callable[[Progress], Result]) -> Result:
        """Return what the work does. Once it is cancelled, its next report raises."""
        self._ending.stop()
        self._share, self.dialog.is_cancelled = None, False
        with _favouring_the_window(), ThreadPoolExecutor(1) as thread:
            future = thread.submit(work, self._report)
            future.add_done_callback(lambda _: self._errands.put(lambda: None))
            try:
                while not future.done():
                    self._take_a_turn(title)
            finally:
                self.dialog.is_cancelled = not future.done()  # As after Ctrl+C.
                self._ending.start()
        return future.result()

    def on_window[Result](self, question: Callable[[], Result]) -> Result:
        """For the work to call: have the window's thread ask the user something."""
        self._report(0, 0)
        answer: Future[Result] = Future()

        def ask() -> None:
            self._due = None
            self.dialog.hide()  # Not `_end`, whose window would take the question's focus.
            try:
                result = question()
            except BaseException as error:
                answer.set_exception(error)
            else:
                gc.freeze()  # The question's widgets too.
                answer.set_result(result)

        self._errands.put(ask)
        return answer.result()

    def has_just_covered(self, place: QPoint) -> bool:
        """Say whether a click at this place on the screen was a late one meant for Cancel."""
        if self._cancel_was is None:
            return False
        box, when = self._cancel_was
        return box.contains(place) and monotonic() < when + _LATE_SECONDS

    def _take_a_turn(self, title: str) -> None:
        self._due = self._due or monotonic() + _PATIENCE_SECONDS
        errand = None
        with suppress(Empty):
            errand = self._errands.get(timeout=_TURN_SECONDS)
        if errand:
            errand()
        elif monotonic() >= self._due:
            self.dialog.display(title, self._share)
            QApplication.processEvents()

    def _report(self, done: int, total: int) -> None:
        if total:
            self._share = done / total
        if self.dialog.is_cancelled:
            raise CancelledError

    def _end(self) -> None:
        self._due = None
        if self.dialog.isVisible():
            was_active = self.dialog.isActiveWindow()
            cancel = self.dialog.cancel
            self._cancel_was = QRect(cancel.mapToGlobal(QPoint()), cancel.size()), monotonic()
            self.dialog.hide()
            if was_active:
                self._window.activateWindow()


@contextmanager
def _favouring_the_window() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)  # One repaint asks for Python's lock dozens of times.
    gc.freeze()  # A collection in the thread would go through, and could delete, the widgets.
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual)
