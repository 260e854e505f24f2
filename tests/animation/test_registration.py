import numpy as np
import pytest

import napari_vocaltract as vt


@pytest.fixture(scope="module")
def recording(samples):
    return vt.read_recording(samples / "ema/ask_tom.csv")


@pytest.fixture(scope="module")
def placement(samples):
    return vt.Rigid(*np.loadtxt(samples / "truth/ema_placement.csv", delimiter=",", skiprows=1))


@pytest.mark.parametrize("degrees", [-170, 0, 60])
def test_the_first_guess_does_not_depend_on_the_starting_pose(model, recording, placement, degrees):
    start = vt.Rigid(degrees, 200, -90)
    found = start.then(vt.register(model, recording.moved(start)))
    assert found.degrees == pytest.approx(placement.degrees, abs=1.5)
    assert (
        np.abs(found.apply(recording.coils["T2"]) - placement.apply(recording.coils["T2"])).max()
        < 2
    )
