import subprocess
import sys

import pytest
from napari.components import ViewerModel
from npe2 import PluginManager, PluginManifest

from napari_vocaltract.gui.plugin import get_reader, open_panel


def test_the_manifest_is_valid():
    manifest = PluginManifest.from_distribution("napari-vocaltract")
    manifest.validate_imports()
    assert manifest.contributions.widgets


def test_the_reader_takes_scans_and_leaves_other_files(samples):
    PluginManager.instance().discover()  # A window does this by itself.
    viewer = ViewerModel()
    (volume,) = viewer.open(samples / "dicom/aa", plugin="napari-vocaltract")
    assert (volume.ndim, volume.scale.tolist()) == (2, [1.25, 1.25])
    (video,) = ViewerModel().open(samples / "ultrasound/ask_tom.mp4", plugin="napari-vocaltract")
    assert video.data[7].shape == video.data.shape[1:] == (240, 320)
    assert get_reader(str(samples / "README.md")) is None


def test_the_sample_opens_modelled_at_the_untraced_scan(user):
    panel = user.panel
    user.viewer.open_sample("napari-vocaltract", "synthetic-speaker")
    user.wait_until(lambda: panel.workspace.project)
    assert (panel.step, panel.workspace.scan.name) == (panel.trace, "aa")
    assert panel.model.is_done()
    assert [layer.name for layer in user.viewer.layers] == ["Scan"]


def test_a_bad_file_gives_one_message(user, project, tmp_path):
    user.panel.open([project.path])
    before = project.path.read_bytes()
    (tmp_path / "empty.nii").touch()
    user.panel.open([tmp_path / "empty.nii"])
    assert user.panel.message.text() == f"{tmp_path / 'empty.nii'}: is empty"
    assert project.path.read_bytes() == before


def test_files_from_the_file_menu_form_one_session(user, samples):
    user.viewer.open(sorted(samples.glob("mri/a*.gz")), plugin="napari-vocaltract")
    user.wait_until(lambda: user.panel.workspace.scans)
    assert [scan.session for scan in user.panel.workspace.scans] == [1] * 5


def test_naparis_own_tools_cannot_part_the_picture_from_its_tracings(user, project):
    user.panel.open([project.path])
    user.key("2")
    user.viewer.dims.ndisplay = 3
    user.wait(50)
    assert (user.panel.canvas.scan.layer.mode, user.viewer.dims.ndisplay) == ("pan_zoom", 2)


def test_closing_the_panel_gives_the_viewer_back(user, project):
    user.panel.open([project.path])
    user.viewer.window.remove_dock_widget(user.panel)
    assert not any(str(key) == "S" for key in user.viewer.keymap)
    assert list(user.viewer.window.dock_widgets) == []
    assert len(user.viewer.layers) == 0
    user.panel = open_panel(user.viewer)
    assert user.panel.workspace.project is None


@pytest.mark.usefixtures("qapp")
def test_deleting_the_layers_does_not_crash(project):
    script = """if True:
        import sys, napari
        from qtpy.QtTest import QTest
        from napari_vocaltract.gui.plugin import open_panel
        viewer = napari.Viewer()
        panel = open_panel(viewer)
        panel.open([sys.argv[1]])
        for _ in range(3):
            panel.workspace.step_scan(1)
            while panel.canvas.stage.waiting:
                QTest.qWait(1)
            QTest.qWait(100)
            assert {"Scan", "Contours", "Points"} <= {layer.name for layer in viewer.layers}
            viewer.layers.clear()"""
    subprocess.run([sys.executable, "-c", script, project.path], check=True, timeout=120)
