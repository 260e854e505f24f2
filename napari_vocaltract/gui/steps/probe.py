"""On the Align page: probe and head movement between ultrasound blocks."""

from functools import partial

from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import Table, note
from napari_vocaltract.project.modelling.probe import ProbeCorrection, correct_probe


class ProbeControls(QWidget):
    def __init__(self, page: Step) -> None:
        super().__init__()
        self._workspace, controls = page.workspace, page.controls
        self.by = controls.choice(
            "What every block has: a palate from a swallow or traced, or a traced bite plane",
            lambda _: None,
            {"By the palate": "palate", "By the bite plane": "bite-plane"},
        )
        correct = controls.button(
            "Correct probe movement", "Tables and figures then share one frame", self._correct
        )
        self.table = Table(("Block", "Turn (°)", "Forward", "Up", "Residual"), "Lengths are in mm")
        self.table.setMinimumHeight(130)
        self._notes = note()
        self.setLayout(column(row(self.by, correct), self.table, self._notes))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)

    def refresh(self, found: ProbeCorrection | None) -> None:
        self.setVisible(any(scan.modality == "ultrasound" for scan in self._workspace.scans))
        self.table.setVisible(found is not None)
        self.table.fill(
            [[name, *rest[:4]] for name, _, *rest in found.table()[1:]] if found else []
        )
        stale = ["A scale or a curve has changed since."] if found and not found.up_to_date else []
        self._notes.setText(" ".join([*stale, *(found.notes if found else ())]))
        if found:
            self.by.choose(found.by)

    def _correct(self) -> None:
        study = self._workspace.study
        if self.by.value == "bite-plane" and "bite_plane" not in study.structures():
            study.add_structure("bite_plane")
            raise VocalTractError(
                "in each block, trace Bite plane where the tongue lies on the plate"
            )
        self._workspace.wait("Matching the blocks…", partial(correct_probe, study, self.by.value))
