"""Trace the structures and label the points of one picture."""

from functools import partial
from typing import Any

from qtpy.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QMenu,
)

from napari_vocaltract.choices import SnapMethod
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.gui.editor import Editor, Gesture
from napari_vocaltract.gui.guide import Guide
from napari_vocaltract.gui.layouts import column, folded, form, row
from napari_vocaltract.gui.measuring.agreement import go_to_next_retrace
from napari_vocaltract.gui.steps.coil_points import CoilPoints
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Checklist, Choice, note
from napari_vocaltract.project import editing
from napari_vocaltract.project.reporting.agreement import retraced_from
from napari_vocaltract.project.sites import Site
from napari_vocaltract.wording import listed

_MARKS = {
    None: "○",
    "draft": "…",
    "traced": "✓",
    "tracked": "≈",
    "not visible": "✕",
    "rejected": "✕",
}
_MOST_IN_MENU = 60


class TraceStep(Step):
    title = "Trace"
    tip = "Trace curves and label points"
    gestures = (
        "Drag a point: move and pin it",
        "Click a curve: choose it, or add a point",
        "Right-click a point: remove it",
        "Shift-drag: move all tracings",
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        controls, editor = self.controls, Editor(self.workspace, self.canvas)
        self.editor = editor
        editor.selected.connect(self._show_selection)
        self.checklist = Checklist(
            "What to trace (↑ and ↓). ✓ traced, ≈ tracked, … begun, ✕ not visible"
        )
        self.checklist.pressed.connect(
            lambda at: controls.run(partial(editor.select, list(editor.structures)[at.row()]))
        )
        self._guide, self._where = Guide(), note()
        self.start = controls.button(
            "Start from…",
            "Copy a finished picture's tracings here; S takes the nearest",
            self._menu,
        )
        self.field = controls.check(
            "Show the force field", "The arrows that pull a curve to an edge (F)", self._show_field
        )
        method = controls.choice(
            "The guided snake knows which side is tissue; the classic one is Xu and Prince's",
            self._set_method,
            {"Guided snake": "guided", "Classic snake": "classic"},
        )
        button, self.coil_points = controls.button, CoilPoints(self)
        self.retrace = button(
            "Next to retrace", "The next of the blind sample (E)", partial(go_to_next_retrace, self)
        )
        self.setLayout(
            column(
                self.retrace,
                row(self._guide, self._where),
                self.checklist,
                row(
                    button("Snap", "Attract this curve to the picture (Enter)", editor.snap),
                    button("Snap all", "Snap every curve here (A)", partial(editor.snap, True)),
                    self.start,
                ),
                row(
                    button("Clear", "Make it untraced again (Delete)", editor.clear),
                    button("Not visible", "It cannot be seen here (I)", editor.toggle_not_visible),
                    button("Add own…", "Add a curve or a point to the checklist", self._add_own),
                ),
                self.coil_points,
                self.field,
                folded("Advanced", form(("Snap with", method))),
                None,
            )
        )

    def obstacle(self) -> str | None:
        scan = self.workspace.scan
        if scan and scan.unknown:
            return f"Set the {listed(scan.unknown)} of {scan.name} first, under Scans."
        return super().obstacle()

    def is_done(self) -> bool:
        scans = self.workspace.scans
        return bool(scans) and all(self.workspace.study.is_traced(scan) for scan in scans)

    def advice(self) -> str:
        editor = self.editor
        structure, tracing = editor.structures[editor.current], editor.tracings.get(editor.current)
        if tracing is None or tracing.state == "draft":
            if structure.kind == "template":
                return "Press at the biting edge and drag towards the root."
            if structure.kind == "point":
                return f"Click where {structure.name} is."
            can_copy = not editor.tracings and self.workspace.study.has_traced_pictures(1)
            start = " Or S starts from a finished picture, and Track does the rest." * can_copy
            return f"Click a few points along it, then press Enter to snap.{start}"
        if structure.kind == "template":
            return "Drag it to move it, or drag its root to turn it. N goes to the next."
        if structure.kind == "point":
            return "Drag the point to move it. N goes to the next."
        return "Drag a point, click the curve to add one, right-click to remove one. N: next."

    def refresh(self) -> None:
        self.show_scan()
        self.editor.reload()
        states = {
            name: tracing.origin if tracing.origin == "tracked" else tracing.state
            for name, tracing in self.editor.tracings.items()
        }
        self.checklist.fill(
            [f"{_MARKS[states.get(name)]}  {s.title}" for name, s in self.editor.structures.items()]
        )
        self._show_selection()
        self.coil_points.draw()
        self.retrace.setEnabled(retraced_from(self.workspace.study) is not None)
        self.retrace.setVisible(self.retrace.isEnabledTo(self))

    def leave(self) -> None:
        self.coil_points.forget()

    def keys(self) -> dict[str, Key]:
        editor = self.editor
        return {
            "Enter": Key("snap the curve", self._enter),
            "Shift-Enter": Key("keep it as drawn", editor.finish_as_drawn),
            "A": Key("snap all curves", partial(editor.snap, True)),
            "S": Key("start from the nearest traced picture", self._start_from_nearest),
            "N": Key("next untraced structure", partial(editor.select_next, untraced=True)),
            "Up": Key("structure above", partial(editor.select_next, -1)),
            "Down": Key("structure below", editor.select_next),
            "P": Key("pin or unpin the point under the pointer", self._pin),
            "U": Key("unpin the whole curve", editor.unpin_all),
            "Backspace": Key("take back the last click", editor.remove_last_click),
            "Escape": Key("discard the clicks", editor.discard_draft),
            "Delete": Key("clear the structure", editor.clear),
            "I": Key("invisible here", editor.toggle_not_visible),
            "E": Key(
                "next picture of a blind retrace",
                self.retrace.click,
            ),
            "F": Key("force field", self.field.click),
        }

    def press(self, event: Any) -> Gesture:
        self.desk.timeline.stop()
        return self.editor.press(event)

    def _enter(self) -> None:
        if self.editor.structures[self.editor.current].kind == "curve":
            self.editor.snap()
        else:
            self.editor.select_next(untraced=True)

    def _pin(self) -> None:
        self.editor.toggle_pin(self.canvas.pointer(self.canvas.viewer.cursor))

    def _show_selection(self) -> None:
        editor = self.editor
        structure = editor.structures[editor.current]
        self.checklist.setCurrentRow(list(editor.structures).index(editor.current))
        self._guide.show_structure(structure.name, self.workspace.shown().facing == "right")
        own = "Your own: start and end it at the same landmarks in every picture."
        guide = structure.guide or own
        if (structure.name, self.workspace.shown().modality) == ("tongue", "ultrasound"):
            guide = "Along the lower edge of the bright band, from the tip to the root."
        self._where.setText(f"{structure.title}\n\n{guide}")

    def _show_field(self, shown: bool) -> None:
        self.editor.shows_field = shown
        self.editor.reload()

    def _set_method(self, method: SnapMethod) -> None:
        self.editor.method = method
        self.editor.reload()

    def _sources(self) -> list[tuple[str, Site]]:
        """Return the traced pictures to start from: this scan's other slices, then the nearest."""
        study, scan, site = self.workspace.study, self.workspace.shown(), self.workspace.site
        here = site.frame + next(first for each, first in study.first_numbers() if each == scan)
        slices = [
            (f"This scan at {view.slice.offset_mm:g} mm", view.site(site.frame))
            for view in study.scans.views(scan)
            if view.slice and view != scan and site.frame in study.traced_frames(view.view)
        ]
        pictures = [
            picture for picture in study.pictures_where(by_hand=True) if picture.number != here
        ]
        pictures.sort(key=lambda picture: (picture.scan.id != scan.id, abs(picture.number - here)))
        if not slices and not pictures:
            raise VocalTractError("no other picture is traced yet")
        return slices + [(picture.title, picture.site) for picture in pictures]

    def _start_from(self, source: Site) -> None:
        editing.start_from(self.workspace.study, source, self.workspace.site)
        self.desk.say("Copied. Drag any curve that is far off towards its edge, then press A.")

    def _start_from_nearest(self) -> None:
        self._start_from(self._sources()[0][1])

    def _menu(self) -> None:
        menu = QMenu(self.start)
        for title, site in self._sources()[:_MOST_IN_MENU]:
            start = partial(self.controls.run, partial(self._start_from, site))
            menu.addAction(title.replace("&", "&&")).triggered.connect(lambda *_, go=start: go())
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.start.mapToGlobal(self.start.rect().bottomLeft()))

    def _add_own(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle("Add a structure")
        name, kind = QLineEdit(), Choice()
        curves = [each for each, s in self.editor.structures.items() if s.kind == "curve"]
        kind.offer(
            {"A curve": ("curve", None), "A free point": ("point", None)}
            | {f"A point on the {curve}": ("point", curve) for curve in curves}
        )
        steady = QCheckBox("Fixed to the skull: it helps to find head movement")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        dialog.setLayout(column(form(("Name", name), ("Kind", kind)), steady, buttons, margin=10))
        if dialog.exec():
            added = self.workspace.study.add_structure(
                name.text(), kind.value[0], steady=steady.isChecked(), contour=kind.value[1]
            )
            self.editor.select(added)
