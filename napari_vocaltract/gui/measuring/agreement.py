"""Comparing two sets of tracings, and retracing a sample blind."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.layouts import column, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.project.reporting import agreement
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted, listed


class AgreementControls(QWidget):
    def __init__(self, page: Step) -> None:
        super().__init__()
        self._page, self._workspace, controls = page, page.workspace, page.controls
        self.other = controls.choice("The tracing set to compare this one with", lambda _: None)
        self._compare = controls.button("Compare", "What people traced in both", self._show)
        self.count = controls.number(
            "How many pictures to retrace", lambda _: None, (1, 9999), "", 0, 1
        )
        self.count.display(10)
        retrace = controls.button(
            "Retrace blind", "Trace a random sample again in a new, empty set", self._start
        )
        self.result = note()
        self.result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(
            column(row(self.other, self._compare), row(self.count, retrace), self.result)
        )

    def refresh(self) -> None:
        project, study = self._workspace.project, self._workspace.study
        sets = project.tracing_sets() if project else {}
        others = {name: each for name, each in sets.items() if each != study.tracing_set}
        self.other.offer(others)
        self._compare.setEnabled(bool(others))
        if original := agreement.retraced_from(study):
            self.other.choose(original.tracing_set)
        self.result.clear()

    def _show(self) -> None:
        study = self._workspace.study
        other = Study(study.store, study.speaker, self.other.value)
        found = self._workspace.wait("Comparing…", partial(agreement.compare_sets, study, other))
        self.result.setText(" ".join([found.sentence(), *found.notes()]))

    def _start(self) -> None:
        if project := self._workspace.project:
            again = agreement.start_retrace(project, self._workspace.study, int(self.count.value()))
            self._workspace.choose_study(again.speaker, again.tracing_set)
            go_to_next_retrace(self._page)


def go_to_next_retrace(page: Step) -> None:
    """Show the next picture of a blind retrace on the Trace page, with what it still lacks."""
    study = page.workspace.study
    left, original = agreement.left_to_retrace(study), agreement.retraced_from(study)
    if not (left and original):
        page.desk.say("The sample is retraced. Compare the two sets under Measure.")
        return
    wanted = [name for name, each in original.tracings(left[0]).items() if each.is_by_hand]
    lacking = [name for name in wanted if name not in study.tracings(left[0])]
    page.desk.edit(left[0], (lacking or wanted)[0])
    page.desk.say(f"{counted(len(left), 'picture')} left. Trace here: {listed(lacking or wanted)}.")
