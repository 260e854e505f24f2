"""The panel on a small laptop's screen."""

import pytest
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QWidget,
)
from superqt import QCollapsible

import napari_vocaltract as vt

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QSlider)


def own_widgets(user):
    """Yield what is on show, without the parts that a control is made of."""
    for root in (user.panel, user.panel.timeline):
        for widget in root.findChildren(QWidget):
            is_part = isinstance(widget.parent(), CONTROLS) or isinstance(widget, QHeaderView)
            if widget.isVisible() and not is_part:
                yield widget


def text_of(widget):
    return widget.currentText() if isinstance(widget, QComboBox) else widget.text()


def is_cut_off(widget):
    if widget.x() + widget.width() > widget.parentWidget().width():
        return True
    room = widget.width()
    if isinstance(widget, QAbstractSpinBox):
        room = widget.lineEdit().width() - 4
    elif isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = (
            widget.style()
            .subControlRect(QStyle.ComplexControl.CC_ComboBox, option, field, widget)
            .width()
        )
    elif isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(room) > widget.height()
    elif isinstance(widget, QLabel | QAbstractButton):
        return widget.minimumSizeHint().width() > room + 6  # Padding may shrink.
    else:
        return False
    return widget.fontMetrics().horizontalAdvance(text_of(widget)) > room


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_nothing_is_cut_off_and_every_control_has_a_tooltip(user, project, samples, theme):
    study, panel = project.study(), user.panel
    (film,) = study.scans.add([samples / "ultrasound/ask_tom.mp4"])
    study.scans.calibrate(film, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    study.tokens.set(film.id, vt.read_labels(samples / "ema/ask_tom.TextGrid"))
    vt.import_contours(study, vt.read_contours(samples / "truth/ultrasound.csv"), film)
    user.viewer.theme = theme
    panel.open([project.path])
    for section in panel.findChildren(QCollapsible):
        section.expand(animate=False)
    faults = set()
    for scan in (panel.workspace.scans[1], panel.workspace.scans[-1]):
        panel.workspace.go_to(scan)
        for step in panel.steps:
            user.tab(step)
            for _ in range(4):  # A change of size passes one layout a turn.
                user.wait(10)
            assert (user.window.width(), user.window.height()) == (1366, 768)
            for widget in own_widgets(user):
                if isinstance(widget, CONTROLS) and not widget.toolTip():
                    faults.add((step.title, "no tooltip", type(widget).__name__))
                if isinstance(widget, (*CONTROLS, QLabel)) and is_cut_off(widget):
                    faults.add((step.title, "cut off", text_of(widget)[:40]))
    assert not faults, "\n".join(map(str, sorted(faults)))
