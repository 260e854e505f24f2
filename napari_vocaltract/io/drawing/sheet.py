"""A pose as a list of marks, for the raster and the vector painter alike."""

from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np

from napari_vocaltract.animation.diagram.drawing import can_fill, diagram, outlines, suits_diagram
from napari_vocaltract.animation.pose import Look, Pose
from napari_vocaltract.animation.recording import usual_role
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import band_edges, resample
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.io.drawing.marks import SHEET, Disc, Fill, Mark, Strokes, Text
from napari_vocaltract.io.scans import as_grey_levels
from napari_vocaltract.models.pca import ShapeModel

Backdrop = tuple[Picture, Calibration]

_BORDER = 16
_LINE = 2.8
_LONGEST_LABEL = 12
_TARGET_POINTS = 64
_PALER = 0.4


class Sheet:
    """Lays out the poses of one model on the sheet."""

    def __init__(self, model: ShapeModel, look: Look, backdrop: Backdrop | None) -> None:
        usual = "diagram" if backdrop is None and suits_diagram(model) else "outlines"
        self._filled = (look.style or usual) == "diagram"
        if self._filled and not can_fill(model):
            raise VocalTractError("a diagram needs a model with a tongue, and a palate or a velum")
        self._model, self._look = model, look
        self._backdrop = None if self._filled else backdrop
        self._drawing = diagram(model) if self._filled else outlines(model)
        self.theme = palette.ON_PAPER if self._filled else palette.ON_SCAN
        self._facing = look.facing or (backdrop[1].facing if backdrop else "left")
        corners = self._drawing.corners
        self.mm_per_unit = float(np.ptp(corners, axis=0).max() / SHEET)
        self._scale = np.array([1 if self._facing == "right" else -1, -1]) / self.mm_per_unit
        self._origin = SHEET / 2 - corners.mean(axis=0) * self._scale
        aims = {name: xy for name, xy in (look.target or {}).items() if len(xy) > 1}
        aims = {"tongue": aims["tongue"]} if "tongue" in aims else aims
        self._aims = [self.on_sheet(resample(xy, _TARGET_POINTS)) for xy in aims.values()]

    def on_sheet(self, millimetres: Floats) -> Floats:
        return millimetres * self._scale + self._origin

    def scan(self, side: int) -> Picture | None:
        """Return the part of the scan that lies under the sheet, as RGB."""
        if self._backdrop is None:
            return None
        picture, calibration = self._backdrop
        corner, *steps = self.on_sheet(calibration.to_mm(np.eye(3, 2, -1))) * side / SHEET
        to_sheet = np.column_stack([*(step - corner for step in steps), corner])
        # Dimmed, so that the still tract of the scan does not compete with the moving one.
        dimmed = (as_grey_levels(picture) * 0.7).astype(np.uint8)
        grey = cv2.warpAffine(dimmed, to_sheet, (side, side), flags=cv2.INTER_CUBIC)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)

    def marks(self, pose: Pose) -> list[Mark]:
        """Return the marks from back to front."""
        marks = [
            *self._anatomy(pose),
            *(self._bands(pose) if self._look.uncertainty else ()),
            *self._target(pose),
            *self._contact(pose),
            *(self._coils(pose) if self._look.coils else ()),
        ]
        if pose.lost:
            marks = [mark._replace(colour=self._faded(mark.colour)) for mark in marks]
        return [*marks, *self._captions(pose)]

    def _faded(self, colour: str) -> str:
        return palette.greyed(palette.mixed(colour, self.theme.ground, _PALER))

    def _anatomy(self, pose: Pose) -> Iterator[Mark]:
        points = np.concatenate([pose.shape[name] for name in self._model.names])
        places, theme = self.on_sheet(self._drawing.places(points)), self.theme
        inferred = pose.inferred
        for kind, rows, name in self._drawing.parts:
            line = places[rows]
            if kind == "edge":
                colour = theme.ink if self._filled else palette.colour_of(name)
                yield Strokes(_dashes(line) if name in inferred else line[None], colour, _LINE)
            elif kind == "sketch":
                yield Strokes(line[None], theme.faint, _LINE)
            elif kind == "pupil":
                yield Fill(line, theme.ink)
            else:
                paling = _PALER * (name in inferred)
                yield Fill(line, palette.mixed(palette.TISSUES[kind], theme.ground, paling))
        if not self._filled:
            for name in self._model.labelled_points:
                centre = self.on_sheet(pose.shape[name][0])
                yield Disc(centre, palette.colour_of(name, is_point=True), 3.5)
                if name in inferred:
                    yield Disc(centre, theme.ground, 1.5)

    def _bands(self, pose: Pose) -> Iterator[Mark]:
        for name, widths in pose.bands.items():
            if widths.max() < self.mm_per_unit * _LINE / 2:
                continue  # The line would hide it.
            if len(widths) > 1:
                inner, outer = band_edges(pose.shape[name], widths)
                yield Fill(self.on_sheet(np.vstack([inner, outer[::-1]])), self.theme.band, 0.22)
            elif not self._filled:
                turn = np.linspace(0, 2 * np.pi, 24)
                ring = pose.shape[name] + widths * np.column_stack([np.cos(turn), np.sin(turn)])
                yield Fill(self.on_sheet(ring), self.theme.band, 0.22)

    def _target(self, pose: Pose) -> Iterator[Mark]:
        reached = pose.reaches(self._look.target or {})
        for line in self._aims:
            if reached:
                yield Strokes(line[None], palette.WHITE, 12)
                yield Strokes(line[None], self.theme.reached, 7)
            else:
                for centre in line[::2]:
                    yield Disc(centre, self.theme.target, 3)

    def _contact(self, pose: Pose) -> Iterator[Mark]:
        for name, touches in pose.contact.items():
            points = self.on_sheet(pose.shape[name])
            for run in np.ma.clump_unmasked(np.ma.masked_equal(touches, False)):
                # Each end reaches halfway to the next point, so that one point shows too.
                line = points[np.arange(run.start - 1, run.stop + 1).clip(0, len(points) - 1)]
                line[[0, -1]] = (line[[0, -1]] + line[[1, -2]]) / 2
                yield Strokes(line[None], palette.ON_PAPER.ink, 12)
                yield Strokes(line[None], self.theme.contact, 8)

    def _coils(self, pose: Pose) -> Iterator[Mark]:
        theme = self.theme
        for trail in pose.trails.values():
            line = self.on_sheet(trail)[None]
            yield Strokes(line, theme.coil, 1.5)
            yield Strokes(line[:, len(trail) // 2 :], theme.coil, _LINE)
        for name, coil in pose.coils.items():
            x, y = centre = self.on_sheet(coil[0])
            yield Disc(centre, theme.ground, 7.5)
            yield Disc(centre, theme.coil, 5.5)
            # Labels stand clear of the outline: before the face, or inside the tongue.
            ahead = np.sign(self._scale[0]) * 20
            right, down = (ahead, 4) if usual_role(name) in ("lip", "jaw") else (0, 23)
            yield Text(_label(name), theme.ink, x + right, y + down, 12, "center")

    def _captions(self, pose: Pose) -> Iterator[Mark]:
        """The phone stands before the lips, and the rest under the chin and behind the head."""
        ink, left = self.theme.ink, self._facing == "left"
        front: Literal["left", "right"] = "left" if left else "right"
        back: Literal["left", "right"] = "right" if left else "left"
        x, inwards = (_BORDER, 1) if left else (SHEET - _BORDER, -1)
        if phone := _label(pose.phone):
            yield Text(phone, ink, x, 70, min(60, 190 / len(phone)), front)
        notes = ["generic"] * self._model.generic + ["tracking lost"] * pose.lost
        for row, note in enumerate(notes):
            yield Text(note, ink, SHEET - x, 56 + 26 * row, 20, back)
        if pose.time is not None:
            yield Text(f"{pose.time:.2f} s", ink, SHEET - x, 28, 14, back)
        key = {"10 mm": [(0.0, 1.0)]}
        if pose.inferred:
            key["inferred"] = [(0, 0.2), (0.4, 0.6), (0.8, 1)]
        length = inwards * 10 / self.mm_per_unit
        for row, (words, spans) in enumerate(key.items()):
            y, ends = SHEET - _BORDER - 20 * row, x + length * np.array(spans)
            yield Strokes(np.dstack([ends, np.full(ends.shape, y - 4)]), ink, _LINE)
            yield Text(words, ink, x + length + 8 * inwards, y, 13, front)


def _dashes(line: Floats) -> Floats:
    """Cut a line by its points, so that the dashes move with the flesh and do not crawl."""
    starts, ends = line[:-1:3], line[1::3]
    return np.stack([starts, ends + (ends - starts) / 4], axis=1)


def _label(text: str) -> str:
    words = "".join(filter(str.isprintable, text)).strip()
    return words if len(words) <= _LONGEST_LABEL else words[: _LONGEST_LABEL - 1] + "…"
