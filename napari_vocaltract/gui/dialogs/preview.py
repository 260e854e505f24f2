"""A dialog with a plot that follows its controls."""

from typing import Self

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QLayout, QWidget

from napari_vocaltract.errors import CancelledError, VocalTractError
from napari_vocaltract.gui.controls import Controls
from napari_vocaltract.gui.layouts import boxed, column, row
from napari_vocaltract.gui.widgets import Action, note

_SIDE_WIDTH = 330


class Preview(QDialog):
    """Import can be pressed only while the controls give a result."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.controls = Controls(self.run, self.setFocus)
        self.figure = Figure(layout="constrained")
        self.plot = FigureCanvasQTAgg(self.figure)
        self.notes = note()
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok = self._buttons.addButton("Import", QDialogButtonBox.ButtonRole.AcceptRole)
        self._buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self.ok.setDefault(True)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self.resize(1000, 620)

    def lay_out(self, controls: QLayout) -> None:
        side = boxed(column(controls, self.notes, self._buttons))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(self.plot, side, margin=8))
        self.run(lambda: None)

    def run(self, action: Action) -> None:
        """Make a change, and show what comes of it."""
        try:
            action()
            lines, usable = self.refresh(), True
        except VocalTractError as error:
            lines, usable = [str(error)], False
        self.notes.setText("\n\n".join(lines))
        self.ok.setEnabled(usable)
        self.plot.draw_idle()

    def refresh(self) -> list[str]:
        """Redraw, and return what the user should know."""
        raise NotImplementedError

    def ask(self) -> Self:
        """Return once the user has pressed Import."""
        accepted = self.exec()
        self.deleteLater()
        if not accepted:
            raise CancelledError
        return self
