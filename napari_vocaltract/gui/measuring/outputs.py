"""The buttons that write tables for statistics, measures and figures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from qtpy.QtWidgets import QWidget

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.gui.layouts import column, folded, form, grid, row
from napari_vocaltract.gui.steps.step import FIGURE, TABLE, Step
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.reporting import measure_exports, study_figures
from napari_vocaltract.project.reporting.guarding import check_study_output
from napari_vocaltract.project.reporting.tidy import TidyOptions, export_tidy
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry, Study
from napari_vocaltract.wording import numbers_in

_OF_TRACINGS = ("Table for R…", "Mean contours…", "Contact sheet…")

Writer = Callable[..., list[str]]
"""Takes a study, a path, `selection` and `progress`, and returns notes."""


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
            {"By modality": None, "On a fan": "fan", "Evenly": "points"},
        )
        self.count = controls.number("How many points", lambda _: None, (2, 500), "", 0, 1)
        self.count.display(42)
        self.angles = controls.line(
            "Automatic, or as 40 140",
            "The fan's first and last degrees, as 40 140. Up is 90, and the lips are at 0.",
        )
        self.sheet_page = controls.number(
            f"The contact sheet has {study_figures.MOST_TILES} pictures a page",
            lambda _: None,
            (0, 99_999),
            "",
            0,
            1,
        )
        self.sheet_page.setSpecialValueText("An even sample")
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
        outputs: dict[str, tuple[str, str, Callable[[], Writer]]] = {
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
            ("Fan angles", self.angles),
            ("Empty above", self.max_error),
            ("Sheet page", self.sheet_page),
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
        angles = [] if self.spacing.value == "points" else numbers_in(self.angles.text())
        if len(angles) not in (0, 2):
            raise VocalTractError("give the fan's first and last degrees, as 40 140")
        is_fan = angles or (scan and scan.modality == "ultrasound")
        spacing = self.spacing.value or ("fan" if is_fan else "points")
        return TidyOptions(
            self.structure.value,
            points=count if spacing == "points" else None,
            fan=count if spacing == "fan" else None,
            scaled=self.scaled.isChecked(),
            max_error_mm=self.max_error.value(),
            angles=(angles[0], angles[1]) if angles else None,
        )

    def _write(self, title: str, kinds: str, writer: Callable[[], Writer]) -> None:
        study, selection, write = self._workspace.study, self._workspace.selection, writer()
        path, _ = self._page.pick_output(f"{study.store.path.stem} {title[:-1].lower()}", kinds)

        def work(progress: Progress) -> list[str]:
            check_study_output(study, path)
            return write(study, path, selection=selection, progress=progress)

        notes = self._workspace.wait(f"Writing {path.name}…", work)
        self._page.desk.say(" ".join([f"Wrote {path}.", *dict.fromkeys(notes)]))

    def _tidy(self) -> Writer:
        project = self._workspace.project
        speakers = project.speakers().values() if project and self.everyone.isChecked() else ()
        return partial(_write_tidy, speakers=list(speakers), options=self._options)

    def _measures(self) -> Writer:
        return partial(
            measure_exports.export_measures,
            animated=self._subject().animated,
            velocities=self.velocities.isChecked(),
            include_inferred=self.inferred.isChecked(),
        )

    def _contacts(self) -> Writer:
        return self._of_subject(measure_exports.export_contacts)

    def _widths(self) -> Writer:
        return self._of_subject(measure_exports.export_distance_function)

    def _gestures(self) -> Writer:
        column = self._subject().column
        return self._of_subject(partial(measure_exports.export_gestures, column=column))

    def _of_subject(self, export: Writer) -> Writer:
        return partial(export, entry=self._subject().entry, animated=self._subject().animated)

    def _means(self) -> Writer:
        return partial(_write_figure, study_figures.mean_contours_figure, options=self._options)

    def _sheet(self) -> Writer:
        page = int(self.sheet_page.value()) or None
        return partial(_write_figure, study_figures.contact_sheet_figure, page=page)

    def _time(self) -> Writer:
        entry = self._subject().entry
        return partial(_write_figure, study_figures.position_time_figure, entry=entry)


def _write_tidy(study: Study, path: Path, speakers: list[int], **options: Any) -> list[str]:
    studies = [Study(study.store, each, study.tracing_set) for each in speakers] or [study]
    summary = export_tidy(studies, path, **options)
    shares = ", ".join(f"{label} {share}" for label, _, share, *_ in summary.table()[1:])
    return [f"Missing: {shares}.", *summary.notes()]


def _write_figure(draw: Callable, study: Study, path: Path, **options: Any) -> list[str]:
    from napari_vocaltract.io.drawing.figures import save_figure  # Matplotlib is slow to load.

    save_figure(path, draw(study, **options))
    return []
