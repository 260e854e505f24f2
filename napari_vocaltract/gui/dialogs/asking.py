"""The panel's way of deciding about an import: it asks."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QInputDialog, QMessageBox, QWidget

from napari_vocaltract.errors import CancelledError, FileError
from napari_vocaltract.gui.waiting import Waiter
from napari_vocaltract.io.contours.landing import Correction
from napari_vocaltract.io.recordings import Sensors, Setup
from napari_vocaltract.project.decisions import Arrival, Decisions
from napari_vocaltract.wording import counted


class Asking(Decisions):
    """It is called from the waiter's thread, where the previews can take their time to load."""

    def __init__(self, window: QWidget, waiter: Waiter) -> None:
        super().__init__()
        self._window, self._ask = window, waiter.on_window

    def ask_rate(self, error: FileError) -> float:
        name, question = Path(error.path).name, "This file has no times. Samples a second:"
        rate, given = self._ask(
            partial(QInputDialog.getDouble, self._window, name, question, 0, 0, 100_000, 3)
        )
        if not given:
            raise CancelledError
        return rate

    def coil_setup(self, sensors: Sensors) -> Setup:
        if sensors.roles is not None:  # Our own table leaves nothing to confirm.
            return super().coil_setup(sensors)
        from napari_vocaltract.gui.dialogs.coils import CoilPreview

        setup = self._ask(lambda: CoilPreview(self._window, sensors).ask().setup)
        assert setup
        return setup

    def choose_recording(self, path: Path, names: list[str]) -> str:
        question = "This file holds several recordings. Which is the scan on show?"
        name, given = self._ask(
            partial(QInputDialog.getItem, self._window, path.name, question, names, 0, False)
        )
        if not given:
            raise CancelledError
        return name

    def correct(self, arrival: Arrival) -> Correction:
        from napari_vocaltract.gui.dialogs.contours import ContourPreview

        suggestion = arrival.suggestion()
        return self._ask(lambda: ContourPreview(self._window, arrival, suggestion).ask().correction)

    def may_replace(self, name: str, count: int) -> bool:
        question = (
            f"Replace {counted(count, 'tracing')} with the imported ones? Undo restores them."
        )
        answer = self._ask(partial(QMessageBox.question, self._window, name, question))
        if answer != QMessageBox.StandardButton.Yes:
            raise CancelledError
        return True
