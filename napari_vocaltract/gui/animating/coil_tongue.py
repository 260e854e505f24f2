"""A recording by itself: whole tongues from its coils, with no scan."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_vocaltract.animation.reconstruction import Reconstruction
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import CancelledError, VocalTractError
from napari_vocaltract.geometry.curves import band_edges
from napari_vocaltract.gui.canvas import BARE
from napari_vocaltract.gui.layouts import column, form, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.progress import Progress
from napari_vocaltract.project.modelling import driving, tongues
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import numbers_in

_DOTS_A_COIL = 300


class CoilTongue(QWidget):
    def __init__(self, page: Step) -> None:
        super().__init__()
        self._page, self._canvas, button = page, page.canvas, page.controls.button
        self._entry: RecordingEntry | None = None
        self._recording = Recording(np.zeros(0), {})
        self.found: Reconstruction | None = None
        self.distances = page.controls.line(
            "Estimated from the coils",
            "If you measured them: each coil's mm from the tip, as 10 30 50",
            self._set_distances,
        )
        palate = row(
            button("File…", "A palate trace, or a recording of a coil swept along it", self._load),
            button("Estimate", "The highest that the tongue coils go", self._estimate),
            button("None", "Do without a palate", self._drop_palate),
        )
        self.smooth = page.controls.check(
            "Smooth",
            "Through the unscented filter, which also ignores mistracked samples",
            lambda on: driving.change_filter(page.workspace.study, smooth_tongues=on),
        )
        self._notes = note()
        self.setLayout(
            column(
                form(("From the tip", self.distances), ("Palate", palate)), self.smooth, self._notes
            )
        )

    def forget(self) -> None:
        self._entry = self.found = None

    def show_recording(self, entry: RecordingEntry) -> None:
        """Get ready to draw. If no tongue can be made, say why and show the coils alone."""
        workspace, canvas = self._page.workspace, self._canvas
        study, self._recording, self.found = workspace.study, Recording(np.zeros(0), {}), None
        self.smooth.setChecked(driving.filter_settings(study).smooth_tongues)
        measured = study.recordings.coil_distances(entry) or []
        self.distances.setText(" ".join(f"{mm:g}" for mm in measured))
        self._recording = workspace.wait(
            f"Opening {entry.name}…", lambda progress: study.recordings.open(entry)
        )
        try:
            self.found, notes = workspace.wait(
                "Reconstructing the tongue…", partial(workspace.remembered, self._tongues, entry)
            )
        except CancelledError:
            notes = ["The tongue was cancelled. Press Animate to try again."]
        except VocalTractError as error:
            notes = [f"No tongue is drawn. {error}."]
        self._notes.setText(" ".join(notes))
        outlines = BARE.shape_to_pixels(study.recordings.outlines(entry))
        dots = BARE.shape_to_pixels(self._recording.thinned(_DOTS_A_COIL).coils)
        canvas.show_picture(None, BARE.mm_per_pixel, None)
        canvas.show_scatter(dots)
        canvas.show_palate(list(outlines.values()), study.recordings.has_estimated_palate(entry))
        if entry != self._entry:
            tongue = [BARE.to_pixels(self.found.tongues.points[0])] if self.found else []
            oral = [xy for coil, xy in dots.items() if self._recording.role(coil) != "reference"]
            places = np.vstack([*(oral or dots.values()), *outlines.values(), *tongue])
            canvas.look_at(places[~np.isnan(places[:, 0])], 0.12)
        self._entry = entry

    def draw(self, sample: int) -> None:
        self._canvas.show_coils(BARE.shape_to_pixels(self._recording.at(sample)))
        if self.found is None:
            return
        found = self.found.tongues
        tongue = BARE.to_pixels(found.points[sample])
        inferred = found.beyond_coils | found.unusual[sample]
        self._canvas.show_shape({"tongue": tongue}, {}, {"tongue": inferred})
        self._canvas.show_ghosts({"tongue": e} for e in band_edges(tongue, found.band_mm[sample]))
        self._canvas.show_markers(tongue[found.held[sample]])

    def _tongues(
        self, _: Study, entry: RecordingEntry, progress: Progress
    ) -> tuple[Reconstruction, list[str]]:
        found = self._page.workspace.remembered(tongues.reconstruct_study, entry, progress=progress)
        return found, found.notes()

    def _change(self, title: str, change: Callable[..., None], *arguments: object) -> None:
        if entry := self._entry:
            study = self._page.workspace.study
            self._page.workspace.wait(title, lambda progress: change(study, entry, *arguments))

    def _set_distances(self) -> None:
        self._change("Placing the coils…", tongues.measure_coils, numbers_in(self.distances.text()))

    def _load(self) -> None:
        path = self._page.pick_file("Palate")
        self._change(
            f"Reading {path.name}…", lambda study, entry: study.recordings.add_outlines(entry, path)
        )

    def _estimate(self) -> None:
        self._change("Estimating the palate…", tongues.estimate_palate)

    def _drop_palate(self) -> None:
        if self._entry:
            self._page.workspace.study.recordings.set_palate(self._entry, None, estimated=False)
