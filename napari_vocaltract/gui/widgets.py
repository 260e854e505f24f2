"""Controls that behave alike throughout the panel."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any

from qtpy.QtCore import QSignalBlocker, QSize, Qt, QTimer
from qtpy.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QProgressDialog,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.io.palette import colour_of
from napari_vocaltract.progress import Progress

Action = Callable[[], object]
Item = QWidget | QLayout

_CHECKLIST_ROWS = 11
_NUMBER_WIDTH = 90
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
    ) -> "Choice":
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
    ) -> "Number":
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


def row(*items: Item, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin)


def column(*items: Item | None, margin: int = 0) -> QVBoxLayout:
    """Stack items. Lists take up the spare height; so does a None among the items."""
    return _filled(QVBoxLayout(), items, margin)


def grid(*widgets: QWidget) -> QGridLayout:
    """Lay out buttons in two columns."""
    layout = QGridLayout()
    layout.setSpacing(4)
    for place, widget in enumerate(widgets):
        layout.addWidget(widget, *divmod(place, 2))
    return layout


def form(*rows: tuple[str, Item]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for label, item in rows:
        layout.addRow(label, item)
    return layout


def boxed(layout: QLayout) -> QWidget:
    """Return a layout as a widget, which can be hidden or disabled as a whole."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def folded(title: str, layout: QLayout) -> QCollapsible:
    section = QCollapsible(title)
    unfocused(section.toggleButton(), f"Show or hide: {title}")
    for inner in section.findChildren(QLayout):
        inner.setContentsMargins(0, 0, 0, 0)
    section.addWidget(boxed(layout))
    section.collapse(animate=False)
    return section


def _filled(layout: Any, items: Iterable[Item | None], margin: int) -> Any:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, isinstance(item, Table | QScrollArea))
    return layout
