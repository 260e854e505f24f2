"""The ways into the panel: napari's File menu, its samples, and the `vocaltract` command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import napari

if TYPE_CHECKING:
    from napari_vocaltract.gui.panel import Panel
    from napari_vocaltract.project.intake.opening import Opening

LayerData = list[tuple[Any, ...]]
_LEAST_WINDOW = (1366, 820)
_NO_LAYERS: LayerData = [(None,)]


def open_panel(viewer: napari.Viewer) -> Panel:
    """Return the viewer's panel, docking it first if it is not there yet."""
    dock, panel = viewer.window.add_plugin_dock_widget("napari-vocaltract", "Study")
    dock.show()
    return getattr(panel, "__wrapped__", panel)


def run(opening: Opening, then: Callable[[Panel], None]) -> None:
    """Open a window with the panel, and return when it is closed."""
    from qtpy.QtCore import QSize
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer(title="Vocal tract")
    panel = open_panel(viewer)
    window = panel.window()
    roomy = window.size().expandedTo(QSize(*_LEAST_WINDOW))
    window.resize(roomy.boundedTo(window.screen().availableSize()))
    QApplication.processEvents()  # So that the picture is fitted to the viewer's final size.
    panel.workspace.adopt(opening)
    then(panel)
    napari.run()


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], LayerData] | None:
    """Offer to open anything in a window, where the panel can say what is wrong with a file."""
    from napari_vocaltract.io.scans import is_scan

    return _read if napari.current_viewer() or all(map(is_scan, _as_paths(path))) else None


def sample_study() -> LayerData:
    """Return the reference scan, which the whole sample study replaces if there is a window."""
    from napari_vocaltract.gui.scan_layer import scan_layer
    from napari_vocaltract.io.scans import open_scan
    from napari_vocaltract.project.paths import REFERENCE_SCAN, sample_folder

    data, options, kind = scan_layer(
        open_scan(sample_folder() / "mri" / f"{REFERENCE_SCAN}.nii.gz")
    )
    if viewer := napari.current_viewer():
        from qtpy.QtCore import QTimer

        def replace_layer() -> None:
            for layer in [layer for layer in viewer.layers if layer.data is data]:
                viewer.layers.remove(layer)
            (panel := open_panel(viewer)).run(panel.header.open_sample)

        QTimer.singleShot(0, replace_layer)
    return [(data, options, kind)]


def _as_paths(path: str | list[str]) -> list[Path]:
    return [Path(each) for each in ([path] if isinstance(path, str) else path)]


def _read(path: str | list[str]) -> LayerData:
    """Hand the files to the panel or, where there is no window, return scans as layers."""
    if viewer := napari.current_viewer():
        open_panel(viewer).open_soon(_as_paths(path))
        return _NO_LAYERS
    from napari_vocaltract.gui.scan_layer import scan_layer
    from napari_vocaltract.io.scans import find_scans, open_scan

    return [scan_layer(open_scan(each)) for each in find_scans(_as_paths(path))]
