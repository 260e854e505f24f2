import numpy as np
import pytest

from napari_vocaltract.gui.canvas import BARE


def test_a_tongue_model_is_fitted_and_follows_a_dragged_landmark(user, project):
    panel = user.panel
    panel.open([project.path])
    user.tab(panel.tongue)
    user.type_into(panel.tongue.count, "4")
    user.press("Fit to tracings")
    assert panel.tongue.table.rowCount() == 4
    start = BARE.to_pixels(panel.tongue.landmarks[1])
    before = [layer.data.copy() for layer in (panel.canvas.curves.layer, panel.canvas.ghosts.layer)]
    user.drag(start, start - [0, 4])
    assert BARE.to_pixels(panel.tongue.landmarks[1]) == pytest.approx(start - [0, 4], abs=0.5)
    for layer, old in zip(
        (panel.canvas.curves.layer, panel.canvas.ghosts.layer), before, strict=True
    ):
        assert np.abs(layer.data - old).max() > 2

    user.press("Use bundled")
    user.press("Adapt to tracings")
    shown = panel.tongue.shown
    after = shown.model.contours(shown.examples[:, list(shown.model.landmarks)])
    assert np.abs(after - shown.examples).mean() < np.abs(shown.before - shown.examples).mean()


def test_a_recording_alone_moves_a_tongue(user, samples):
    panel = user.panel
    panel.open([samples / "ema/ask_tom.csv"])
    user.wait()
    assert panel.surface.rect().contains(user.on_screen(panel.canvas.coils.layer.data[0, ::-1]))
    first = panel.canvas.curves.layer.data.copy()
    panel.timeline.slider.setValue(200)
    assert np.abs(panel.canvas.curves.layer.data - first).max() > 2
    user.press("Estimate")
    assert panel.animate.alone.found.estimated_palate
    assert panel.canvas.palate.layer.visible


def test_a_misfit_is_one_click_from_its_scan(user, project):
    panel = user.panel
    panel.open([project.path])
    user.tab(panel.model)
    user.press(panel.model.guided)
    scan, structure = (panel.model.misfits.item(0, column).text() for column in (0, 1))
    user.row(panel.model.misfits, scan)
    assert panel.step is panel.trace
    assert (panel.workspace.scan.name, panel.trace.editor.current) == (scan, structure)
