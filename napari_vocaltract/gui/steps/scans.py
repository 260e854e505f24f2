"""Open scans, label them, and say what their files do not."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QAbstractItemView, QInputDialog

from napari_vocaltract.errors import CancelledError, VocalTractError
from napari_vocaltract.geometry.calibration import SCALE_LIMITS
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.geometry.volumes.slice_choice import MAX_SLAB_MM, MAX_TILT_DEGREES, Slice
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.layouts import boxed, column, folded, form, row
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Action, Table, note
from napari_vocaltract.io.companions import audio_beside
from napari_vocaltract.io.scans import Scan, Volume
from napari_vocaltract.io.slices import offset_limits
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.wording import counted, listed

_LABEL_COLUMN = 1


class ScansStep(Step):
    title = "Scans"
    tip = "Open scans, and say their scale"

    def __init__(self, desk: Desk, locate: Action) -> None:
        super().__init__(desk)
        controls = self.controls
        self._ruler: list[Floats] | None = None
        self.table = Table(["Scan", "Phone", "Traced"], "Double-click a phone label to change it")
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        self.table.cellClicked.connect(lambda at, _: controls.run(partial(self._go_to_row, at)))
        self.table.cellChanged.connect(lambda at, _: controls.run(partial(self._relabel, at)))
        self.scale = controls.number(
            "The size of a pixel, for all scans that were opened together",
            lambda value: self._describe(mm_per_pixel=value),
            (0, SCALE_LIMITS[1]),
            " mm",
            decimals=4,
            step=0.01,
        )
        self.scale.setSpecialValueText("not known")
        self.measure = controls.button(
            "Measure…", "Click both ends of something whose length you know", self._start_ruler
        )
        self.facing = controls.choice(
            "The side of the picture that the lips, or the tongue tip, are on",
            lambda value: self._describe(facing=value),
            {"Lips left": "left", "Lips right": "right"},
        )
        self.modality = controls.choice(
            "Decides which edge a curve snaps to",
            lambda value: self._describe(modality=value),
            {"MRI": "mri", "Ultrasound": "ultrasound"},
        )
        self.facing.setPlaceholderText("Facing?")
        self.modality.setPlaceholderText("MRI or ultrasound?")
        tilts = (-MAX_TILT_DEGREES, MAX_TILT_DEGREES)
        self.slice = {
            field: controls.number(tip, partial(self._choose_slice, field), limits, suffix)
            for field, tip, limits, suffix in (
                ("offset_mm", "To the speaker's right of the midline", (-500, 500), " mm"),
                ("turn_degrees", "Turn the slice about the vertical", tilts, "°"),
                ("tilt_degrees", "Lean the slice towards a shoulder", tilts, "°"),
                ("slab_mm", "Average over this thickness, for less noise", (0, MAX_SLAB_MM), " mm"),
            )
        }
        self._elsewhere, self._facts = note(), note()
        self._placing_probe = False
        self._described: ScanEntry | None = None
        self._origin: tuple[float, float] | None = None
        self.probe = [
            controls.number(
                f"The {axis} of the fan's apex, in pixels", self._type_probe, (-1e4, 1e4)
            )
            for axis in "xy"
        ]
        click = controls.button("Click…", "Click the apex of the fan", self._start_probe)
        self._fan = boxed(form(("Probe", row(*self.probe, click))))
        finer = form(
            ("Turn, tilt", row(self.slice["turn_degrees"], self.slice["tilt_degrees"])),
            ("Slab", self.slice["slab_mm"]),
        )
        self._volume = boxed(
            column(
                form(("Slice", self.slice["offset_mm"])), self._elsewhere, folded("Advanced", finer)
            )
        )
        self._details = boxed(
            column(
                row(
                    controls.button(
                        "Remove", "Take the chosen scans out of the study", self._remove
                    ),
                    controls.button(
                        "Move…", "Give the chosen scans to another speaker", self._move
                    ),
                    controls.button("Locate…", "Find files that have been moved", locate),
                ),
                form(
                    ("Pixel size", row(self.scale, self.measure)),
                    ("Picture", row(self.facing, self.modality)),
                ),
                self._volume,
                self._fan,
                self._facts,
            )
        )
        openers = row(
            controls.button(
                "Open files…",
                "Scans, coil recordings, contours or a project; choose many at once",
                lambda: self.pick_files("Open scans, recordings, contours or a project"),
            ),
            controls.button(
                "Open folder…",
                "A DICOM series, a folder of pictures or of scans",
                self._open_folder,
            ),
        )
        self.setLayout(column(openers, self._details, self.table))

    def obstacle(self) -> None:
        return None

    def is_done(self) -> bool:
        return bool(self.workspace.scans) and not any(s.unknown for s in self.workspace.scans)

    def advice(self) -> str:
        scans = self.workspace.scans
        if self._ruler is not None:
            return "Click both ends of something whose length you know. Esc cancels."
        if self._placing_probe:
            return "Click the apex of the fan, where its two sides meet. Esc cancels."
        if not scans:
            return "Open MRI, ultrasound or EMA files or folders, or drop them on the window."
        onward = "Track" if self.workspace.shown().frames > 1 else "Trace"
        for scan in [self.workspace.shown(), *scans]:
            if scan.unknown:
                return (
                    f"The file of {scan.name} does not say its {listed(scan.unknown)}: set it here."
                )
        return (
            f"{counted(len(scans), 'scan')} of one speaker. Check the labels, then go to {onward}."
        )

    def enter(self) -> None:
        self._ruler, self._placing_probe = None, False

    def refresh(self) -> None:
        scans, self._described = self.workspace.scans, None
        counts: dict[int, tuple[int, int]] = {}
        with suppress(CancelledError):
            if scans:
                count = self.workspace.study.traced_counts
                counts = self.workspace.wait("Counting the tracings…", lambda progress: count())
        rows = [(scan.name, scan.label, _progress(scan, counts.get(scan.id))) for scan in scans]
        self.table.fill(rows, editable=_LABEL_COLUMN)
        self._details.setVisible(bool(scans))
        if scans:
            self.moved()

    def moved(self) -> None:
        scan, study = self.workspace.shown(), self.workspace.study
        if scan not in self._chosen():
            self.table.selectRow(self.workspace.scans.index(scan))
        self.scale.display(scan.mm_per_pixel or 0)
        self.facing.choose(scan.facing)
        self.modality.choose(scan.modality)
        super().refresh()
        midsagittal = (
            self.workspace.pictures(study.scans.views(scan)[0]) if self.canvas.has_picture else None
        )
        self._show_facts(scan, midsagittal)
        low, high = offset_limits(midsagittal) if midsagittal else (0, 0)
        self._volume.setVisible(low < high)
        if scan.slice and isinstance(midsagittal, Volume):
            self.slice["offset_mm"].display(0)
            self.slice["offset_mm"].setRange(np.ceil(10 * low) / 10, np.floor(10 * high) / 10)
            self.slice["offset_mm"].setSingleStep(midsagittal.slice_spacing_mm)
            for field, box in self.slice.items():
                box.display(getattr(scan.slice, field))
            others = [
                v for v in study.scans.views(scan) if v != scan and study.traced_frames(v.view)
            ]
            places = listed(f"{view.slice.offset_mm:g} mm" for view in others if view.slice)
            self._elsewhere.setText(f"Each slice keeps its own tracings. Also traced: {places}.")
            self._elsewhere.setVisible(bool(others))

    def keys(self) -> dict[str, Key]:
        return {"Escape": Key("stop measuring", self._stop_ruler)}

    def press(self, event: Any) -> Gesture:
        if self._placing_probe:
            self._placing_probe = False
            x, y = self.canvas.pointer(event, anywhere=True)
            self.workspace.study.scans.set_probe_origin(self.workspace.shown(), (x, y))
        if self._ruler is None:
            return
        self._ruler.append(self.canvas.pointer(event))
        self.canvas.show_handles(np.array(self._ruler), np.ones(len(self._ruler), bool))
        with self.canvas.holding():
            yield
            while event.type == "mouse_move":
                yield
        if len(self._ruler) == 2:
            pixels = float(np.hypot(*(self._ruler[1] - self._ruler[0])))
            length, given = QInputDialog.getDouble(
                self, "Scale", f"These {pixels:.1f} pixels are, in millimetres:", 10, 0.1, 1000, 1
            )
            self._stop_ruler()
            if given and pixels < 1:
                raise VocalTractError("the two clicks are on the same pixel")
            if given:
                self._describe(mm_per_pixel=length / pixels)

    def _start_ruler(self) -> None:
        self._ruler = []

    def _stop_ruler(self) -> None:
        self.enter()
        self.canvas.handles.hide()

    def _start_probe(self) -> None:
        self._placing_probe = True

    def _type_probe(self, _: float) -> None:
        x, y = (box.value() for box in self.probe)
        self.workspace.study.scans.set_probe_origin(self.workspace.shown(), (x, y))

    def _show_facts(self, scan: ScanEntry, pictures: Scan | None) -> None:
        study, sentences = self.workspace.study, []
        if scan != self._described:
            self._origin = None
            with suppress(CancelledError):
                if pictures:
                    find = partial(study.scans.probe_origin, scan)
                    self._origin = self.workspace.wait(
                        "Finding the probe…", lambda progress: find()
                    )
        origin = self._origin
        self._fan.setVisible(scan.modality == "ultrasound")
        for box, value in zip(self.probe, origin or (0, 0), strict=True):
            box.display(value)
        self.canvas.show_coils({"probe": np.array([origin])} if origin else {})
        if scan == self._described:
            return
        if pictures:
            beside = ["sound"] * bool(pictures.has_audio or audio_beside(scan.path))
            beside += [f"labels ({tier})" for tier in study.tokens.tiers(scan.id)]
            sentences = [f"With {listed(beside)}."] * bool(beside) + list(pictures.notes)
        if scan.modality == "ultrasound" and not origin:
            sentences.append("The probe's place was not found; set it if you need it.")
        self._facts.setText(" ".join(sentences))
        self._facts.setVisible(bool(sentences))
        self._described = scan

    def _chosen(self) -> list[ScanEntry]:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self.workspace.scans[at] for at in rows]

    def _go_to_row(self, at: int) -> None:
        if self.workspace.scans[at] != self.workspace.scan:
            self.workspace.go_to(self.workspace.scans[at])

    def _relabel(self, at: int) -> None:
        self.controls.refocus()
        label = self.table.model().index(at, _LABEL_COLUMN).data()
        self.workspace.study.scans.set_label(self.workspace.scans[at], label)

    def _describe(self, **facts: Any) -> None:
        self.workspace.study.scans.calibrate(self.workspace.shown(), **facts)

    def _choose_slice(self, field: str, value: float) -> None:
        scan = self.workspace.shown()
        scans, wanted = self.workspace.study.scans, replace(scan.slice or Slice(), **{field: value})
        self.workspace.wait("Cutting the slice…", lambda progress: scans.choose_slice(scan, wanted))

    def _open_folder(self) -> None:
        if folder := self.pick_folder("Open a folder of scans"):
            self.desk.open([folder])

    def _remove(self) -> None:
        chosen = self._chosen()
        self.workspace.wait("Removing…", partial(self.workspace.study.scans.remove, chosen))
        self.desk.say(f"Removed {counted(len(chosen), 'scan')}. Undo brings them back.")

    def _move(self) -> None:
        project, chosen = self.workspace.project, self._chosen()
        assert project
        prompt = f"Give {counted(len(chosen), 'scan')} to this speaker, or type a new name:"
        name, given = QInputDialog.getItem(self, "Move", prompt, list(project.speakers()))
        if given:
            with project.store.editing(f"Move {counted(len(chosen), 'scan')}"):
                speaker = project.speakers().get(name) or project.add_speaker(name)
                self.workspace.study.scans.move(chosen, speaker)


def _progress(scan: ScanEntry, counts: tuple[int, int] | None) -> str:
    if counts is None:
        return ""
    frames, structures = counts
    return counted(structures, "structure") if scan.frames == 1 else counted(frames, "frame")
