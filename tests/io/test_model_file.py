import re

import numpy as np
import pytest

import napari_vocaltract as vt


def test_damage_that_leaves_a_plausible_array_is_refused(model, tmp_path):
    vt.save_model(path := tmp_path / "tract", model)
    # Fewer examples would fit the other arrays, and end the reading before the checksum.
    shape = re.compile(rb"(examples\.npy.{0,200}?'shape': \()\d", re.DOTALL)
    path.write_bytes(shape.sub(rb"\1 ", path.read_bytes(), count=1))
    with pytest.raises(vt.FileError, match="is damaged"):
        vt.load_model(path)


def test_components_too_large_to_compute_with_are_refused(model, tmp_path):
    vt.save_model(path := tmp_path / "tract.npz", model)
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {"components": 1e200 * arrays["components"]})
    with pytest.raises(vt.FileError, match="is damaged"):
        vt.load_model(path)
