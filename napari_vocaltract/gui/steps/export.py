"""Write tables, figures, the model and the film."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QFileDialog

from napari_vocaltract.gui.steps.step import Desk, Step
from napari_vocaltract.gui.widgets import column, note
from napari_vocaltract.project.exports import Export, export
from napari_vocaltract.project.recordings import RecordingEntry

_TABLE = "Table (*.csv)"
_FIGURE = "Picture (*.png);;Drawing (*.svg);;Document (*.pdf)"


class _Product(NamedTuple):
    text: str
    tip: str
    kinds: str
    pictures_needed: int
    needs_recording: bool = False


_PRODUCTS: dict[Export, _Product] = {
    "tracings": _Product("Tracings…", "Every traced point, as traced", _TABLE, 1),
    "aligned": _Product("Aligned tracings…", "With head movement removed, in mm", _TABLE, 2),
    "alignment-figure": _Product("Alignment figure…", "All scans, before and after", _FIGURE, 2),
    "model": _Product("Model…", "For `vocaltract animate` and Python", "Model (*.model)", 2),
    "model-figure": _Product("Model figure…", "The first components", _FIGURE, 2),
    "placement-figure": _Product("Coil figure…", "The coils over the mean shape", _FIGURE, 2, True),
    "animation": _Product("Animated contours…", "Every structure at every sample", _TABLE, 2, True),
    "film": _Product("Film…", "The animation over the scan", "Film (*.mp4);;GIF (*.gif)", 2, True),
}


class ExportStep(Step):
    title = "Export"

    def __init__(self, desk: Desk, recording: Callable[[], RecordingEntry | None]) -> None:
        super().__init__(desk)
        self._recording = recording
        self._folder: Path | None = None
        self._why_not = note()
        self.buttons = {
            what: self.controls.button(product.text, product.tip, partial(self._export, what))
            for what, product in _PRODUCTS.items()
        }
        self.setLayout(column(*self.buttons.values(), self._why_not, None))

    def obstacle(self) -> str | None:
        return self.lack_of_pictures(1)

    def advice(self) -> str:
        return "The project is always saved. These write files for other programs."

    def refresh(self) -> None:
        super().refresh()
        pictures = 2 if self.workspace.study.has_traced_pictures(2) else 1
        recording = self._recording()
        for what, product in _PRODUCTS.items():
            has_recording = recording is not None or not product.needs_recording
            self.buttons[what].setEnabled(pictures >= product.pictures_needed and has_recording)
        if pictures < 2:
            self._why_not.setText("The others need at least two traced pictures.")
        elif recording is None:
            self._why_not.setText("The last three need a coil recording: load one under Animate.")
        else:
            self._why_not.setText(f"The last three are of {recording.name}, as chosen in Animate.")

    def _export(self, what: Export) -> None:
        study, product, recording = self.workspace.study, _PRODUCTS[what], self._recording()
        stem = recording.name if recording and product.needs_recording else study.store.path.stem
        start = (self._folder or study.store.path.parent) / f"{stem} {what}{_suffix(product.kinds)}"
        name, kind = QFileDialog.getSaveFileName(self, product.text[:-1], str(start), product.kinds)
        if name:
            path = Path(name if Path(name).suffix else name + _suffix(kind or product.kinds))
            with self.controls.busy(f"Writing {path.name}…") as progress:
                notes = export(study, what, path, recording, progress)
            self._folder = path.parent
            self.desk.say(" ".join([f"Wrote {path}.", *notes]))


def _suffix(kinds: str) -> str:
    return kinds[kinds.index("*") + 1 : kinds.index(")")]
