import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_vocaltract as vt

CONTOURS = (
    "frame,structure,point,x_px,y_px\n0,tongue,0,1.5,2.25\n0,tongue,1,-3.5,4\n2,T1,0,5,6.125\n"
)
COILS = "time,T1_x,T1_y,LL_x,LL_y\n0.0,1.5,-2.5,3,4\n0.01,,,3.25,4\n0.03,1.75,2,3,4.5\n"
SAVED_AS = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ",").encode(),
    "tabs": lambda t: t.replace(",", "\t").encode(),
    "byte order mark": lambda t: t.encode("utf-8-sig"),
    "UTF-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "CRLF": lambda t: t.replace("\n", "\r\n").encode(),
    "capitals": lambda t: t.upper().encode(),
    "blank rows": lambda t: t.replace("\n", "\n\n,,,,\n").encode(),
    "title": lambda t: ("Séance 3, exported\n\n" + t).encode("cp1252"),
    "spaces": lambda t: t.replace(",", " , ").encode(),
    "quoted": lambda t: "\n".join('"' + r.replace(",", '","') + '"' for r in t.split()).encode(),
}


def saved(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("way", SAVED_AS)
def test_tables_read_the_same_however_they_were_saved(tmp_path, way):
    contours = vt.read_contours(saved(tmp_path, SAVED_AS[way](CONTOURS)))
    np.testing.assert_equal(
        contours.pixels, {0: {"tongue": [[1.5, 2.25], [-3.5, 4]]}, 2: {"T1": [[5, 6.125]]}}
    )
    recording = vt.read_recording(saved(tmp_path, SAVED_AS[way](COILS)))
    np.testing.assert_equal(recording.times, [0, 0.01, 0.03])
    np.testing.assert_equal(recording.coils["T1"], [[1.5, -2.5], [np.nan, np.nan], [1.75, 2]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CONTOURS[:32], "no rows"),
        (CONTOURS[:-8], "cut off"),
        (CONTOURS.replace("2.25", "two"), "line 2: y_px 'two' is not a number"),
        (CONTOURS.replace("2.25", "inf"), "out of range"),
        (CONTOURS.replace("2.25", ""), "missing from its pair"),
        (CONTOURS.replace("2.25", "2,25"), "line 2 has 6 cells"),
        (CONTOURS.replace("\n2,", "\n-2,"), "not a whole number"),
        (CONTOURS.replace("\n2,", "\n2.000,"), "thousands separator"),
        (CONTOURS.replace("tongue,1", "tongue,0"), "stands twice"),
        (CONTOURS.replace("_px", ""), "neither x_px"),
        (bytes(range(256)), "not a"),
    ],
)
def test_a_bad_contour_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(vt.FileError, match=f"table.csv: .*{cause}"):
        vt.read_contours(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (COILS.replace("0.03", "0.001"), "line 4: time '0.001' is before"),
        (COILS.replace("LL_y", "LL_q"), "LL_x without its other"),
        (COILS.replace("time", "sample"), "sampling rate"),
        (COILS.replace("LL_", "t1_"), "two columns"),
    ],
)
def test_a_bad_coil_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(vt.FileError, match=cause):
        vt.read_recording(saved(tmp_path, content))


@given(st.text("=+-@'ɑː \",;a1", min_size=1, max_size=5).map(str.strip).filter(bool))
def test_any_label_comes_back_and_is_never_a_formula(tmp_path_factory, label):
    path = tmp_path_factory.mktemp("labels") / "out.csv"
    vt.write_contours(path, vt.Contours({3: {"tongue": np.eye(2)}}, labels={3: label}))
    cell = next(csv.DictReader(path.read_text("utf-8").splitlines()))["label"]
    assert len(cell) == 1 or cell[0] not in "=+-@"
    assert vt.read_contours(path).labels == {3: label}


def test_a_recording_is_written_as_it_was_read(tmp_path, samples):
    recording = vt.read_recording(samples / "ema/green_tea.csv")
    vt.write_recording(tmp_path / "out.csv", recording)
    np.testing.assert_equal(vt.read_recording(tmp_path / "out.csv").coils, recording.coils)
    assert np.isnan(recording.coils["T2"]).any()
    assert recording.rate == pytest.approx(200)


@pytest.mark.parametrize(
    ("heading", "step"), [("TimeMs", 0.01), ("time [ms]", 0.01), ("t_ms", 0.01), ("times", 10)]
)
def test_a_time_column_is_in_the_unit_that_it_names(tmp_path, heading, step):
    recording = vt.read_recording(saved(tmp_path, f"{heading},T1_x,T1_y\n0,1,2\n10,1,2\n"))
    assert recording.times.tolist() == [0, step]


def test_a_table_holds_confidence_that_only_some_curves_have(tmp_path):
    line, sure = np.eye(2), {0: {"tongue": np.ones(2)}}
    contours = vt.Contours({0: {"tongue": line, "velum": line}}, confidence=sure, inferred=sure)
    vt.write_contours(tmp_path / "a.csv", contours)
    again = vt.read_contours(tmp_path / "a.csv")
    np.testing.assert_equal(again.confidence, {0: {"tongue": [1, 1], "velum": [np.nan, np.nan]}})
    np.testing.assert_equal(again.inferred, {0: {"tongue": [1, 1], "velum": [0, 0]}})
