"""Install as users do, in new environments outside the checkout: `make install-check`.

A wheel goes with PyQt6, and the committed state, by its git address, with PySide6.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]
IN_NAPARI = """if True:
    import napari, napari_vocaltract, qtpy
    from qtpy.QtTest import QTest
    viewer = napari.Viewer()
    viewer.open_sample("napari-vocaltract", "synthetic-speaker")
    QTest.qWait(500)
    _, panel = viewer.window.add_plugin_dock_widget("napari-vocaltract", "Study")
    assert len(panel.workspace.scans) == 28
    assert "site-packages" in napari_vocaltract.__file__
    print("napari found the plugin and its sample on", qtpy.API_NAME)"""


def check(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", folder / "environment"], check=True)
    programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    settings = os.environ | {"VOCALTRACT_PROJECTS": str(folder), "XDG_CONFIG_HOME": str(folder)}

    def run(program, *words):
        subprocess.run([programs / program, *words], check=True, cwd=folder, env=settings)

    run("python", "-m", "pip", "install", "--quiet", *requirements)
    run("vocaltract", "demo", "--out", "résultats 1")
    assert (folder / "résultats 1/animation.mp4").stat().st_size > 10_000
    run("vocaltract", "info", "bundled")
    run("npe2", "validate", "--imports", "napari-vocaltract")
    run("python", "-c", IN_NAPARI)


def main():
    with TemporaryDirectory() as scratch:
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", scratch, ROOT]
        subprocess.run(build, check=True)
        check(Path(scratch, "from a wheel"), *Path(scratch).glob("*.whl"), "PyQt6")
        check(Path(scratch, "from git"), f"git+{ROOT.as_uri()}", "PySide6")


if __name__ == "__main__":
    main()
