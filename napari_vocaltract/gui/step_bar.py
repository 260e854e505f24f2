"""The buttons that choose a page, in two rows so that they fit a narrow panel."""

from collections.abc import Sequence

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QButtonGroup, QPushButton, QWidget

from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import unfocused

_FIRST_ROW = 5


class StepBar(QWidget):
    changed = Signal()

    def __init__(self, steps: Sequence[Step]) -> None:
        super().__init__()
        self._steps, self._group = steps, QButtonGroup(self)
        self.buttons = {step: unfocused(QPushButton(), step.tip) for step in steps}
        for number, button in enumerate(self.buttons.values()):
            button.setCheckable(True)
            self._group.addButton(button, number)
        self.choose(steps[0])
        self._group.idToggled.connect(lambda _, checked: checked and self.changed.emit())
        self._group.idPressed.connect(self._enter_again)
        buttons = list(self.buttons.values())
        self.setLayout(column(row(*buttons[:_FIRST_ROW]), row(*buttons[_FIRST_ROW:])))
        self.setStyleSheet("QPushButton { padding: 2px; min-height: 14px; border-radius: 0 }")

    @property
    def current(self) -> Step:
        return self._steps[self._group.checkedId()]

    def choose(self, step: Step) -> None:
        self.buttons[step].setChecked(True)

    def _enter_again(self, number: int) -> None:
        if number == self._group.checkedId():
            self.changed.emit()

    def refresh(self) -> None:
        for step, button in self.buttons.items():
            button.setText(f"{step.title}{' ✓' * step.is_done()}")
