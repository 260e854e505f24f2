"""The study's coil recordings: choosing, loading and describing them."""

from collections.abc import Callable

from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.steps.step import Desk
from napari_vocaltract.gui.widgets import Action, boxed, column, note, row
from napari_vocaltract.io.companions import audio_beside
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.wording import counted, listed


class RecordingChooser(QWidget):
    def __init__(self, desk: Desk, load: Action, on_choice: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._on_choice, controls = desk.workspace, on_choice, desk.controls
        self.chosen: int | None = None
        self.choice = controls.choice("The coil recording to play", self._choose)
        self._facts = note()
        changes = row(
            controls.button("Coils…", "Change names, axes, unit or head correction", self._edit),
            controls.button("Remove", "Take it out of the study", self._remove),
        )
        self._details = boxed(column(changes, self._facts))
        tip = "Coil recordings of any system, or a palate trace or labels for this one"
        self.setLayout(column(row(self.choice, controls.button("Load…", tip, load)), self._details))

    @property
    def entry(self) -> RecordingEntry | None:
        entries = self._workspace.study.recordings.all() if self._workspace.project else []
        return next((each for each in entries if each.id == self.chosen), next(iter(entries), None))

    def refresh(self) -> None:
        entry = self.entry
        self._details.setVisible(entry is not None)
        if entry is None:
            self.choice.offer({})
            return
        study = self._workspace.study
        entries = study.recordings.all()
        self.choice.offer((each.name, each.id) for each in entries)
        self.choice.choose(entry.id)
        others = sum(each.session == entry.session for each in entries) - 1
        beside = ["sound"] * bool(audio_beside(entry.path))
        beside += [f"labels ({tier})" for tier in study.tokens.tiers(entry.id)]
        beside += [name.replace("_", " ") for name in study.recordings.outlines(entry)]
        sentences = [f"With {listed(beside)}."] * bool(beside)
        sentences += [f"Read and placed like {counted(others, 'other')}."] * bool(others)
        self._facts.setText(" ".join(sentences))

    def _choose(self, recording: int) -> None:
        self.chosen = recording
        self._on_choice()

    def _edit(self) -> None:
        from napari_vocaltract.gui.dialogs.coils import CoilPreview  # Matplotlib is slow to load.

        recordings = self._workspace.study.recordings
        if entry := self.entry:
            preview = CoilPreview(self, recordings.sensors(entry), entry.setup)
            preview.ask()
            recordings.set_setup(entry, preview.setup or entry.setup, preview.alone.isChecked())

    def _remove(self) -> None:
        if entry := self.entry:
            self._workspace.study.recordings.remove(entry)
