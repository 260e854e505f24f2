"""Rows, columns and folding sections, with the panel's spacing."""

from collections.abc import Iterable
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible

from napari_vocaltract.gui.widgets import Table, unfocused

Item = QWidget | QLayout

_NOTE_LINES = 4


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


def capped(label: QLabel) -> QScrollArea:
    """Return a note that scrolls once it is more than a few lines long."""
    area = unfocused(QScrollArea(widgetResizable=True), "")
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setFixedHeight(_NOTE_LINES * label.fontMetrics().lineSpacing() + 8)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    area.setWidget(label)
    return area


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
