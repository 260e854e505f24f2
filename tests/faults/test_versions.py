"""Files of format version 2, and of versions yet to come."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.project.modelling import results

RELEASED = Path(__file__).parents[1] / "released"


def test_version_2_files_open_whole(tmp_path):
    with vt.Project(shutil.copy(RELEASED / "project-2.vocaltract", tmp_path)) as project:
        study = project.study()
        recording = study.recordings.named("ask_tom")
        assert study.recordings.coil_distances(recording) == [10, 30, 50]
        assert study.tokens.offset(recording.id) == 0.02
        assert project.undo().name == "Nudge audio"
        assert study.tokens.offset(recording.id) == 0
        stored = results.stored_model(study).model
    np.testing.assert_equal(vt.load_model(RELEASED / "model-2.model").shape([1]), stored.shape([1]))


def test_a_newer_model_is_refused_untouched(tmp_path):
    with np.load(RELEASED / "model-2.model") as arrays:
        np.savez(path := tmp_path / "m.npz", **dict(arrays) | {"vocaltract_model_version": 99})
    before = path.read_bytes()
    with pytest.raises(vt.FileError, match="newer"):
        vt.load_model(path)
    assert path.read_bytes() == before
