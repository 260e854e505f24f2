"""Remove head movement, and look at the result."""

from functools import partial
from typing import NamedTuple

from napari_vocaltract.geometry.types import Shapes
from napari_vocaltract.gui.layouts import column, form, row
from napari_vocaltract.gui.steps.probe import ProbeControls
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Table, note
from napari_vocaltract.models.alignment import Residual
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.modelling import results
from napari_vocaltract.project.modelling.aligning import contours_in_millimetres, modelled_pictures
from napari_vocaltract.project.modelling.probe import ProbeCorrection, stored_correction
from napari_vocaltract.project.pictures import TracedPicture
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import counted

_MOST_OVERLAID, _MOST_OFFERED = 60, 500


class _Overview(NamedTuple):
    aligned: results.StudyAlignment | None
    home: TracedPicture | None
    references: dict[Site, TracedPicture]
    shapes: Shapes
    correction: ProbeCorrection | None


class AlignStep(Step):
    title = "Align"
    tip = "Remove head movement"
    shows_each_scan = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        controls = self.controls
        self._aligned: results.StudyAlignment | None = None
        self.by = controls.choice(
            "The default also uses the reference points, upper incisor and pharynx wall, and "
            "leaves a still head still. The Ultrax paper's palate alone fixes rotation badly.",
            lambda _: self._align(),
            {
                "Palate and all that is rigid": "palate",
                "Reference points": "points",
                "Palate alone (least squares)": "palate-only",
            },
        )
        self.reference = controls.choice(
            "The picture whose head stays where it is, and that the animation plays over",
            lambda _: self._align(),
        )
        self.run = controls.button("Align", "Find the head movements (Enter)", self._align)
        self.before = controls.check(
            "Show before", "Overlay the tracings as they were traced (B)", lambda _: self.refresh()
        )
        self.table = Table(
            ("Scatter (mm)", *Residual.HEADINGS[1:]),
            "Each structure's scatter about its own mean, in mm. Speech moves most of them, so "
            "look at the rigid ones. 'Left out' is from a fit that did not use the structure.",
        )
        self._notes, self.probe = note(), ProbeControls(self)
        self.setLayout(
            column(
                self.probe,
                form(("By", self.by), ("Reference", self.reference)),
                row(self.run, self.before),
                self.table,
                self._notes,
                None,
            )
        )

    def obstacle(self) -> str | None:
        return self.lack_of_pictures(2)

    def is_done(self) -> bool:
        return bool(self.workspace.scans) and results.is_up_to_date(
            self.workspace.study, "alignment"
        )

    def advice(self) -> str:
        if all(scan.modality == "ultrasound" for scan in self.workspace.scans):
            return "With several blocks of ultrasound, correct the probe's movement between them."
        if self._aligned is None:
            return "Press Align to remove head movement. Your tracings stay as they are."
        if not self._aligned.up_to_date:
            return "The tracings have changed, so this is out of date. Press Align."
        found = self._aligned.alignment
        outcome = (
            "The head was still" if found.is_still else f"Turns of up to {found.greatest_turn:.1f}°"
        )
        return f"{counted(len(found.movements), 'picture')} aligned. {outcome}. Go on to Model."

    def refresh(self) -> None:
        aligned, home, pictures, shapes, correction = self.workspace.wait(
            "Reading the tracings…", partial(self.workspace.remembered, _overview)
        )
        self._aligned = aligned
        self.probe.refresh(correction)
        self.reference.offer((picture.title, site) for site, picture in pictures.items())
        self.reference.setPlaceholderText("The first that can serve")
        self.reference.choose(home.site if home else None)
        self.by.choose(aligned.alignment.by if aligned else "palate")
        self.table.fill([residual.cells() for residual in aligned.residuals] if aligned else [])
        self.table.setVisible(aligned is not None)
        self._notes.setText(" ".join(aligned.notes) if aligned else "")
        self.before.setEnabled(bool(aligned and aligned.up_to_date))
        home = home or next(iter(pictures.values()))
        self.desk.timeline.release()
        self.show_site(home.site, home.scan.mm_per_pixel)
        if aligned and aligned.up_to_date and not self.before.isChecked():
            shapes = aligned.alignment.apply(shapes)
        self.canvas.show_ghosts(map(home.scan.calibration().shape_to_pixels, shapes.values()))

    def keys(self) -> dict[str, Key]:
        return {"Enter": Key("align", self._align), "B": Key("before or after", self.before.click)}

    def _align(self) -> None:
        reference: Site | None = self.reference.value
        self.before.setChecked(False)
        align = partial(results.align_study, self.workspace.study, self.by.value, reference)
        self.workspace.wait("Aligning…", align)


def _overview(study: Study, progress: Progress) -> _Overview:
    aligned, everything = results.stored_alignment(study), modelled_pictures(study)
    views = {scan.view for scan in everything.scans}
    by_hand = study.pictures_where(lambda scan: scan.view in views, by_hand=True)
    home = everything.at_site(aligned.reference) if aligned else None
    offered = [*(by_hand.some(_MOST_OFFERED) or everything[:1]), *filter(None, [home])]
    shapes = contours_in_millimetres(study, everything.some(_MOST_OVERLAID), progress).millimetres
    return _Overview(aligned, home, {p.site: p for p in offered}, shapes, stored_correction(study))
