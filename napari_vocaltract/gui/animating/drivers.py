"""What can drive the animation: the study's coil recordings and its ultrasound films."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.layouts import boxed, column, row
from napari_vocaltract.gui.steps.step import Desk
from napari_vocaltract.gui.widgets import Action, note
from napari_vocaltract.io.companions import audio_beside
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry
from napari_vocaltract.wording import counted, listed

if TYPE_CHECKING:
    from napari_vocaltract.gui.dialogs.coils import CoilPreview


class DriverChooser(QWidget):
    def __init__(self, desk: Desk, load: Action, on_choice: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._on_choice, controls = desk.workspace, on_choice, desk.controls
        self.choice = controls.choice("The coil recording or ultrasound film to play", self._choose)
        self._facts = note()
        changes = row(
            controls.button("Coils…", "Change names, axes, unit or head correction", self._edit),
            controls.button("Remove", "Take it out of the study", self._remove),
        )
        self._details = boxed(column(changes, self._facts))
        tip = "Coil recordings of any system, or a palate trace or labels for this one"
        self.setLayout(column(row(self.choice, controls.button("Load…", tip, load)), self._details))

    @property
    def driver(self) -> Entry | None:
        entries = self._entries()
        return next(
            (each for each in entries if each.id == self._workspace.driver),
            next(iter(entries), None),
        )

    @property
    def entry(self) -> RecordingEntry | None:
        """The driver, if it is a coil recording."""
        return driver if isinstance(driver := self.driver, RecordingEntry) else None

    def refresh(self) -> None:
        entries, driver = self._entries(), self.driver
        kinds = {RecordingEntry: "", ScanEntry: " (ultrasound)"}
        self.choice.offer((each.name + kinds[type(each)], each.id) for each in entries)
        self.choice.choose(driver and driver.id)
        self._details.setVisible(isinstance(driver, RecordingEntry))
        if not isinstance(driver, RecordingEntry):
            return
        study = self._workspace.study
        others = sum(each.session == driver.session for each in entries) - 1
        beside = ["sound"] * bool(audio_beside(driver.path))
        beside += [f"labels ({tier})" for tier in study.tokens.tiers(driver.id)]
        beside += [name.replace("_", " ") for name in study.recordings.outlines(driver)]
        sentences = [f"With {listed(beside)}."] * bool(beside)
        sentences += [f"Read and placed like {counted(others, 'other')}."] * bool(others)
        self._facts.setText(" ".join(sentences))

    def _entries(self) -> list[Entry]:
        if self._workspace.project is None:
            return []
        study = self._workspace.study
        films = [s for s in self._workspace.scans if s.modality == "ultrasound" and s.frames > 1]
        return [*study.recordings.all(), *filter(study.is_traced, films)]

    def _choose(self, driver: int) -> None:
        self._workspace.driver = driver
        self._on_choice()

    def _edit(self) -> None:
        if not (entry := self.entry):
            return
        recordings, wait = self._workspace.study.recordings, self._workspace.wait

        def read(progress: Progress) -> Callable[[], CoilPreview]:
            from napari_vocaltract.gui.dialogs.coils import (
                CoilPreview,
            )  # Matplotlib is slow to load.

            return partial(CoilPreview, self, recordings.sensors(entry), entry.setup)

        preview = wait(f"Reading {entry.name}…", read)().ask()
        setup, alone = preview.setup or entry.setup, preview.alone.isChecked()
        wait("Changing the coils…", lambda progress: recordings.set_setup(entry, setup, alone))

    def _remove(self) -> None:
        if entry := self.entry:
            recordings = self._workspace.study.recordings
            self._workspace.wait("Removing…", lambda progress: recordings.remove(entry))
