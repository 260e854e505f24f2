"""The panel's way of deciding about an import: it asks."""

from pathlib import Path

from qtpy.QtWidgets import QInputDialog, QMessageBox, QWidget

from napari_vocaltract.errors import CancelledError, FileError
from napari_vocaltract.io.contours.landing import Correction
from napari_vocaltract.io.recordings import Sensors, Setup
from napari_vocaltract.project.decisions import Arrival, Decisions
from napari_vocaltract.wording import counted


class Asking(Decisions):
    """The previews load Matplotlib, so each is imported when it is first needed."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self._window = window

    def ask_rate(self, error: FileError) -> float:
        question = "This file has no times. Samples a second:"
        name = Path(error.path).name
        rate, given = QInputDialog.getDouble(self._window, name, question, 0, 0, 100_000, 3)
        if not given:
            raise CancelledError
        return rate

    def coil_setup(self, sensors: Sensors) -> Setup:
        if sensors.roles is not None:  # Our own table leaves nothing to confirm.
            return super().coil_setup(sensors)
        from napari_vocaltract.gui.dialogs.coils import CoilPreview

        preview = CoilPreview(self._window, sensors)
        preview.ask()
        assert preview.setup
        return preview.setup

    def choose_recording(self, path: Path, names: list[str]) -> str:
        question = "This file holds several recordings. Which is the scan on show?"
        name, given = QInputDialog.getItem(self._window, path.name, question, names, 0, False)
        if not given:
            raise CancelledError
        return name

    def correct(self, arrival: Arrival) -> Correction:
        from napari_vocaltract.gui.dialogs.contours import ContourPreview

        preview = ContourPreview(self._window, arrival)
        preview.ask()
        return preview.correction

    def may_replace(self, name: str, count: int) -> bool:
        question = (
            f"Replace {counted(count, 'tracing')} with the imported ones? Undo restores them."
        )
        if QMessageBox.question(self._window, name, question) != QMessageBox.StandardButton.Yes:
            raise CancelledError
        return True
