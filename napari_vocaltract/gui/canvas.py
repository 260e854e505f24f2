"""Drawing in napari's viewer. Everything here is given in the picture's pixels, as x and y."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.components import ViewerModel

from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import arc_lengths, normals
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats, Mask, Picture, Shape
from napari_vocaltract.gui.overlays import Backdrop, Dots, Lines, Painting, Stage
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.io.drawing.palette import rgb

_SEGMENTS_A_CURVE = 100
_DASH_GAPS = np.arange(_SEGMENTS_A_CURVE) % 3 > 0
_GRAB_SCREEN_PIXELS = 9.0

BARE = Calibration(1.0, "left")
"""How millimetres are shown where there is no picture."""


class Canvas:
    """The layers that show one picture and what lies on it."""

    def __init__(
        self, viewer: ViewerModel, soon: Callable[[Callable[[], None]], None] = lambda work: work()
    ) -> None:
        self.viewer = viewer
        self.stage = stage = Stage(viewer, soon)
        self._scale, self._units = 1.0, "pixel"
        self._extent = np.zeros(2)
        self.has_picture = self.is_held = False
        self._curves: dict[str, Floats] = {}
        self._fitted: tuple[Floats, float, Any] | None = None
        viewer.canvas.events.size.connect(self._fit_again)
        self.scan = Backdrop(stage, "Scan", interpolation2d="linear")
        self.field = Lines(stage, "Force field", 1.2, vector_style="arrow", opacity=0.7)
        self.ghosts = Lines(stage, "Other contours", 1.0, opacity=0.6)
        self.scatter = Dots(stage, "Coil scatter", 4, border_width=0, opacity=0.8)
        self.palate = Lines(stage, "Palate", 2.0, opacity=1)
        self.whiskers = Lines(stage, "Errors and gaps", 1.5, opacity=0.8)
        self.curves = Lines(stage, "Contours", 2.0, opacity=1)
        self.points = Dots(stage, "Points", 8, face_color=palette.YELLOW, border_color="black")
        self.handles = Dots(stage, "Handles", 8, border_color="black", border_width=0.12)
        self.coils = Dots(
            stage, "Coils", 16, face_color="transparent", border_color="white", border_width=0.12
        )
        self.painting = Painting(stage, "Display", interpolation2d="linear")
        self._drawings = [
            self.painting,
            self.field,
            self.ghosts,
            self.scatter,
            self.palate,
            self.whiskers,
            self.curves,
        ]
        self._drawings += [self.points, self.handles, self.coils]

    @property
    def reach(self) -> float:
        """How near, in the picture's pixels, the pointer must be to grab something."""
        return _GRAB_SCREEN_PIXELS / self.viewer.scene.camera.zoom / self._scale

    def pointer(self, event: Any, anywhere: bool = False) -> Floats:
        """Return where the pointer is or, if it has left the picture, the nearest place on it."""
        pixels = np.array(event.position[-2:]) / self._scale
        if self.has_picture and not anywhere:
            pixels = pixels.clip(-0.5, self._extent / self._scale - 0.5)
        return pixels[::-1]

    def to_world(self, pixels: Floats) -> Floats:
        return pixels[..., ::-1] * self._scale

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep the picture still while something on it is dragged."""
        self.viewer.scene.camera.mouse_pan, self.is_held = False, True
        try:
            yield
        finally:
            self.viewer.scene.camera.mouse_pan, self.is_held = True, False

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Have napari show only the outcome of all that the block clears, draws and zooms."""
        was_redrawing, self.stage.is_redrawing = self.stage.is_redrawing, True
        try:
            yield
        finally:
            self.stage.is_redrawing = was_redrawing
            for overlay in () if was_redrawing else (self.scan, *self._drawings):
                overlay.settle()

    def show_picture(
        self, picture: Picture | None, mm_per_pixel: float | None, identity: object
    ) -> None:
        """Show a picture. The contrast stays as the user set it while `identity` is the same."""
        self._scale, units = mm_per_pixel or 1.0, "mm" if mm_per_pixel else "pixel"
        if units != self._units and (mm_per_pixel or picture is not None):
            self._units = units
            for overlay in (self.scan, *self._drawings):
                overlay.set_units(units)
        self.viewer.canvas.overlays.scale_bar.visible = mm_per_pixel is not None
        self.has_picture = picture is not None
        if picture is None:
            self.scan.hide()
            self._extent = np.zeros(2)
            return
        is_new = not self.scan.exists
        self.scan.draw(picture, self._scale, identity)
        extent = np.array(picture.shape) * self._scale
        if is_new or not np.allclose(extent, self._extent):
            self._extent = extent
            self.look_at(np.array([(0, 0), picture.shape[::-1]]) - 0.5)

    def show_painting(self, picture: Picture) -> None:
        """Show a finished colour picture, and nothing else."""
        if self.painting.draw(picture):
            self.show_picture(None, None, None)
            for overlay in self._drawings[1:]:
                overlay.hide()
            self.look_at(np.array([(0, 0), picture.shape[1::-1]]) - 0.5)

    def look_at(self, pixels: Floats, margin: float = 0.0) -> None:
        """Fit these places, and a share of their extent around them, into the viewer."""
        world, camera = self.to_world(pixels), self.viewer.scene.camera
        size = np.maximum(np.ptp(world, axis=0), self._scale) * (1.02 + 2 * margin)
        camera.center = (0, *(world.min(axis=0) + world.max(axis=0)) / 2)
        camera.zoom = float(np.min(self.viewer.canvas.size / size))
        self._fitted = pixels, margin, camera.center

    def _fit_again(self) -> None:
        """Follow the viewer's size, unless the user has moved or zoomed since."""
        camera = self.viewer.scene.camera
        if self._fitted and np.allclose(camera.center, self._fitted[2]):
            self.look_at(*self._fitted[:2])

    def clear(self) -> None:
        """Hide all but the picture."""
        for overlay in self._drawings:
            overlay.hide()

    def warm_up(self) -> None:
        """Take, while the window starts, the half second that napari's first layers need."""
        if not self.viewer.layers:
            self.show_picture(np.zeros((2, 2)), 1.0, None)
            self.curves.make_layer()
            self.show_picture(None, None, None)
            self.remove_layers()

    def remove_layers(self) -> None:
        self.stage.waiting.clear()
        for overlay in (self.scan, *self._drawings):
            if overlay.exists:
                self.viewer.layers.remove(overlay.layer)

    def show_shape(
        self, curves: Shape, points: Shape, inferred: Mapping[str, Mask] | None = None
    ) -> None:
        """Draw curves and labelled points in place of the last ones. Inferred parts are dashed."""
        self._curves = dict.fromkeys(self._curves, np.zeros((_SEGMENTS_A_CURVE, 2, 2)))
        self.update_curves(curves, inferred)
        self.show_points(points)

    def update_curves(self, curves: Shape, inferred: Mapping[str, Mask] | None = None) -> None:
        """Redraw some curves, and leave the others. Each structure keeps its run of segments."""
        if curves:
            lines = Splines(list(curves.values())).polylines(_SEGMENTS_A_CURVE + 1)
            self._curves |= zip(curves, map(_segments, self.to_world(lines)), strict=True)
        for name, marks in (inferred or {}).items():
            if name in curves and marks.any():
                knots = arc_lengths(curves[name])
                along = np.interp(np.linspace(0, knots[-1], _SEGMENTS_A_CURVE), knots, marks)
                self._curves[name][(along > 0.5) & _DASH_GAPS, 1] = 0
        if self._curves:
            runs = tuple((palette.colour_of(name), _SEGMENTS_A_CURVE) for name in self._curves)
            self.curves.draw(np.concatenate(list(self._curves.values())), runs)

    def show_points(self, points: Shape) -> None:
        self._show_named(self.points, points)

    def show_coils(self, coils: Shape) -> None:
        self._show_named(self.coils, coils)

    def show_handles(self, points: Floats, pinned: Mask, error_mm: Floats | None = None) -> None:
        """Draw handles, red if pinned. With errors, colour by those and add whiskers that long."""
        if error_mm is None or len(points) < 2:
            self.whiskers.hide()
        else:
            reach = normals(points) * error_mm[:, None] / self._scale
            lines = self.to_world(np.stack([points - reach, 2 * reach], axis=1))
            self.whiskers.draw(lines, ((palette.WHITE, len(lines)),))
        if not len(points):
            self.handles.hide()
            return
        colours = np.where(pinned[:, None], rgb(palette.VERMILION), rgb(palette.WHITE))
        shades = colours if error_mm is None else palette.error_shades(error_mm)
        self.handles.draw(self.to_world(points), shades)

    def show_palate(self, stretches: list[Floats], dashed: bool) -> None:
        if not stretches:
            self.palate.hide()
            return
        lines = np.concatenate([_segments(self.to_world(part)) for part in stretches])
        lines[:, 1] *= 0.5 if dashed else 1
        self.palate.draw(lines, ((palette.SKY, len(lines)),))

    def show_gaps(self, gaps: list[Floats]) -> None:
        """Draw the lines, each by its two ends, across which something was measured."""
        if gaps:
            lines = np.concatenate([_segments(self.to_world(gap)) for gap in gaps])
            self.whiskers.draw(lines, ((palette.WHITE, len(lines)),))
        else:
            self.whiskers.hide()

    def show_markers(self, points: Floats) -> None:
        if len(points):
            self.handles.draw(self.to_world(points), np.array([rgb(palette.YELLOW)]))
        else:
            self.handles.hide()

    def show_ghosts(self, shapes: Iterable[Shape]) -> None:
        """Draw many shapes thinly. A labelled point becomes a small cross."""
        cross = np.array([(-1, 0), (1, 0), (0, 0), (0, -1), (0, 1)]) * 0.7 / self._scale
        named: dict[tuple[str, bool], list[Floats]] = {}
        for shape in shapes:
            for name, points in shape.items():
                named.setdefault((name, len(points) == 1), []).append(points)
        parts, runs = [], []
        for (name, is_point), each in named.items():
            count = _SEGMENTS_A_CURVE // (1 if len(each) < 10 else 4) + 1
            lines = np.array(each) + cross if is_point else Splines(each).polylines(count)
            parts.append(_segments(self.to_world(lines)))
            runs.append((palette.colour_of(name, is_point), len(parts[-1])))
        if parts:
            self.ghosts.draw(np.concatenate(parts), tuple(runs))
        else:
            self.ghosts.hide()

    def show_scatter(self, coils: Shape) -> None:
        if not any(np.isfinite(xy).any() for xy in coils.values()):
            self.scatter.hide()
            return
        seen = {name: xy[~np.isnan(xy[:, 0])] for name, xy in coils.items()}
        shades = [rgb(palette.colour_of(name)) for name in seen]
        colours = np.repeat(shades, [len(xy) for xy in seen.values()], axis=0)
        self.scatter.draw(self.to_world(np.concatenate(list(seen.values()))), colours)

    def show_arrows(self, places: Floats, vectors: Floats) -> None:
        arrows = self.to_world(np.stack([places, vectors], axis=1))
        self.field.draw(arrows, ((palette.SKY, len(arrows)),))

    def _show_named(self, dots: Dots, points: Shape) -> None:
        if points:
            places = {name: self.to_world(point[0]) for name, point in points.items()}
            dots.draw_named(places)
        else:
            dots.hide()


def split_shape(shape: Shape) -> tuple[Shape, Shape]:
    """Return a shape's curves and its labelled points."""
    curves = {name: points for name, points in shape.items() if len(points) > 1}
    return curves, {name: points for name, points in shape.items() if len(points) == 1}


def _segments(lines: Floats) -> Floats:
    """Return the starts and steps of (..., points, 2)."""
    return np.stack([lines[..., :-1, :], np.diff(lines, axis=-2)], axis=-2).reshape(-1, 2, 2)
