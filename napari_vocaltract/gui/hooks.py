"""Everything that the panel changes in napari's viewer, and puts back when it closes."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import napari
from napari.utils.key_bindings import coerce_keybinding
from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtWidgets import QDockWidget, QWidget
from threadpoolctl import threadpool_limits

from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.timeline import Timeline
from napari_vocaltract.io.sorting import can_open


class _Drops(QObject):
    """Takes dropped files of our kinds, for each of which napari would ask which plugin to use."""

    def __init__(self, on_drop: Callable[[list[Path]], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._on_drop = on_drop

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        if event.type() not in (QEvent.Type.DragEnter, QEvent.Type.Drop):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not any(map(can_open, paths)):
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Type.Drop:
            self._on_drop(paths)
        return True


class _Closing(QObject):
    def __init__(self, on_close: Callable[[], None], window: QWidget) -> None:
        super().__init__(window)
        self._on_close = on_close
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        # A request to close can be declined, and minimising hides it spontaneously.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self._on_close()
        return False


class ViewerHooks:
    """Routes the viewer's keys, mouse and dropped files to the panel, and docks the timeline."""

    def __init__(
        self,
        viewer: napari.Viewer,
        timeline: Timeline,
        keys: Iterable[str],
        on_key: Callable[[str], None],
        on_press: Callable[[Any], Gesture],
        on_drop: Callable[[list[Path]], None],
        on_close: Callable[[], None],
    ) -> None:
        self._undo = undo = ExitStack()
        # The matrices are small, and on a busy machine threads make them many times slower.
        undo.enter_context(threadpool_limits(1, "blas"))
        dock = viewer.window.add_dock_widget(timeline, name="Timeline", area="bottom")
        dock.setTitleBarWidget(QWidget())
        dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        # The timeline runs under the picture only, and leaves the panel its full height.
        window, corner = dock.window(), Qt.Corner.BottomRightCorner
        undo.callback(window.setCorner, corner, window.corner(corner))
        window.setCorner(corner, Qt.DockWidgetArea.RightDockWidgetArea)
        timeline.needed.connect(dock.setVisible)
        undo.callback(viewer.window.remove_dock_widget, dock)
        self.surface: QOpenGLWidget = dock.window().findChild(QOpenGLWidget)

        self._drops = _Drops(on_drop, dock.window())
        for widget in [dock.window(), *dock.window().findChildren(QWidget)]:
            if widget.acceptDrops() and (widget.isWindow() or widget.isAncestorOf(self.surface)):
                widget.installEventFilter(self._drops)
        undo.callback(self._drops.deleteLater)
        undo.callback(_Closing(on_close, window).deleteLater)

        for name in keys:
            earlier = viewer.keymap.get(coerce_keybinding(name))
            viewer.bind_key(name, lambda _, name=name: on_key(name), overwrite=True)
            undo.callback(viewer.bind_key, name, earlier, overwrite=True)

        def pressed(_: napari.Viewer, event: Any) -> Gesture:
            yield from on_press(event)

        viewer.mouse_drag_callbacks.append(pressed)
        undo.callback(viewer.mouse_drag_callbacks.remove, pressed)
        # Two quick clicks along a curve must not zoom the picture from under the pointer.
        undo.callback(
            viewer.mouse_double_click_callbacks.extend, [*viewer.mouse_double_click_callbacks]
        )
        viewer.mouse_double_click_callbacks.clear()

        # Coils and handles are white, and must show where there is no picture in any theme.
        override = "background_color_override"
        undo.callback(setattr, viewer.canvas, override, getattr(viewer.canvas, override))
        setattr(viewer.canvas, override, "black")

        def stay_flat() -> None:
            QTimer.singleShot(0, lambda: setattr(viewer.dims, "ndisplay", 2))

        viewer.dims.events.ndisplay.connect(stay_flat)
        undo.callback(viewer.dims.events.ndisplay.disconnect, stay_flat)
        viewer.layers.events.removing.connect(self._before_layer_goes)

    def detach(self) -> None:
        self._undo.close()

    def _before_layer_goes(self) -> None:
        # Otherwise a layer with text frees its buffers in the wrong context, and the next draw
        # crashes the process.
        self.surface.makeCurrent()
