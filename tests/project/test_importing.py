import shutil

import numpy as np
import pytest
import soundfile

import napari_vocaltract as vt
from napari_vocaltract.io.reading import kind_of
from tests.io.recordings import writers as ema


@pytest.fixture
def blank(tmp_path):
    with vt.Project.create(tmp_path / "blank.vocaltract") as project:
        yield project.study()


@pytest.fixture
def video(blank, samples):
    (scan,) = blank.scans.add([samples / "ultrasound/ask_tom.mp4"])
    blank.scans.calibrate(scan, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    return blank.scans.named("ask_tom")


@pytest.fixture(scope="module")
def tongues(samples):
    return vt.read_contours(samples / "truth/ultrasound.csv")


@pytest.mark.parametrize(
    ("name", "kind"), [("t.csv", None), ("t.con", None), ("t.zip", None), ("t.csv", "deeplabcut")]
)
def test_a_scans_tracings_go_out_and_come_back_in_place(
    blank, video, tongues, tmp_path, name, kind
):
    even = {f: {"tongue": vt.resample(s["tongue"], 11)} for f, s in tongues.pixels.items()}
    vt.import_contours(blank, vt.Contours(even))
    vt.export(blank, "tracings", tmp_path / name, scan=video, contour_format=kind)
    blank.store.undo()
    vt.add_files(blank, [tmp_path / name])
    back = blank.contours(video).pixels
    assert list(back) == list(even)
    assert back[40]["tongue"] == pytest.approx(even[40]["tongue"], abs=0.01)


@pytest.mark.parametrize("last_frame", [1, 6, 10, 13, 41])
def test_edgetrak_is_not_taken_for_ema_text_of_the_same_width(tongues, tmp_path, last_frame):
    curve = vt.resample(tongues.pixels[0]["tongue"], 30)
    shapes = {frame: {"tongue": curve + frame} for frame in range(last_frame, 0, -3)}
    vt.write_contours(tmp_path / "frames.txt", vt.Contours(shapes), "edgetrak")
    assert kind_of(tmp_path / "frames.txt") == "contours"


def test_contours_of_half_the_size_are_fitted_and_the_user_is_told(blank, video, tongues):
    small = {f: {"tongue": shape["tongue"] / 2} for f, shape in tongues.pixels.items()}
    notes = vt.import_contours(blank, vt.Contours(small))
    assert "scaled by 2" in notes[0]
    assert blank.contours().pixels[40]["tongue"] == pytest.approx(
        tongues.pixels[40]["tongue"], abs=1
    )


def test_an_import_replaces_no_tracing_unasked(blank, video, tongues):
    vt.trace(blank, video.site(40), "tongue", [(90, 120), (160, 80), (220, 110)], snap=False)
    with pytest.raises(vt.VocalTractError, match="would replace 1 tracing"):
        vt.import_contours(blank, tongues)
    assert list(blank.contours().pixels) == [40]
    vt.import_contours(blank, tongues, decisions=vt.Decisions(replace=True))
    assert blank.tracings(video.site(40))["tongue"].origin == "imported"


def test_a_table_named_after_a_picture_lands_on_that_picture(blank, samples, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for name in ("p1", "p2"):
        shutil.copy(samples / "guide.png", folder / f"{name}.png")
    shutil.copy(samples / "guide.csv", tmp_path / "p2.csv")
    vt.add_files(blank, [folder, tmp_path / "p2.csv"])
    assert list(blank.contours().pixels) == [1]


def test_a_sessions_other_files_are_read_like_its_first(blank, tmp_path):
    for name in ("first", "second"):
        ema.ag501(tmp_path / f"{name}.pos", ema.speech())
    names = ["UL", "LL", "LI", "T1", "", "tail"]
    options = vt.CoilOptions(coils=names, front="+x", up="+z")
    (first,) = blank.recordings.add([tmp_path / "first.pos"], vt.Decisions(options))
    (second,) = blank.recordings.add([tmp_path / "second.pos"])
    assert second.session == first.session
    assert list(blank.recordings.open(second).coils) == [name for name in names if name]


def test_a_session_that_starts_with_a_rest_is_named_from_its_speech(blank, tmp_path):
    (folder := tmp_path / "session/pos").mkdir(parents=True)
    ema.ag501(folder / "0001.pos", ema.still(ema.PLACES))
    ema.ag501(folder / "0002.pos", ema.speech())
    entries = vt.add_files(blank, [folder.parent])[1]
    assert [list(blank.recordings.open(entry).coils) for entry in entries] == [list(ema.PLACES)] * 2


def test_contours_go_to_the_scan_beside_them_or_where_they_are_sent(blank, samples, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        shutil.copy(samples / "ultrasound/ask_tom.mp4", tmp_path / folder / "rec.mp4")
    table = shutil.copy(samples / "truth/ultrasound.csv", tmp_path / "b/rec.csv")
    first, second = vt.add_files(blank, [tmp_path / "a/rec.mp4", tmp_path / "b/rec.mp4", table])[0]
    assert (blank.is_traced(first), blank.is_traced(second)) == (False, True)
    vt.add_files(blank, [table], decisions=vt.Decisions(to=first.name))
    assert blank.is_traced(first)


def test_a_recording_far_shorter_than_its_sound_is_doubted(blank, tmp_path):
    ema.ag501(tmp_path / "cut.pos", ema.speech())
    soundfile.write(tmp_path / "cut.wav", np.zeros(24000), 8000)
    vt.add_files(blank, [tmp_path / "cut.pos"], decisions=(decisions := vt.Decisions()))
    assert "may be cut off" in decisions.notes[-1]


def test_an_emu_recording_is_added_once_whichever_files_are_picked(blank, tmp_path):
    (folder := tmp_path / "emu").mkdir()
    ema.ssff(folder / "word", ema.speech())
    assert len(vt.add_files(blank, [folder])[1]) == 1
    assert len(blank.recordings.all()) == 1


def test_labels_and_palate_beside_a_recording_are_picked_up(blank, tmp_path):
    ema.xrmb(tmp_path / "s1_tp1.txy", ema.speech())
    (tmp_path / "s1_tp1.lab").write_text("0 0.2 sil\n0.2 0.5 a\n")
    x = np.linspace(-4, -50, 12)
    np.savetxt(tmp_path / "s1_pal.dat", 1000 * np.column_stack([x, 18 - (x + 32) ** 2 / 60]), "%d")
    (entry,) = blank.recordings.add([tmp_path / "s1_tp1.txy"])
    assert [blank.tokens.at(entry.id, time) for time in (0.1, 0.2, 0.6)] == [["sil"], ["a"], []]
    assert blank.recordings.outlines(entry)["hard_palate"][:, 0] == pytest.approx(x, abs=0.01)


def test_damaged_labels_are_reported_and_keep_nothing_out(blank, samples, tmp_path):
    shutil.copy(samples / "ema/ask_tom.csv", tmp_path)
    (tmp_path / "ask_tom.TextGrid").write_bytes(
        (samples / "ema/ask_tom.TextGrid").read_bytes()[:900]
    )
    decisions = vt.Decisions()
    assert vt.add_files(blank, [tmp_path / "ask_tom.csv"], decisions=decisions)[1]
    assert "ask_tom.TextGrid" in decisions.notes[0]


def test_a_moved_recording_keeps_its_entry(blank, samples, tmp_path):
    shutil.copy(samples / "ema/ask_tom.csv", tmp_path / "a.csv")
    (before,) = blank.recordings.add([tmp_path / "a.csv"])
    (after,) = blank.recordings.add([(tmp_path / "a.csv").rename(tmp_path / "b.csv")])
    assert (after.id, after.path.name) == (before.id, "b.csv")


def test_the_probe_origin_is_found_or_set(blank, video):
    x, y = blank.scans.probe_origin(video)
    assert x == pytest.approx(160, abs=3)
    assert y > 180
    blank.scans.set_probe_origin(video, (150, 260))
    assert blank.scans.probe_origin(video) == (150, 260)
