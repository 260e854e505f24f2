"""Fit or adapt a tongue model, and try it by dragging its landmarks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from napari_vocaltract.errors import blaming
from napari_vocaltract.geometry.curves import band_edges
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.canvas import BARE
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.layouts import column, folded, form, row
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.widgets import Table, legend, note
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.io.contours import read_contours
from napari_vocaltract.io.model_file import load_model_of
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.models.tongue.spline import spline_tongues
from napari_vocaltract.project.modelling import tongues
from napari_vocaltract.project.modelling.tongue_data import model_notes, tongue_data
from napari_vocaltract.project.stored_results import result_field
from napari_vocaltract.project.study import Study


class TongueStep(Step):
    title = "Tongue"
    tip = "A model that gives the whole tongue from a few coils"
    shows_each_scan = needs_scans = False
    gestures = ("Drag a landmark: the tongue and its band follow",)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        controls, button = self.controls, self.controls.button
        self.shown: tongues.StudyTongue | None = None
        self.landmarks: Floats = np.zeros((0, 2))
        self.count = controls.number(
            "How many coils the tongue is to be predicted from", lambda _: None, (2, 8), "", 0, 1
        )
        self.count.display(3)
        self.reach = controls.number(
            "Look for places only this far behind the tip, where a coil can be glued",
            lambda _: None,
            (0, 200),
            " mm",
            0,
            5,
        )
        self.reach.setSpecialValueText("Any")
        self._from_tracings = [
            button("Fit to tracings", "Find the best places, and learn the tongue", self._fit),
            button("Adapt to tracings", "A few tongues of a new speaker are enough", self._adapt),
        ]
        from_file = [
            button("Fit to file…", "From any contour file in mm", partial(self._fit, True)),
            button("Adapt to file…", "From any contour file in mm", partial(self._adapt, True)),
        ]
        self.table = Table(
            ("Landmark", "From the tip"), "Where to glue each coil, along the mean tongue"
        )
        self._facts = note()
        self._unusual = note("The model has seen no shape like this.")
        self.fitting = controls.choice(
            "The default is the most accurate",
            lambda _: None,
            {"Default": "best", "The paper's network": "paper", "Linear": "linear"},
        )
        self.adapting = controls.choice(
            "The default goes by how many contours there are",
            lambda _: None,
            {"Default": "auto", "Global transform": "global", "Local transform": "local"},
        )
        self.setLayout(
            column(
                form(("Landmarks, reach", row(self.count, self.reach))),
                *(row(*pair) for pair in zip(self._from_tracings, from_file, strict=True)),
                row(
                    button("Open model…", "Use a tongue model from a file", self._open),
                    button("Use bundled", "Go back to the reference model", self._use_bundled),
                    button("About", "What this model was trained on, and its credit", self._about),
                ),
                self.table,
                legend({"tongue": "model", "spline": "spline", "before": "before adapting"}),
                self._unusual,
                self._facts,
                folded("Advanced", form(("Fit", self.fitting), ("Adapt", self.adapting))),
            )
        )

    def obstacle(self) -> None:
        return None

    def is_done(self) -> bool:
        return (
            bool(self.workspace.project)
            and result_field(self.workspace.study, "tongue") is not None
        )

    def advice(self) -> str:
        if self.shown and not self.shown.up_to_date:
            return "The tracings have changed since this model was made. Fit or adapt it again."
        if self.shown and self.shown.examples is not None:
            return "Drag a landmark. White dots are a traced contour; ← and → show others."
        return "Drag a landmark to try the model. Fit or adapt one to make it your speaker's."

    def enter(self) -> None:
        self.shown = None

    def refresh(self) -> None:
        study = self.workspace.study if self.workspace.project else None
        earlier = self.shown
        shown = self.workspace.wait("Reading the model…", lambda progress: _ready_to_draw(study))
        self.shown, model = shown, shown.model
        for button in self._from_tracings:
            button.setEnabled(bool(study and study.has_traced_pictures(1, "tongue")))
        self.table.fill([(f"T{n}", f"{mm:.0f} mm") for n, mm in enumerate(model.landmarks_mm, 1)])
        self._facts.setText(" ".join([shown.origin, *model_notes(model)]))
        self.canvas.clear()
        self.canvas.show_picture(None, BARE.mm_per_pixel, None)
        count = 1 if shown.examples is None else len(shown.examples)
        self.desk.timeline.count_through(count, "contour", self._show_example)
        self._show_example(self.desk.timeline.index)
        if earlier is None or earlier.model is not model:
            self.canvas.look_at(BARE.to_pixels(model.prior.mean), 0.25)

    def keys(self) -> dict[str, Key]:
        timeline = self.desk.timeline
        return {
            "Left": Key("previous contour", partial(timeline.step, -1)),
            "Right": Key("next contour", partial(timeline.step, 1)),
            "M": Key("put the landmarks back", lambda: self._show_example(timeline.index)),
        }

    def press(self, event: Any) -> Gesture:
        gaps = np.hypot(*(BARE.to_pixels(self.landmarks) - self.canvas.pointer(event)).T)
        if not (gaps < 2 * self.canvas.reach).any():
            return
        self.desk.timeline.stop()
        with self.canvas.holding():
            yield
            while event.type == "mouse_move":
                self.landmarks[np.nanargmin(gaps)] = BARE.to_mm(self.canvas.pointer(event))
                self._draw()
                yield

    def _show_example(self, index: int) -> None:
        if shown := self.shown:
            example = shown.model.prior.mean if shown.examples is None else shown.examples[index]
            self.landmarks = example[list(shown.model.landmarks)]
            self._draw()

    def _draw(self) -> None:
        if not (shown := self.shown):
            return
        index, places = self.desk.timeline.index, self.landmarks[None]
        found = predict_tongues(shown.model, places, noise=0)
        if shown.examples is not None:
            traced = shown.examples[index][~np.isnan(shown.examples[index][:, 0])]
            self.canvas.show_handles(BARE.to_pixels(traced), np.zeros(len(traced), bool))
        curves = {} if shown.before is None else {"before": shown.before[index]}
        curves |= {"spline": spline_tongues(shown.model, places)[0], "tongue": found.points[0]}
        self.show_millimetres({n: xy for n, xy in curves.items() if np.isfinite(xy).all()}, BARE)
        edges = band_edges(found.points[0], found.band_mm[0])
        self.canvas.show_ghosts({"tongue": BARE.to_pixels(edge)} for edge in edges)
        named = {f"T{n}": xy[None] for n, xy in enumerate(self.landmarks, 1) if not np.isnan(xy[0])}
        self.canvas.show_coils(BARE.shape_to_pixels(named))
        self._unusual.setVisible(bool(found.unusual[0]))

    def _fit(self, from_file: bool = False) -> None:
        fit = partial(
            tongues.fit_study_tongue,
            landmarks=int(self.count.value()),
            method=self.fitting.value,
            reach_mm=self.reach.value() or None,
        )
        self._learn("Searching for the best landmarks…", fit, from_file)

    def _adapt(self, from_file: bool = False) -> None:
        adapt = partial(tongues.adapt_study_tongue, method=self.adapting.value)
        self._learn("Adapting…", adapt, from_file)

    def _learn(self, title: str, learn: Callable[..., object], from_file: bool) -> None:
        workspace = self.workspace
        if not from_file:
            workspace.wait(title, partial(learn, workspace.study))
            return
        with blaming(path := self.pick_file("Tongue contours")):
            contours = workspace.wait(f"Reading {path.name}…", lambda progress: _tongues_in(path))
            workspace.start(path.stem)
            workspace.wait(title, partial(learn, workspace.study, contours=contours))

    def _open(self) -> None:
        model = load_model_of(path := self.pick_file("Tongue model"), TongueModel)
        self.workspace.start(path.stem)
        tongues.use_tongue_model(self.workspace.study, model)

    def _about(self) -> None:
        if self.shown:
            self.desk.say(self.shown.model.description or self.shown.origin)

    def _use_bundled(self) -> None:
        if self.workspace.project:
            tongues.use_tongue_model(self.workspace.study, None)


def _ready_to_draw(study: Study | None) -> tongues.StudyTongue:
    model = (found := tongues.study_tongue(study)).model
    spline_tongues(model, model.prior.mean[None, list(model.landmarks)])  # The first loads SciPy.
    return found


def _tongues_in(path: Path) -> Contours:
    tongue_data(contours := read_contours(path))  # A bad file must not leave an empty project.
    return contours
