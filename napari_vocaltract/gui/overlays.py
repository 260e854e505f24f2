"""napari layers that are redrawn in place, many times faster than by replacing their data."""

from collections.abc import Callable, Mapping
from functools import cache, partial, wraps
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Vectors

from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.drawing.palette import rgb
from napari_vocaltract.io.scans import display_limits

OURS = "vocaltract"
"""The key in a layer's metadata that marks it as the panel's."""


class Stage:
    """What the overlays of a viewer share."""

    def __init__(self, viewer: ViewerModel, soon: Callable[[Callable[[], None]], None]) -> None:
        self.viewer, self._soon = viewer, soon
        self.is_redrawing = False
        """While it is set, overlays wait to settle: napari is slow to show, hide and resize."""
        self.waiting: dict[Overlay, Callable[[], None]] = {}
        """The latest drawing of each overlay that has no layer yet."""

    def draw_when_made(self, overlay: Overlay, draw: Callable[[], None]) -> None:
        """Layers are made one at a time, so that the window can answer in between."""
        was_idle, self.waiting[overlay] = not self.waiting, draw
        if was_idle:
            self._soon(self._make_one)

    def _make_one(self) -> None:
        if overlay := next(iter(self.waiting), None):
            draw = self.waiting.pop(overlay)
            if self.waiting:
                self._soon(self._make_one)
            overlay.make_layer()
            draw()


def _once_made(draw: Callable[..., None]) -> Callable[..., None]:
    @wraps(draw)
    def now_or_soon(overlay: Overlay, *drawing: Any) -> None:
        if overlay.exists:
            draw(overlay, *drawing)
        else:
            overlay.stage.draw_when_made(overlay, partial(draw, overlay, *drawing))

    return now_or_soon


class Overlay:
    """A layer that is made when first needed, and again if the user has deleted it."""

    def __init__(self, stage: Stage, name: str, **options: Any) -> None:
        self.stage, self._viewer = stage, stage.viewer
        self._options = {"name": name, "metadata": {OURS: True}, **options}
        self._layout: object = None
        self._units = "pixel"
        self._blank, self._is_drawn = True, False
        self._to_be_visible: bool | None = None
        self._zoom = 0.0
        self.layer: Any = None
        self._viewer.scene.camera.events.zoom.connect(self._settle_soon)

    @property
    def exists(self) -> bool:
        return any(layer is self.layer for layer in self._viewer.layers)

    def set_units(self, units: str) -> None:
        self._units = units
        if self.layer is not None:
            self.layer.units = (units, units)

    def hide(self) -> None:
        self.stage.waiting.pop(self, None)
        if not self._blank:
            self._blank, self._to_be_visible = True, False
            self._settle_soon()

    def settle(self) -> None:
        """Bring the screen up to date with what has been drawn or hidden, and with the zoom."""
        visible, is_drawn = self._to_be_visible, self._is_drawn
        self._to_be_visible, self._is_drawn = None, False
        if not self.exists:
            return
        zoom = self._viewer.scene.camera.zoom
        if not self._blank and abs(self._zoom / zoom - 1) > 0.15:
            self._zoom = zoom
            self._set_screen_pixel(1 / zoom)
        if visible not in (None, self.layer.visible):
            self.layer.visible = visible
        elif is_drawn:
            self.layer.refresh(thumbnail=False, extent=False, highlight=False)

    def make_layer(self) -> None:
        self.layer, self._layout, self._zoom = self._create(), None, 0.0
        active = self._viewer.layers.selection.active
        camera = self._viewer.scene.camera
        view = camera.center, camera.zoom
        self._viewer.add_layer(self.layer)
        camera.center, camera.zoom = view  # napari turns it to the first layer, which is empty.
        # napari's own point and vector tools would edit the layer and not the project.
        self._viewer.layers.selection.active = active

    def _prepare(self, layout: object) -> bool:
        """Make sure of the layer. Returns whether its size and colours have to be set afresh.

        A layer that the user has hidden stays hidden until its layout changes.
        """
        if not self.exists:
            self.make_layer()
        fresh, self._layout = layout != self._layout, layout
        if fresh or self._blank:
            self._to_be_visible = True
        self._blank, self._is_drawn = False, True
        return fresh

    def _replace_data(self, data: Floats) -> None:
        self.layer.data = data
        if not self.layer.visible:  # A hidden layer would go on counting the old data.
            self.layer.visible = True

    def _create(self) -> Layer:
        raise NotImplementedError

    def _settle_soon(self) -> None:
        if not self.stage.is_redrawing:
            self.settle()

    def _set_screen_pixel(self, size: float) -> None:
        """Keep what is drawn the same size on the screen, whose pixels now have this size."""


