"""On the Trace page: each phone's coil scatter over its scan, and proposed coil points."""

from functools import partial

from qtpy.QtWidgets import QMenu, QWidget

from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.gui.layouts import row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.project.modelling.coil_points import PhoneScatter, propose_study_points


class CoilPoints(QWidget):
    def __init__(self, page: Step) -> None:
        super().__init__()
        self._page, controls = page, page.controls
        self._scatter: PhoneScatter | None = None
        self.shown = controls.check(
            "Coil scatter",
            "Where the coils were in the middle of this scan's phone",
            lambda _: self._reload(),
        )
        self.propose = controls.button(
            "Propose coil points", "Put every coil on its contour, in all scans", lambda: None
        )
        self.propose.setMenu(menu := QMenu(self))
        for text, replace in (
            ("Where there are none", False),
            ("All that I have not dragged", True),
        ):
            action = partial(controls.run, partial(self._propose, replace))
            menu.addAction(text).triggered.connect(lambda *_, run=action: run())
        self.setLayout(row(self.shown, self.propose))

    def forget(self) -> None:
        self._scatter = None
        self.shown.setChecked(False)

    def draw(self) -> None:
        workspace = self._page.workspace
        self.setVisible(
            workspace.shown().modality == "mri" and bool(workspace.study.recordings.all())
        )
        dots: Shape = self._scatter.on(workspace.site) if self._scatter else {}
        self._page.canvas.show_scatter(dots)

    def _reload(self) -> None:
        wanted, workspace = self.shown.isChecked(), self._page.workspace
        self.forget()
        if wanted:
            find = partial(PhoneScatter, workspace.study, workspace.recording())
            self._scatter = workspace.wait("Placing the coils…", find)
            self.shown.setChecked(True)
        self.draw()

    def _propose(self, replace: bool) -> None:
        workspace = self._page.workspace
        propose = partial(
            propose_study_points, workspace.study, replace, recording=workspace.recording()
        )
        notes = workspace.wait("Placing the coils…", propose)
        self.shown.setChecked(True)
        self._reload()
        self._page.desk.say(" ".join(["Drag any point that is wrong, and propose again.", *notes]))
