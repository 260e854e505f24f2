"""Widgets that behave alike throughout the panel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from qtpy.QtCore import QSignalBlocker, QSize, Qt, QTimer
from qtpy.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QListWidget,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
)

from napari_vocaltract.io.drawing.palette import colour_of

Action = Callable[[], object]

_CHECKLIST_ROWS = 11
_NUMBER_WIDTH = 90


class Choice(QComboBox):
    """A drop-down list of Python values."""

    def __init__(self) -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def offer(self, options: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
        pairs = list(options.items() if isinstance(options, Mapping) else options)
        if pairs != self._options:
            self._options = pairs
            self.clear()
            self.addItems([text for text, _ in pairs])

    def choose(self, value: Any) -> None:
        values = [each for _, each in self._options]
        self.setCurrentIndex(values.index(value) if value in values else -1)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # Scrolling the page must not change the study.


class Line(QLineEdit):
    """A text box whose Enter is its own, and does not also reach the page's keys."""

    def __init__(self, refocus: Action) -> None:
        super().__init__()
        self._refocus = refocus
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def keyPressEvent(self, event: Any) -> None:
        super().keyPressEvent(event)
        event.accept()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._refocus()


class Number(QDoubleSpinBox):
    """A number box that acts once the number is whole, and then gives the arrow keys back."""

    def __init__(self, refocus: Action, **options: Any) -> None:
        super().__init__(**options)
        self._refocus = refocus
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumWidth(_NUMBER_WIDTH)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(_NUMBER_WIDTH, super().sizeHint().height())  # Not that of its widest number.

    def display(self, value: float) -> None:
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()

    def focusInEvent(self, event: Any) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self.selectAll)  # After the click, so that typing replaces the text.

    def keyPressEvent(self, event: Any) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()
            self._refocus()

    def mousePressEvent(self, event: Any) -> None:
        super().mousePressEvent(event)
        if QApplication.activeModalWidget():  # The step was slow, and its dialog has the release.
            self._refocus()

    def mouseReleaseEvent(self, event: Any) -> None:
        super().mouseReleaseEvent(event)
        self._refocus()  # Only the step buttons get here: clicks on the text go to its editor.


class Table(QTableWidget):
    """Rows of text, with the first column as wide as the rest allow."""

    def __init__(self, headings: Sequence[str], tip: str) -> None:
        super().__init__(0, len(headings))
        unfocused(self, tip)
        self.setHorizontalHeaderLabels(list(headings))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setMinimumHeight(90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def fill(self, rows: Sequence[Sequence[str]], editable: int | None = None) -> None:
        self.blockSignals(True)
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                if (item := self.item(row, column)) is None:
                    self.setItem(row, column, item := QTableWidgetItem())
                    if column != editable:
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                item.setText(text)
        self.blockSignals(False)

    def set_text(self, row: int, column: int, text: str) -> None:
        with QSignalBlocker(self):
            self.model().setData(self.model().index(row, column), text)


class Checklist(QListWidget):
    """Short lines in as many columns as it takes to see them all."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        unfocused(self, tip)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        line = QSize(self.fontMetrics().horizontalAdvance("✓  Upper incisor    "), 18)
        self.setGridSize(line)
        self.setFixedHeight(_CHECKLIST_ROWS * line.height() + 20)

    def fill(self, lines: Sequence[str]) -> None:
        if self.count() != len(lines):
            self.clear()
            self.addItems(lines)
        for at, text in enumerate(lines):
            self.item(at).setText(text)


def unfocused(widget: Any, tip: str) -> Any:
    """Give a control its tooltip, and leave the keyboard with the picture when it is clicked."""
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def note(text: str = "") -> QLabel:
    """Return a wrapping label that shows users' text as it is, never as markup."""
    label = QLabel(text, wordWrap=True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
    return label


def legend(words: Mapping[str, str]) -> QLabel:
    """Return a key to the colours of these structures."""
    parts = (
        f'<span style="color:{colour_of(name)}">━</span> {word}' for name, word in words.items()
    )
    return QLabel(" &nbsp; ".join(parts))
