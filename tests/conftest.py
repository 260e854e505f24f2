import os
import tempfile

import pytest
from hypothesis import settings

import napari_vocaltract as vt
from napari_vocaltract.io.contour_table import read_contour_table

# napari must not read or write the settings of whoever runs the tests.
_SETTINGS = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_CACHE_HOME"] = _SETTINGS.name

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("VOCALTRACT_PROJECTS", str(tmp_path / "library"))
    return tmp_path / "library"


@pytest.fixture(scope="session")
def samples():
    return vt.sample_folder()


@pytest.fixture(scope="session")
def truth(samples):
    """The synthetic speaker's true contours, head movement included."""
    return read_contour_table(samples / "truth" / "contours.csv")


@pytest.fixture(scope="session")
def model(truth):
    """The synthetic speaker's model, in the coordinates of the scan `ax`."""
    reference = next(frame for frame, name in truth.scans.items() if name == "ax")
    return vt.fit_pca(vt.align(truth.shapes, reference=reference).apply(truth.shapes)).model


@pytest.fixture
def project(tmp_path):
    with vt.create_sample_project(tmp_path / "sample.vocaltract") as opened:
        yield opened


@pytest.fixture
def study(project):
    return project.study()
