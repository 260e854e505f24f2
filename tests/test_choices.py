import numpy as np
import pytest

import napari_vocaltract as vt


def test_a_misspelt_choice_is_refused_and_not_taken_for_another(samples, truth, model):
    scan, clicks = vt.open_scan(samples / "mri/aa.nii.gz"), np.array([(48.0, 150), (84, 146)])
    recording = vt.read_recording(samples / "ema/ask_tom.csv")
    for call in (
        lambda: vt.snap_curve(scan.frame(0), clicks, mm_per_pixel=1, modality="MRI"),
        lambda: vt.snap_curve(scan.frame(0), clicks, mm_per_pixel=1, modality="mri", method="gvf"),
        lambda: vt.track(scan, vt.Contours(pixels={0: {"tongue": clicks}}), modality="US"),
        lambda: vt.align(truth.millimetres, by="Palate"),
        lambda: vt.animate(model, recording, dynamics="smooth"),
        lambda: vt.Look("Diagram"),
        lambda: vt.Look(facing="Right"),
    ):
        with pytest.raises(vt.VocalTractError, match="is unknown; there are"):
            call()