class Backdrop(Overlay):
    """The scan, under all the rest."""

    def draw(self, picture: Picture, scale: float, identity: object) -> None:
        """Show a picture. The contrast stays as the user set it while `identity` is the same."""
        if self._prepare((identity, picture.shape, scale)):
            self.layer.data = picture.astype(np.float32)
            self.layer.scale = (scale, scale)
            low, high = display_limits(picture)
            self.layer.contrast_limits_range = (min(low, picture.min()), max(high, picture.max()))
            self.layer.contrast_limits = (low, high)
            layers = self._viewer.layers
            lowest = next(index for index, layer in enumerate(layers) if OURS in layer.metadata)
            layers.move(layers.index(self.layer), lowest)
            self.activate()
        self.layer.data[:] = picture
        self._settle_soon()

    def activate(self) -> None:
        """Select it in napari, where another layer's own keys would hide the panel's."""
        if self.exists:
            self._viewer.layers.selection.active = self.layer

    def _create(self) -> Layer:
        layer = Image(np.zeros((2, 2), np.float32), units=(self._units,) * 2, **self._options)
        # napari's transform tool would slide the picture out from under its tracings.
        layer.events.mode.connect(lambda _: setattr(layer, "mode", "pan_zoom"), position="last")
        return layer


class Painting(Overlay):
    """A colour picture that stands in for the scan and all that lies on it."""

    def draw(self, picture: Picture) -> bool:
        """Show a picture, and return whether it is the first of its size since it was hidden."""
        was_blank = self._blank
        if fresh := self._prepare(picture.shape):
            self.layer.data = picture.copy()
        self.layer.data[:] = picture
        self._settle_soon()
        return fresh or was_blank

    def _create(self) -> Layer:
        return Image(
            np.zeros((2, 2, 3), np.uint8), rgb=True, units=(self._units,) * 2, **self._options
        )


class Lines(Overlay):
    """Line segments of a constant width on the screen."""

    def __init__(self, stage: Stage, name: str, width: float, **options: Any) -> None:
        super().__init__(stage, name, **{"vector_style": "line", **options})
        self._width = width

    @_once_made
    def draw(self, segments: Floats, runs: tuple[tuple[str, int], ...]) -> None:
        """Draw (n, 2, 2) starts and steps, coloured in runs of (colour, count)."""
        if self._prepare(runs):
            colours, counts = zip(*runs, strict=True)
            self._replace_data(segments.copy())
            self.layer.edge_color = np.repeat([_rgba(c) for c in colours], counts, axis=0)
        self.layer.data[:] = segments
        self._settle_soon()

    def _create(self) -> Layer:
        return Vectors(np.zeros((1, 2, 2)), units=(self._units,) * 2, **self._options)

    def _set_screen_pixel(self, size: float) -> None:
        self.layer.edge_width = self._width * size


class Dots(Overlay):
    """Markers of a constant size on the screen."""

    def __init__(self, stage: Stage, name: str, size: int, **options: Any) -> None:
        super().__init__(stage, name, **options)
        self._size = size
        self._named = False

    @_once_made
    def draw(self, places: Floats, colours: Floats) -> None:
        """Draw unnamed markers in (n, 3) RGB. Spare ones lie on these, so the count can vary."""
        slots = 64 * (len(places) // 64 + 1)
        if self._prepare(slots):
            self._resize(np.resize(places, (slots, 2)))
        self.layer.data[:] = np.resize(places, (slots, 2))
        self.layer.face_color[:, :3] = np.resize(colours, (slots, 3)) / 255
        self._settle_soon()

    @_once_made
    def draw_named(self, places: Mapping[str, Floats]) -> None:
        """Draw markers with their names beside them."""
        names = sorted(places)
        positions = np.array([places[name] for name in names])
        if self._prepare(names):
            self._resize(positions)
            text = {"string": {"array": names}, "size": 8, "color": "white", "anchor": "lower_left"}
            self.layer.text, self._named = text, True
        self.layer.data[:] = positions
        self._settle_soon()

    def _create(self) -> Layer:
        return Points(np.zeros((1, 2)), units=(self._units,) * 2, **self._options)

    def _set_screen_pixel(self, size: float) -> None:
        self.layer.size = self._size * size
        if self._named:
            self.layer.text.translation = np.array([-0.5, 0.5]) * self._size * size

    def _resize(self, places: Floats) -> None:
        self._replace_data(places)
        self._zoom = 0.0
        self.layer.selected_data = set()
        self.layer.editable = False


@cache
def _rgba(colour: str) -> Floats:
    return np.array([*rgb(colour), 255]) / 255
