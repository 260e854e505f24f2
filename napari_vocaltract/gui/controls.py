"""Controls whose actions report a user's error in one place, and slow work's progress."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QApplication,
    QCheckBox,
    QLineEdit,
    QProgressDialog,
    QPushButton,
    QWidget,
)

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.gui.widgets import Action, Choice, Line, Number, unfocused
from napari_vocaltract.progress import Progress

_PATIENCE_SECONDS = 0.08


class Controls:
    """Makes controls whose actions report a user's error in one place, and take no keys away."""

    def __init__(self, window: QWidget, run: Callable[[Action], None], refocus: Action) -> None:
        self._window, self.run, self.refocus = window, run, refocus
        self.is_busy = False
        """While it is set, timers must not change the project: slow work is reading it."""

    def button(self, text: str, tip: str, action: Action) -> QPushButton:
        button = unfocused(QPushButton(text), tip)
        button.clicked.connect(lambda *_: self.run(action))
        return button

    def check(self, text: str, tip: str, action: Callable[[bool], object]) -> QCheckBox:
        box = unfocused(QCheckBox(text), tip)
        box.clicked.connect(lambda *_: self.run(partial(action, box.isChecked())))
        return box

    def choice(
        self, tip: str, action: Callable[[Any], object], options: Mapping[str, Any] | None = None
    ) -> Choice:
        box = unfocused(Choice(), tip)
        box.offer(options or {})
        box.activated.connect(lambda *_: self.run(partial(action, box.value)))
        return box

    def line(self, hint: str, tip: str, action: Action = lambda: None) -> QLineEdit:
        """Return a box for text, which acts once the text is whole and then gives the keys back."""
        box = Line(self.refocus)
        box.setPlaceholderText(hint)
        box.setToolTip(tip)

        def finish() -> None:
            if box.isModified():
                box.setModified(False)
                self.run(action)

        box.editingFinished.connect(finish)
        return box

    def number(
        self,
        tip: str,
        action: Callable[[float], object],
        limits: tuple[float, float],
        suffix: str = "",
        decimals: int = 1,
        step: float = 0.5,
    ) -> Number:
        box = Number(self.refocus, toolTip=tip, suffix=suffix, decimals=decimals, singleStep=step)
        box.setRange(*limits)
        box.valueChanged.connect(lambda value: self.run(partial(action, value)))
        return box

    @contextmanager
    def busy(self, title: str) -> Iterator[Progress]:
        """Show the progress of work that turns out slow, with a button that cancels it."""
        dialog: QProgressDialog | None = None
        due = monotonic() + _PATIENCE_SECONDS

        def report(done: int, total: int) -> None:
            nonlocal dialog, due
            if monotonic() < due:
                return
            if dialog is None:
                dialog = QProgressDialog(title, "Cancel", 0, 0, self._window)
                dialog.setWindowModality(Qt.WindowModality.WindowModal)
                dialog.setAutoReset(False)
                dialog.show()
            dialog.setMaximum(total)
            dialog.setValue(done)
            QApplication.processEvents()
            due = monotonic() + _PATIENCE_SECONDS / 2
            if dialog.wasCanceled():
                raise CancelledError

        was_busy, self.is_busy = self.is_busy, True
        try:
            yield report
        finally:
            self.is_busy = was_busy
            if dialog:
                dialog.close()
                dialog.deleteLater()
