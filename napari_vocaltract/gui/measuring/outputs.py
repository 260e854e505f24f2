"""The buttons that write tables for statistics, measures and figures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QWidget

from napari_vocaltract.gui.layouts import column, folded, form, grid, row
from napari_vocaltract.gui.steps.step import FIGURE, TABLE, Step
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.reporting import measure_exports, study_figures
from napari_vocaltract.project.reporting.guarding import check_study_output
from napari_vocaltract.project.reporting.tidy import TidyOptions, export_tidy
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.study import Entry, Study

_OF_TRACINGS = ("Table for R…", "Mean contours…", "Contact sheet…")

Writer = Callable[[Path, Progress], list[str]]


class Subject(NamedTuple):
    entry: Entry
    animated: bool
    column: str


class Outputs(QWidget):
    def __init__(self, page: Step, subject: Callable[[], Subject]) -> None:
        super().__init__()
        self._page, self._subject, controls = page, subject, page.controls
        self._workspace, usual = page.workspace, TidyOptions()
        self.spacing = controls.choice(
            "Where the table's points lie. By default: a fan for ultrasound, and along MRI curves.",
            lambda _: None,
            {"By modality": None, "At fan angles": "fan", "Along the curve": "points"},
        )
        self.count = controls.number("How many points", lambda _: None, (2, 500), "", 0, 1)
        self.count.display(42)
        self.max_error = controls.number(
            "A tracked point with a greater expected error is left empty",
            lambda _: None,
            (0.1, 20),
            " mm",
        )
        self.max_error.display(usual.max_error_mm)
        self.scaled = controls.check(
            "Scale by speaker", "Divide by the mean radius", lambda _: None
        )
        self.everyone = controls.check("All speakers", "In one table", lambda _: None)
        outputs: dict[str, tuple[str, str, Writer]] = {
            "Table for R…": ("Every point, with its token, angle and radius", TABLE, self._tidy),
            "Measures…": ("Of all the speaker's scans and recordings", TABLE, self._measures),
            "Contacts…": (
                "Of what is measured here",
                f"Praat (*.TextGrid);;{TABLE}",
                self._contacts,
            ),
            "Gestures…": ("The 20% landmarks of the plotted measure", TABLE, self._gestures),
            "Distance function…": ("The tract's width from glottis to lips", TABLE, self._widths),
            "Mean contours…": ("By label, with spread and palate", FIGURE, self._means),
            "Contact sheet…": ("The tracings over their pictures", FIGURE, self._sheet),
            "Against time…": (
                "Position against time, of what is measured here",
                FIGURE,
                self._time,
            ),
        }
        self._buttons = {
            text: controls.button(text, tip, partial(self._write, text, kinds, writer))
            for text, (tip, kinds, writer) in outputs.items()
        }
        self.structure = controls.choice("The curve of the table and the means", lambda _: None)
        self.velocities = controls.check(
            "Velocities", "Of every measure and coil", lambda _: page.refresh()
        )
        self.inferred = controls.check(
            "Inferred places", "Also give places beyond the end coils", lambda _: page.refresh()
        )
        options = form(
            ("Curve", self.structure),
            ("Points", row(self.spacing, self.count)),
            ("Empty above", self.max_error),
        )
        advanced = column(
            row(self.velocities, self.inferred), options, row(self.scaled, self.everyone)
        )
        self.setLayout(column(grid(*self._buttons.values()), folded("Advanced", advanced)))

    def refresh(self, entry: Entry) -> None:
        for text in _OF_TRACINGS:
            self._buttons[text].setEnabled(isinstance(entry, ScanEntry))
        chosen, structures = self.structure.value or "tongue", self._workspace.study.structures()
        self.structure.offer((s.title, name) for name, s in structures.items() if s.kind == "curve")
        self.structure.choose(chosen)

    @property
    def _options(self) -> TidyOptions:
        scan, count = self._workspace.scan, int(self.count.value())
        spacing = self.spacing.value or (
            "fan" if scan and scan.modality == "ultrasound" else "points"
        )
        return TidyOptions(
            self.structure.value,
            points=count if spacing == "points" else None,
            fan=count if spacing == "fan" else None,
            scaled=self.scaled.isChecked(),
            max_error_mm=self.max_error.value(),
        )

    def _write(self, title: str, kinds: str, writer: Writer) -> None:
        study = self._workspace.study
        path, _ = self._page.pick_output(f"{study.store.path.stem} {title[:-1].lower()}", kinds)
        check_study_output(study, path)
        with self._page.controls.busy(f"Writing {path.name}…") as progress:
            notes = writer(path, progress)
        self._page.desk.say(" ".join([f"Wrote {path}.", *dict.fromkeys(notes)]))

    def _tidy(self, path: Path, progress: Progress) -> list[str]:
        study, project = self._workspace.study, self._workspace.project
        speakers = project.speakers().values() if project and self.everyone.isChecked() else ()
        summary = export_tidy(
            [Study(study.store, each, study.tracing_set) for each in speakers] or [study],
            path,
            selection=self._workspace.selection,
            options=self._options,
            progress=progress,
        )
        shares = ", ".join(f"{label} {share}" for label, _, share, *_ in summary.table()[1:])
        return [*summary.notes(), f"Missing: {shares}."]

    def _measures(self, path: Path, progress: Progress) -> list[str]:
        return measure_exports.export_measures(
            self._workspace.study,
            path,
            selection=self._workspace.selection,
            progress=progress,
            animated=self._subject().animated,
            velocities=self.velocities.isChecked(),
            include_inferred=self.inferred.isChecked(),
        )

    def _contacts(self, path: Path, progress: Progress) -> list[str]:
        return self._of_subject(measure_exports.export_contacts, path, progress)

    def _widths(self, path: Path, progress: Progress) -> list[str]:
        return self._of_subject(measure_exports.export_distance_function, path, progress)

    def _gestures(self, path: Path, progress: Progress) -> list[str]:
        export = partial(measure_exports.export_gestures, column=self._subject().column)
        return self._of_subject(export, path, progress)

    def _of_subject(
        self, export: Callable[..., list[str]], path: Path, progress: Progress
    ) -> list[str]:
        study, selection, subject = (
            self._workspace.study,
            self._workspace.selection,
            self._subject(),
        )
        return export(
            study,
            path,
            entry=subject.entry,
            selection=selection,
            progress=progress,
            animated=subject.animated,
        )

    def _means(self, path: Path, progress: Progress) -> list[str]:
        return self._figure(
            path, progress, partial(study_figures.mean_contours_figure, options=self._options)
        )

    def _sheet(self, path: Path, progress: Progress) -> list[str]:
        return self._figure(path, progress, study_figures.contact_sheet_figure)

    def _time(self, path: Path, progress: Progress) -> list[str]:
        draw = partial(study_figures.position_time_figure, entry=self._subject().entry)
        return self._figure(path, progress, draw)

    def _figure(self, path: Path, progress: Progress, draw: Callable) -> list[str]:
        from napari_vocaltract.io.drawing.figures import save_figure  # Matplotlib is slow to load.

        save_figure(
            path,
            draw(self._workspace.study, selection=self._workspace.selection, progress=progress),
        )
        return []
