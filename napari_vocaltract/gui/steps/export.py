"""Write tables, figures, the model and the film."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QFileDialog

from napari_vocaltract.gui.steps.step import Desk, Step
from napari_vocaltract.gui.widgets import column, note
from napari_vocaltract.io.contours import ContourFormat
from napari_vocaltract.project.exports import Export, export
from napari_vocaltract.project.recordings import RecordingEntry

_TABLE = "Table (*.csv)"
_FIGURE = "Picture (*.png);;Drawing (*.svg);;Document (*.pdf)"
_FILM = "Film (*.mp4);;GIF (*.gif)"
_CONTOUR_KINDS: dict[str, ContourFormat] = {
    _TABLE: "table",
    "EdgeTrak (*.con)": "edgetrak",
    "AAA Cartesian (*.tsv)": "aaa",
    "DeepLabCut labels (*.csv)": "deeplabcut",
    "ImageJ (*.zip)": "imagej",
}


class _Product(NamedTuple):
    what: Export
    tip: str
    kinds: str
    pictures_needed: int
    needs_recording: bool = False
    of_one_scan: bool = False


_PRODUCTS = {
    "Tracings…": _Product("tracings", "Every traced point of every scan", _TABLE, 1),
    "This scan's tracings…": _Product(
        "tracings", "Also for other programs", ";;".join(_CONTOUR_KINDS), 1, of_one_scan=True
    ),
    "Palate…": _Product("palate", "As built under Track", _TABLE, 2, of_one_scan=True),
    "Aligned tracings…": _Product("aligned", "With head movement removed, in mm", _TABLE, 2),
    "Alignment figure…": _Product("alignment-figure", "All scans, before and after", _FIGURE, 2),
    "Model…": _Product("model", "For `vocaltract animate` and Python", "Model (*.model)", 2),
    "Model figure…": _Product("model-figure", "The first components", _FIGURE, 2),
    "Tongue model…": _Product("tongue-model", "For `predict` and `adapt`", "Model (*.model)", 0),
    "Landmark figure…": _Product("tongue-figure", "Where to glue the coils", _FIGURE, 0),
    "Landmark study…": _Product(
        "tongue-report", "Error by landmarks and by adaptation data, on your tracings", _FIGURE, 2
    ),
    "Whole tongues…": _Product("tongues", "From the coils alone, at every sample", _TABLE, 0, True),
    "Coil table…": _Product("coils", "The recording in anatomical mm", _TABLE, 0, True),
    "Coil figure…": _Product("placement-figure", "The coils on the mean shape", _FIGURE, 2, True),
    "Animated contours…": _Product("animation", "Every structure at every sample", _TABLE, 2, True),
    "Film…": _Product("film", "The animation over the scan", _FILM, 2, True),
}


class ExportStep(Step):
    title = "Export"
    tip = "Write tables, figures, models and films"

    def __init__(self, desk: Desk, recording: Callable[[], RecordingEntry | None]) -> None:
        super().__init__(desk)
        self._recording = recording
        self._folder: Path | None = None
        self._why_not = note()
        self._buttons = {
            product: self.controls.button(text, product.tip, partial(self._export, product))
            for text, product in _PRODUCTS.items()
        }
        self.setLayout(column(*self._buttons.values(), self._why_not, None))

    def obstacle(self) -> str | None:
        return None if self.workspace.project else super().obstacle()

    def advice(self) -> str:
        return "The project is always saved. These write files for other programs."

    def refresh(self) -> None:
        if self.workspace.scan:
            super().refresh()
        pictures = sum(map(self.workspace.study.has_traced_pictures, (1, 2)))
        recording = self._recording()
        for product, button in self._buttons.items():
            has_recording = recording is not None or not product.needs_recording
            button.setEnabled(pictures >= product.pictures_needed and has_recording)
        reasons = ["An alignment and a model need two traced pictures."] * (pictures < 2)
        if recording:
            reasons.append(f"The last five are of {recording.name}, as chosen under Animate.")
        else:
            reasons.append("The last five need a coil recording: load one under Animate.")
        self._why_not.setText(" ".join(reasons))

    def _export(self, product: _Product) -> None:
        study = self.workspace.study
        recording = self._recording() if product.needs_recording else None
        scan = self.workspace.shown() if product.of_one_scan else None
        stem = subject.name if (subject := recording or scan) else study.store.path.stem
        start = (self._folder or study.store.path.parent) / f"{stem} {product.what}"
        name, kind = QFileDialog.getSaveFileName(
            self, "Export", f"{start}{_suffix(product.kinds)}", product.kinds
        )
        if name:
            path = Path(name if Path(name).suffix else name + _suffix(kind or product.kinds))
            chosen = _CONTOUR_KINDS.get(kind) if kind != _TABLE else None
            with self.controls.busy(f"Writing {path.name}…") as progress:
                notes = export(
                    study, product.what, path, recording, progress, scan=scan, contour_format=chosen
                )
            self._folder = path.parent
            self.desk.say(" ".join([f"Wrote {path}.", *notes]))


def _suffix(kinds: str) -> str:
    return kinds[kinds.index("*") + 1 : kinds.index(")")]
