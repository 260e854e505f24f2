"""Text as users save it comes in unharmed, and goes out as text."""

import csv
from random import Random

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.io.measure_table import read_measures
from napari_vocaltract.io.palate_file import read_palate_for
from napari_vocaltract.io.reading import kind_of
from napari_vocaltract.io.recordings import Setup

MEASURES = "frame,time,gap_mm,source,Remarks\n0,0.0,3.5,traced,checked\n1,0.1,,traced,\n"


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [("utf-8", "ɑəɪʃθðŋːɜɔʊʌæɹɾʔ˥˩"), ("utf-16", "ɑəɪʃ"), ("cp1252", "éæøßñ")],
)
def test_labels_keep_their_letters(tmp_path, encoding, letters):
    random = Random(0)
    for count in [1, 3, 30] * 50:
        labels = ["".join(random.choices(letters, k=random.randint(1, 3))) for _ in range(count)]
        text = "".join(f"{start}.0 {start}.5 {label}\n" for start, label in enumerate(labels))
        tokens = vt.read_labels(saved(tmp_path / "a.lab", text, encoding))
        assert [token.label for token in tokens] == labels


def test_a_table_of_labels_needs_times_but_no_tier_names(tmp_path):
    text = "tier,start,stop,label\n,0.1,0.2,a\n"
    assert vt.read_labels(saved(tmp_path / "a.csv", text))[0].tier == "labels"
    with pytest.raises(vt.FileError, match="line 2: start '' is missing"):
        vt.read_labels(saved(tmp_path / "a.csv", text.replace("0.1", "")))


def test_remarks_in_a_measure_table_are_passed_over(tmp_path):
    columns = read_measures(saved(tmp_path / "a.csv", MEASURES)).columns
    np.testing.assert_equal(columns, {"gap_mm": [3.5, np.nan]})


@pytest.mark.parametrize(("time", "cause"), [("", "line 3: time '' is"), ("-1", "run backwards")])
def test_a_measure_table_needs_its_times_in_order(tmp_path, time, cause):
    with pytest.raises(vt.FileError, match=cause):
        read_measures(saved(tmp_path / "a.csv", MEASURES.replace("0.1", time)))


def test_a_measure_table_is_not_taken_for_coils(tmp_path):
    text = "frame,time,highest_x_mm,highest_y_mm,source\n0,0.0,1,2,traced\n1,0.1,2,3,traced\n"
    with pytest.raises(vt.FileError, match="is a table of measures"):
        kind_of(saved(tmp_path / "a.csv", text))


def test_a_palate_may_have_a_title(tmp_path):
    path = saved(tmp_path / "palate.csv", "Speaker 1\n\nx;y\n0;5\n-20;15,5\n-40;12\n")
    palate = read_palate_for(path, Setup({}, "+x", "+y", 1))
    np.testing.assert_equal(palate, [(0, 5), (-20, 15.5), (-40, 12)])


@pytest.mark.parametrize(("format", "separator"), [("aaa", "\t"), ("deeplabcut", ",")])
def test_other_programs_tables_hold_no_formula(tmp_path, format, separator):
    shapes = {0: {"=a": np.ones((1, 2))}}
    vt.write_contours(path := tmp_path / "a", vt.Contours(shapes, shapes, labels={0: "=b"}), format)
    rows = csv.reader(path.read_text("utf-8").splitlines(), delimiter=separator)
    assert not any(cell.startswith("=") for row in rows for cell in row)
    again = vt.read_contours(path)
    assert list(again.shapes[0]) == ["=a"]
    assert again.labels == ({0: "=b"} if format == "aaa" else {})
