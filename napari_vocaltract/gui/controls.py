"""Controls whose actions report a user's error in one place."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from qtpy.QtWidgets import QCheckBox, QLineEdit, QPushButton

from napari_vocaltract.gui.widgets import Action, Choice, Line, Number, unfocused


class Controls:
    """Makes controls whose actions report a user's error in one place, and take no keys away."""

    def __init__(self, run: Callable[..., None], refocus: Action) -> None:
        self.run, self.refocus = run, refocus

    def carry_on(self, action: Action) -> None:
        """Run a timer's action, which leaves the last message on show."""
        self.run(action, asked=False)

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
