from dataclasses import replace

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.animation.evaluation import evaluate_filter
from napari_vocaltract.io.drawing.filter_figure import filter_figure


@pytest.fixture(scope="module")
def recording(samples):
    return vt.read_recording(samples / "ema/ask_tom.csv")


@pytest.fixture(scope="module")
def report(model, recording):
    return evaluate_filter(model, recording)


def test_tracking_improves_with_size_and_no_mapping_beats_the_recordings_own(report):
    assert report.tracking_mm[-1].mean() < report.tracking_mm[0].mean() / 2
    assert (report.hidden_mm.mean(axis=1) > report.tracking_mm.mean(axis=1)).all()
    assert (
        report.comparison["linear mapping 2 (in sample)"] <= report.comparison["linear mapping 1"]
    ).all()


@pytest.mark.parametrize(
    ("method", "options"),
    [("default", {}), ("paper's filter of size 4", {"components": 4, "dynamics": "identity"})],
)
def test_the_errors_are_those_of_an_animation_without_the_coil(model, recording, method, options):
    placed = recording.moved(vt.register(model, recording))
    report = evaluate_filter(model, placed, vt.Rigid())
    others = replace(placed, coils={k: xy for k, xy in placed.coils.items() if k != "T2"})
    weights = vt.animate(model, others, vt.Rigid(), **options).weights
    gaps = np.vstack([model.shape(row)["T2"] for row in weights]) - placed.coils["T2"]
    expected = np.sqrt((gaps**2).sum(axis=1).mean())
    assert report.comparison[method][report.coils.index("T2")] == pytest.approx(expected)


def test_the_table_and_figure_show_every_size_coil_and_method(report):
    assert np.shape(report.table()) == (1 + 2 * len(report.sizes) + 4, len(report.coils) + 3)
    _, hidden, compared = filter_figure(report).axes
    assert np.array_equal([line.get_ydata() for line in hidden.lines], report.hidden_mm.T)
    assert len(compared.patches) == 4 * len(report.coils)


def test_too_little_to_test_on_is_refused(model, recording):
    with pytest.raises(vt.VocalTractError, match="two or more coils"):
        evaluate_filter(model, replace(recording, coils={"T1": recording.coils["T1"]}), vt.Rigid())
    with pytest.raises(vt.VocalTractError, match="samples that show every coil"):
        evaluate_filter(model, recording.thinned(5), vt.Rigid())
