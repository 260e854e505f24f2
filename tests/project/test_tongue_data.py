import pytest

import napari_vocaltract as vt


def test_tongues_at_another_scale_or_with_a_wild_point_are_refused(truth):
    tongues = {frame: shape["tongue"].copy() for frame, shape in truth.millimetres.items()}
    in_centimetres = {frame: {"tongue": xy / 10} for frame, xy in tongues.items()}
    with pytest.raises(vt.VocalTractError, match="check the unit"):
        vt.tongue_data(vt.Contours(millimetres=in_centimetres))
    tongues[3][5, 1] = 1e11
    with pytest.raises(vt.VocalTractError, match="from the others"):
        vt.tongue_data(vt.Contours(millimetres={f: {"tongue": xy} for f, xy in tongues.items()}))
