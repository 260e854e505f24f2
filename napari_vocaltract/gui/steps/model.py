"""Build the shape model, and explore it."""

from functools import partial

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QScrollArea, QSlider

from napari_vocaltract.gui.layouts import boxed, column, row
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Table, note, unfocused
from napari_vocaltract.models.components import MAX_COMPONENTS
from napari_vocaltract.project.modelling import results
from napari_vocaltract.wording import counted

_TICKS_A_DEVIATION = 50
_DEVIATIONS = 3


class ModelStep(Step):
    title = "Model"
    tip = "Build the whole-tract model"
    shows_each_scan = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._fitted: results.StudyModel | None = None
        self.build = self.controls.button(
            "Build model", "Principal components of the aligned tracings (Enter)", self._build
        )
        self.guided = self.controls.check(
            "Guided",
            "Components of the jaw first, and then of the tongue, the lips and the velum",
            lambda _: self._build(),
        )
        self.misfits = Table(
            ("Fits worst", "Structure", "mm"),
            "Tracings that a model of the other scans cannot reproduce: odd postures, or slips. "
            "Click one to edit it.",
        )
        self.misfits.cellClicked.connect(lambda at, _: self.controls.run(partial(self._visit, at)))
        self._notes = note()
        self.sliders: list[QSlider] = []
        self._shares: list[QLabel] = []
        grid = QGridLayout()
        for number in range(MAX_COMPONENTS):
            tip = (
                f"Component {number + 1}, from −{_DEVIATIONS} to +{_DEVIATIONS} standard deviations"
            )
            slider = unfocused(QSlider(Qt.Orientation.Horizontal), tip)
            slider.setRange(-_DEVIATIONS * _TICKS_A_DEVIATION, _DEVIATIONS * _TICKS_A_DEVIATION)
            slider.valueChanged.connect(lambda _: self._draw())
            share = unfocused(
                QLabel(),
                "Its share of the variance, and the error on scans left out with those so far",
            )
            grid.addWidget(slider, number, 0)
            grid.addWidget(share, number, 1)
            self.sliders.append(slider)
            self._shares.append(share)
        grid.setRowStretch(MAX_COMPONENTS, 1)
        scroll = unfocused(QScrollArea(widgetResizable=True), "")
        scroll.setWidget(boxed(grid))
        reset = self.controls.button("Mean shape", "Put every slider back (M)", self._reset)
        self.setLayout(
            column(row(self.build, self.guided, reset), self._notes, scroll, self.misfits)
        )

    def obstacle(self) -> str | None:
        return self.lack_of_pictures(2)

    def is_done(self) -> bool:
        return bool(self.workspace.scans) and results.is_up_to_date(self.workspace.study, "model")

    def advice(self) -> str:
        if self._fitted is None:
            return "Press Build model. It aligns the tracings first if that is needed."
        if not self._fitted.up_to_date:
            return "The tracings have changed, so this model is out of date. Press Build model."
        model = self._fitted.model
        needed = min(int(np.searchsorted(model.explained.cumsum(), 0.9)) + 1, len(model.variances))
        share = (
            f"{counted(needed, 'component')}: {model.explained[:needed].sum():.0%} of the variance"
        )
        return f"{counted(model.shapes, 'shape')}; {share}. Try the sliders, then go on to Animate."

    def refresh(self) -> None:
        self._fitted = fitted = results.stored_model(self.workspace.study)
        explained = fitted.model.explained if fitted else np.zeros(0)
        for number, (slider, share) in enumerate(zip(self.sliders, self._shares, strict=True)):
            slider.setVisible(number < len(explained))
            share.setVisible(number < len(explained))
            if fitted and number < len(explained):
                model = fitted.model
                errors = "".join(f"  {mm:.2f} mm" for mm in model.held_out_mm[number + 1 :][:1])
                title = model.titles[number] if model.titles else number + 1
                share.setText(f"{title}:  {explained[number]:.1%}{errors}")
        self.guided.setChecked(bool(fitted and fitted.model.titles))
        misfits = fitted.misfits if fitted else []
        self.misfits.fill([(m.title, m.structure, f"{m.error_mm:.1f}") for m in misfits])
        self._notes.setText(" ".join(fitted.notes) if fitted else "")
        self.canvas.clear()
        self.desk.timeline.release()
        if fitted is None:
            self.show_site(self.workspace.site, self.workspace.shown().mm_per_pixel)
            return
        self.show_site(fitted.reference, fitted.calibration.mm_per_pixel)
        self.canvas.show_ghosts([fitted.calibration.shape_to_pixels(fitted.model.shape())])
        self._draw()

    def keys(self) -> dict[str, Key]:
        return {"Enter": Key("build the model", self._build), "M": Key("mean shape", self._reset)}

    def _build(self) -> None:
        fit = partial(results.fit_study, self.workspace.study, self.guided.isChecked())
        self.workspace.wait("Building the model…", fit)

    def _visit(self, row: int) -> None:
        if self._fitted:
            self.desk.edit(self._fitted.misfits[row].site, self._fitted.misfits[row].structure)

    def _reset(self) -> None:
        for slider in self.sliders:
            slider.setValue(0)

    def _draw(self) -> None:
        if fitted := self._fitted:
            sliders = self.sliders[: len(fitted.model.variances)]
            weights = [slider.value() / _TICKS_A_DEVIATION for slider in sliders]
            self.show_millimetres(fitted.model.shape(weights), fitted.calibration)
