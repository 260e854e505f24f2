"""The editor's gestures, on a viewer with no window."""

from types import SimpleNamespace

import numpy as np
import pytest
from napari.components import ViewerModel

from napari_vocaltract.geometry.curves import densify, distances_to_curve
from napari_vocaltract.gui.canvas import Canvas
from napari_vocaltract.gui.editor import RIGHT_BUTTON, Editor
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.project.intake.opening import Opening


class Bench:
    def __init__(self, project):
        self.workspace, self.canvas = Workspace(), Canvas(ViewerModel())
        self.editor = Editor(self.workspace, self.canvas)
        self.workspace.adopt(Opening(project, project.study()))
        self.workspace.changed.connect(self.editor.reload)
        self.workspace.moved.connect(self.editor.reload)
        self.canvas.show_picture(
            self.workspace.pictures(self.workspace.shown()).frame(0), 1.25, None
        )
        self.canvas.viewer.scene.camera.zoom = 6
        self.go_to("ax")

    def go_to(self, name):
        self.workspace.go_to(self.workspace.study.scans.named(name))

    def points(self, name):
        return self.editor.tracings[name].points

    def stroke(self, *places, button=1, modifiers=()):
        event = SimpleNamespace(button=button, modifiers=modifiers)
        gesture = self.editor.press(event)
        kinds = ["mouse_press", *["mouse_move"] * (len(places) - 1), "mouse_release"]
        for event.type, place in zip(kinds, [*places, places[-1]], strict=True):
            event.position = self.canvas.to_world(np.array(place, float))
            event.pos = event.position * self.canvas.viewer.scene.camera.zoom
            next(gesture, None)


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.mark.parametrize("zoom", [3, 40])
def test_a_click_on_a_handle_changes_nothing_at_any_zoom(bench, zoom):
    bench.canvas.viewer.scene.camera.zoom = zoom
    bench.stroke(bench.points("tongue")[-2] + 2 / zoom)
    assert bench.workspace.study.store.next_undo() is None


def test_a_click_on_the_curve_adds_a_point_without_bending_it(bench):
    before = bench.points("tongue")
    bench.stroke(densify(before, 2)[-4] + 0.3)
    assert len(bench.points("tongue")) == len(before) + 1
    assert distances_to_curve(before, bench.points("tongue")).max() < 1e-6


def test_a_click_on_another_curve_only_chooses_it(bench):
    bench.stroke(densify(bench.points("chin"), 2)[5])
    assert (bench.editor.current, bench.workspace.study.store.next_undo()) == ("chin", None)


def test_coil_points_stay_on_a_dragged_curve_and_li_is_free(bench):
    tongue = bench.points("tongue")
    handle = tongue[np.argsort(np.hypot(*(tongue - bench.points("T3")).T))[1]]
    bench.stroke(handle, handle + 2, handle + 5)
    assert not np.allclose(bench.points("tongue"), tongue)
    assert distances_to_curve(bench.points("tongue"), bench.points("T3")) < 1e-6
    free = bench.points("LI")[0]
    bench.stroke(free, free + 7)
    assert bench.points("LI")[0] == pytest.approx(free + 7)


def test_an_incisor_moves_and_turns_without_changing_shape(bench):
    before = bench.points("upper_incisor")
    bench.editor.select("upper_incisor")
    bench.stroke(before[5], before[5] + 3)
    bench.stroke(before[0] + 3, before[0] + 9)
    after = bench.points("upper_incisor")
    assert after[5] == pytest.approx(before[5] + 3)
    assert not np.allclose(after, before + 3)
    assert np.hypot(*(after - after[0]).T) == pytest.approx(np.hypot(*(before - before[0]).T))


def test_a_draft_is_saved_click_by_click_but_never_modelled(bench):
    bench.go_to("aa")
    for place in [(50, 150), (60, 140), (75, 145)]:
        bench.stroke(place)
    bench.stroke((20, 20), (40, 40))  # A pan.
    bench.stroke((60, 140), button=RIGHT_BUTTON)
    bench.go_to("iy")
    bench.go_to("aa")
    assert bench.points("tongue").tolist() == [[50, 150], [75, 145]]
    assert "aa" not in bench.workspace.study.contours().scans.values()


def test_not_visible_is_not_untraced_and_loses_no_points(bench):
    before = bench.editor.tracings["tongue"]
    bench.editor.toggle_not_visible()
    assert bench.editor.tracings["tongue"].state == "not visible"
    assert "tongue" not in bench.workspace.study.contours().pixels[4]
    bench.editor.toggle_not_visible()
    assert bench.editor.tracings["tongue"] == before


def test_an_own_point_slides_along_its_curve(bench):
    bench.editor.select(bench.workspace.study.add_structure("V", "point", contour="velum"))
    bench.stroke(bench.points("velum")[2] + 4)
    assert distances_to_curve(bench.points("velum"), bench.points("V")) < 1e-6
