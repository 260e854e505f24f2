"""A recording by itself: whole tongues from its coils, with no scan."""

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_vocaltract.animation.reconstruction import Reconstruction
from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.curves import band_edges
from napari_vocaltract.gui.canvas import BARE
from napari_vocaltract.gui.layouts import column, form, row
from napari_vocaltract.gui.steps.step import Step
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.project.modelling import results, tongues
from napari_vocaltract.project.recordings import RecordingEntry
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
            lambda on: results.change_filter(page.workspace.study, smooth_tongues=on),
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
        study, canvas = self._page.workspace.study, self._canvas
        self._recording = study.recordings.open(entry)
        self.smooth.setChecked(results.filter_settings(study).smooth_tongues)
        measured = study.recordings.coil_distances(entry) or []
        self.distances.setText(" ".join(f"{mm:g}" for mm in measured))
        try:
            with self._page.controls.busy("Reconstructing the tongue…") as progress:
                self.found = tongues.reconstruct_study(study, entry, progress)
            self._notes.setText(" ".join(self.found.notes()))
        except VocalTractError as error:
            self.found = None
            self._notes.setText(f"No tongue is drawn. {error}.")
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

    def _set_distances(self) -> None:
        if self._entry:
            measured = numbers_in(self.distances.text())
            tongues.measure_coils(self._page.workspace.study, self._entry, measured)

    def _load(self) -> None:
        if self._entry:
            path = self._page.pick_file("Palate")
            self._page.workspace.study.recordings.add_outlines(self._entry, path)

    def _estimate(self) -> None:
        if self._entry:
            tongues.estimate_palate(self._page.workspace.study, self._entry)

    def _drop_palate(self) -> None:
        if self._entry:
            self._page.workspace.study.recordings.set_palate(self._entry, None, estimated=False)
