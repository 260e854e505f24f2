"""Write tables, figures, the model and the film."""

from functools import partial
from typing import Literal, NamedTuple

from napari_vocaltract.choices import ContourFormat, Export
from napari_vocaltract.gui.layouts import column, grid
from napari_vocaltract.gui.steps.animate import AnimateStep
from napari_vocaltract.gui.steps.step import FIGURE, TABLE, Desk, Step
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.reporting.exports import export
from napari_vocaltract.project.scan_entry import ScanEntry

_FILM = "Film (*.mp4);;GIF (*.gif)"
_CONTOUR_KINDS: dict[str, ContourFormat] = {
    TABLE: "table",
    "EdgeTrak (*.con)": "edgetrak",
    "AAA Cartesian (*.tsv)": "aaa",
    "DeepLabCut labels (*.csv)": "deeplabcut",
    "ImageJ (*.zip)": "imagej",
}
_CONTOURS = ";;".join(_CONTOUR_KINDS)
_MODEL = "Model (*.model)"

Need = Literal["nothing", "tracings", "this scan", "several", "coils", "both", "motion"]


class _Product(NamedTuple):
    what: Export
    tip: str
    kinds: str
    needs: Need


_GROUPS = {
    "Tracings": {
        "All…": _Product("tracings", "Every traced point of every scan", TABLE, "tracings"),
        "This scan's…": _Product("tracings", "Also for other programs", _CONTOURS, "this scan"),
        "Aligned…": _Product("aligned", "With head movement removed, in mm", TABLE, "several"),
        "Palate…": _Product("palate", "As built under Track", TABLE, "this scan"),
        "Alignment figure…": _Product("alignment-figure", "Before and after", FIGURE, "several"),
    },
    "Models": {
        "Whole-tract model…": _Product("model", "For `animate` and Python", _MODEL, "several"),
        "Model figure…": _Product("model-figure", "The first components", FIGURE, "several"),
        "Tongue model…": _Product("tongue-model", "For `predict` and `adapt`", _MODEL, "nothing"),
        "Landmark figure…": _Product("tongue-figure", "Where to glue coils", FIGURE, "nothing"),
        "Landmark study…": _Product(
            "tongue-report", "Error by landmarks and by adaptation data", FIGURE, "several"
        ),
    },
    "What is chosen under Animate, as it looks there": {
        "Film…": _Product("film", "With sound, at the timeline's speed", _FILM, "motion"),
        "Still…": _Product("still", "The moment that was on show", FIGURE, "motion"),
        "Animated contours…": _Product("animation", "Every structure and sample", TABLE, "motion"),
        "Whole tongues…": _Product("tongues", "From the coils alone", TABLE, "coils"),
        "Coil table…": _Product("coils", "The recording in anatomical mm", TABLE, "coils"),
        "Coil figure…": _Product("placement-figure", "The coils on the model", FIGURE, "both"),
        "Evaluate filter…": _Product(
            "filter-report", "Tracking and hidden-coil error, as in the paper", FIGURE, "both"
        ),
    },
}
_LACKING: dict[Need, str] = {
    "tracings": "Trace a picture first",
    "this scan": "Trace a picture first",
    "several": "Trace two pictures first",
    "coils": "Choose a coil recording under Animate",
    "both": "Trace two pictures, and choose a coil recording under Animate",
    "motion": "Track an ultrasound film; or trace two pictures and load a coil recording",
}


class ExportStep(Step):
    title = "Export"
    tip = "Write tables, figures, models and films"

    def __init__(self, desk: Desk, animate: AnimateStep) -> None:
        super().__init__(desk)
        self._animate, self._buttons = animate, {}
        self.setLayout(layout := column())
        for heading, products in _GROUPS.items():
            layout.addWidget(note(heading))
            for text, product in products.items():
                write = partial(self._export, product)
                self._buttons[product] = self.controls.button(text, product.tip, write)
            layout.addLayout(grid(*(self._buttons[each] for each in products.values())))
        layout.addStretch()

    def obstacle(self) -> str | None:
        return None if self.workspace.project else super().obstacle()

    def advice(self) -> str:
        return "The project is always saved. These write files; a grey one's tooltip says why not."

    def refresh(self) -> None:
        if self.workspace.scan:
            super().refresh()
        traced, several = map(self.workspace.study.has_traced_pictures, (1, 2))
        driver, coils = self._animate.drivers.driver, self._animate.drivers.entry is not None
        met: dict[Need, bool] = {
            "nothing": True,
            "tracings": traced,
            "this scan": traced,
            "several": several,
            "coils": coils,
            "both": coils and several,
            "motion": isinstance(driver, ScanEntry) or (coils and several),
        }
        for product, button in self._buttons.items():
            button.setEnabled(met[product.needs])
            button.setToolTip(product.tip if met[product.needs] else _LACKING[product.needs])

    def _export(self, product: _Product) -> None:
        study, moves = self.workspace.study, product.needs in ("coils", "both", "motion")
        subject = self._animate.drivers.driver if moves else None
        subject = self.workspace.shown() if product.needs == "this scan" else subject
        stem = subject.name if subject else study.store.path.stem
        path, kind = self.pick_output(f"{stem} {product.what}", product.kinds)
        write = partial(
            export,
            study,
            product.what,
            path,
            subject if isinstance(subject, RecordingEntry) else None,
            scan=subject if isinstance(subject, ScanEntry) else None,
            contour_format=_CONTOUR_KINDS.get(kind) if kind != TABLE else None,
            filming=self._animate.filming(still=product.what == "still"),
            selection=self.workspace.selection,
        )
        notes = self.workspace.wait(f"Writing {path.name}…", write)
        self.desk.say(" ".join([f"Wrote {path}.", *notes]))
