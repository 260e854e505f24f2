"""The top of the panel: the project, the speaker, the scan, undo and redo."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QInputDialog, QMenu, QSizePolicy, QWidget

from napari_vocaltract.gui.layouts import boxed, column, row
from napari_vocaltract.gui.steps.step import Desk
from napari_vocaltract.gui.widgets import Action
from napari_vocaltract.project.intake.opening import Opening
from napari_vocaltract.project.intake.sample import library_sample
from napari_vocaltract.project.paths import SUFFIX, library, library_projects
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.selection import EVERYTHING
from napari_vocaltract.wording import counted, listed

_RECENT = 8
_KIND = f"Project (*{SUFFIX})"


class Header(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._workspace = desk, desk.workspace
        controls, workspace = desk.controls, desk.workspace
        self.project = controls.button("", "", lambda: None)
        self.project.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.project.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._fill_menu, menu))
        self.undo = controls.button("Undo", "", partial(self.step_history, "Undid", workspace.undo))
        self.redo = controls.button("Redo", "", partial(self.step_history, "Redid", workspace.redo))
        self.speaker = controls.choice(
            "The speaker. Speakers are never aligned or modelled together.",
            lambda speaker: workspace.choose_study(speaker, workspace.study.tracing_set),
        )
        self.tracing_set = controls.choice(
            "Whose tracings, or which pass, you are working on",
            lambda chosen: workspace.choose_study(workspace.study.speaker, chosen),
        )
        self.scan = controls.choice(
            "The scan on show (Page Up and Page Down)",
            lambda at: workspace.go_to(workspace.scans[at]),
        )
        self._study = boxed(row(self.speaker, self.tracing_set, self.scan))
        top = row(self.project, self.undo, self.redo)
        top.setStretch(0, 1)
        self.only = controls.button(
            "",
            "Stepping, tracking and exports keep to these. Click to take all again.",
            partial(workspace.select, EVERYTHING),
        )
        self.only.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.only.hide()
        workspace.selected.connect(self._show_selection)
        self.locate = controls.button(
            "", "Choose the folder that they are in now, or any above it", self.find_files
        )
        self.locate.hide()
        workspace.opened.connect(self._offer_locating, max_args=0)
        self.setLayout(column(top, self._study, self.only, self.locate))

    def refresh(self) -> None:
        workspace, project = self._workspace, self._workspace.project
        self._study.setVisible(project is not None)
        self.project.setText(project.path.stem.replace("&", "&&") if project else "Project")
        place = f"Every edit is saved at once in {project.path}" if project else "Open a project"
        self.project.setToolTip(place)
        for button, edit, key in (
            (self.undo, project and project.store.next_undo(), "Ctrl+Z"),
            (self.redo, project and project.store.next_redo(), "Ctrl+Shift+Z"),
        ):
            button.setEnabled(edit is not None)
            button.setToolTip(f"{button.text()}: {edit.name if edit else 'nothing'} ({key})")
        if project:
            self.speaker.offer(project.speakers())
            self.speaker.choose(workspace.study.speaker)
            self.tracing_set.offer(sets := project.tracing_sets())
            self.tracing_set.choose(workspace.study.tracing_set)
            self.tracing_set.setVisible(len(sets) > 1)
            titles = (
                s.name if s.label in (s.name, "") else f"{s.label} ({s.name})"
                for s in workspace.scans
            )
            self.scan.offer((title, at) for at, title in enumerate(titles))
            self.moved()

    def moved(self) -> None:
        if self._workspace.scan:
            self.scan.choose(self._workspace.scans.index(self._workspace.scan))

    def find_files(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "The folder that the files are in now")
        if name and (project := self._workspace.project):
            found = self._workspace.wait("Looking for the files…", partial(project.locate, [name]))
            self._desk.say(f"Found {counted(found, 'file')}.")
            self._offer_locating()

    def open_sample(self) -> None:
        path = self._workspace.wait("Making the sample study…", lambda progress: library_sample())
        self._desk.open([path])

    def _offer_locating(self) -> None:
        missing = self._workspace.project.missing() if self._workspace.project else []
        self.locate.setText(f"{counted(len(missing), 'file')} moved or missing: Locate…")
        self.locate.setVisible(bool(missing))

    def _show_selection(self) -> None:
        chosen = self._workspace.selection
        what = "the midpoints of " * chosen.midpoints + (listed(chosen.labels) or "tokens")
        self.only.setText(f"✕  Only {what}".replace("&", "&&"))
        self.only.setVisible(chosen.restricts)

    def step_history(self, verb: str, step: Action) -> None:
        edit = step()
        self._desk.say(f"{verb}: {getattr(edit, 'name', 'nothing')}")

    def _fill_menu(self, menu: QMenu) -> None:
        def add(text: str, action: Action, enabled: bool = True) -> None:
            item = menu.addAction(text.replace("&", "&&"))
            item.setEnabled(enabled)
            item.triggered.connect(lambda *_: self._desk.controls.run(action))

        menu.clear()
        is_open = self._workspace.project is not None
        add("New project…", self._new)
        add("Open project…", self._open)
        add("Save as…", self._save_as, is_open)
        add("Close project", partial(self._workspace.adopt, Opening()), is_open)
        menu.addSeparator()
        add("New speaker…", self._new_speaker, is_open)
        add("Rename speaker…", self._rename_speaker, is_open)
        add("New tracing set…", self._new_set, is_open)
        menu.addSeparator()
        add("The synthetic speaker", self.open_sample)
        for path in library_projects()[:_RECENT]:
            add(path.stem, partial(self._desk.open, [path]))

    def _ask_place(self, title: str) -> Path | None:
        name, _ = QFileDialog.getSaveFileName(
            self, title, str(library()), _KIND, options=QFileDialog.Option.DontConfirmOverwrite
        )
        return Path(name.removesuffix(SUFFIX) + SUFFIX) if name else None

    def _new(self) -> None:
        if path := self._ask_place("New project"):
            Project.create(path).close()
            self._desk.open([path])

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open project", str(library()), _KIND)[0]:
            self._desk.open([Path(name)])

    def _save_as(self) -> None:
        if (project := self._workspace.project) and (path := self._ask_place("Save project as")):
            self._workspace.wait(f"Writing {path.name}…", partial(project.save_copy, path))
            self._desk.open([path])

    def _ask_name(self, title: str) -> tuple[Project, str] | None:
        name, given = QInputDialog.getText(self, title, "Name:")
        return (self._workspace.project, name) if given and self._workspace.project else None

    def _new_speaker(self) -> None:
        if answer := self._ask_name("New speaker"):
            speaker = Project.add_speaker(*answer)
            self._workspace.choose_study(speaker, self._workspace.study.tracing_set)

    def _rename_speaker(self) -> None:
        if answer := self._ask_name("Rename speaker"):
            answer[0].rename_speaker(self._workspace.study.speaker, answer[1])

    def _new_set(self) -> None:
        if answer := self._ask_name("New tracing set"):
            tracing_set = Project.add_tracing_set(*answer)
            self._workspace.choose_study(self._workspace.study.speaker, tracing_set)
