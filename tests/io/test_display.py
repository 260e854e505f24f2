from dataclasses import replace

import av
import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image

import napari_vocaltract as vt
from napari_vocaltract.animation.model_parts import rows_of
from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look, Pose
from napari_vocaltract.animation.recording import Phone
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.io.audio import open_audio
from napari_vocaltract.io.drawing.painter import Painter
from napari_vocaltract.io.drawing.palette import ON_PAPER, TISSUES, rgb
from napari_vocaltract.io.drawing.still import write_still

COILS = ("UL", "LL", "LI", "T1", "T2", "T3")
JUMP = 1.3


@pytest.fixture(scope="module")
def animation(model):
    """From 1 to 1.6 s, with a sudden change of shape at `JUMP`."""
    times = np.arange(200, 321) / 200
    weights = np.where(times < JUMP, -1.5, 1.5)[:, None] * [1, 1]
    points = model.points(weights)
    coils = {name: points[:, rows_of(model)[name][0]] for name in COILS}
    phones = [Phone(1.1, 1.2, "ʃ"), Phone(1.2, 1.4, r"$\x$")]
    return Animation(
        model,
        vt.Recording(times, coils, phones=phones),
        weights,
        COILS,
        np.repeat([[1.0], [3.0]], len(model.mean), axis=1),
        (times >= JUMP).astype(np.intp),
        np.zeros(len(times), bool),
    )


def area(picture, colour):
    return (np.abs(picture.astype(int) - rgb(colour)).max(axis=2) < 6).sum()


def remade(model, rows):
    taken = np.concatenate(list(rows.values()))
    return replace(
        model,
        names=tuple(rows),
        counts=tuple(map(len, rows.values())),
        mean=model.mean[taken],
        components=model.components[:, taken],
    )


def test_a_pose_has_the_phone_and_the_recent_trail(animation):
    assert [animation.pose(at).phone for at in (0, 25, 50, -1)] == ["", "ʃ", r"$\x$", ""]
    path = animation.recording.coils["T2"]
    np.testing.assert_equal(animation.pose(70).trails["T2"][[0, -1]], path[[40, 70]])
    assert not np.ptp(animation.pose(-1).trails["T2"], axis=0).any()


def test_the_table_holds_every_sample_with_its_band(tmp_path, animation):
    vt.write_animation(tmp_path / "a.csv", animation)
    read = vt.read_contours(tmp_path / "a.csv")
    assert list(read.times.values()) == pytest.approx(animation.times)
    assert read.millimetres[77]["tongue"] == pytest.approx(animation.shape(77)["tongue"], abs=1e-4)
    table = pl.read_csv(tmp_path / "a.csv")
    assert table.filter(frame=77).select("band_mm", "confidence").unique().rows() == [(3, 0.25)]
    assert set(table.filter(inferred=1)["structure"]) == {"velum", "epiglottis", "neck", "tongue"}
    assert 0 < table.filter(structure="tongue")["inferred"].mean() < 1  # Only beyond its coils.


@pytest.mark.parametrize("seed", range(12))
def test_any_structures_draw_the_same_whichever_way_they_run(model, seed):
    rng = np.random.default_rng(seed)
    needed = "tongue", ("velum", "hard_palate")[seed % 2]
    rows = {n: r for n, r in rows_of(model).items() if n in needed or rng.random() < seed / 12}
    turned = {name: r if "incisor" in name else r[::-1] for name, r in rows.items()}
    one, other = (
        Painter(each, Look("diagram")).paint(Pose(each.shape()))
        for each in (remade(model, rows), remade(model, turned))
    )
    assert area(one, TISSUES["tongue"]) > 15_000
    assert area(one, TISSUES["tooth"]) > 400
    assert np.abs(one.astype(int) - other).mean() < 0.1


def test_a_model_of_points_gets_outlines_and_no_diagram(model):
    points = remade(model, {name: rows_of(model)[name] for name in COILS})
    picture = Painter(points).paint(Pose(points.shape()))
    assert picture.mean() < 40 < picture[:-40].max()
    with pytest.raises(vt.VocalTractError, match="needs a model with a tongue"):
        Painter(points, Look("diagram"))


@pytest.mark.parametrize("change", [{"phone": "ʒ"}, {"inferred": frozenset()}, {"trails": {}}])
def test_each_part_of_a_pose_shows(model, animation, change):
    painter, pose = Painter(model), replace(animation.pose(70), phone="ʃ")
    assert (painter.paint(pose) != painter.paint(replace(pose, **change))).sum() > 300


def test_options_and_a_generic_model_show(model, animation):
    pose = animation.pose(70)
    plain = Painter(model).paint(pose)
    assert area(plain, ON_PAPER.coil) > 300
    assert not area(Painter(model, Look(coils=False)).paint(pose), ON_PAPER.coil)
    assert (Painter(model, Look(uncertainty=True)).paint(pose) != plain).mean() > 0.05
    assert (Painter(replace(model, generic=True)).paint(pose) != plain).sum() > 300
    mirrored = Painter(model, Look(facing="right")).paint(pose)[:, ::-1]
    assert np.abs(mirrored.astype(int) - plain).mean() < 5


def test_contact_and_a_reached_target_light_up_until_tracking_is_lost(model, animation):
    painter = Painter(model, Look(target={"tongue": animation.shape(70)["tongue"][10:40]}))
    far, near = replace(animation.pose(0), contact={}), animation.pose(70)
    near = replace(near, contact={"tongue": np.arange(48) == 12})
    for colour in (ON_PAPER.reached, ON_PAPER.contact):
        assert area(painter.paint(near), colour) > 30 > area(painter.paint(far), colour)
    assert not np.ptp(painter.paint(replace(near, lost=True))[90:-60], axis=2).any()


@pytest.mark.parametrize("facing", ["left", "right"])
def test_outlines_lie_on_their_scan_whichever_way_it_faces(model, facing):
    calibration, shift = Calibration(0.5, facing), (200 if facing == "right" else -200, -100)
    moved = replace(model, mean=model.mean + shift)
    scan = np.zeros((700, 700), np.uint8)
    column, row = calibration.to_pixels(moved.shape()["sella"][0]).round().astype(int)
    scan[row - 20 : row + 21, column - 20 : column + 21] = 255
    picture = Painter(moved, Look(facing="left"), (scan, calibration)).paint(Pose(moved.shape()))
    patch = np.argwhere((picture[:300] == 178).all(axis=2)).mean(axis=0).round().astype(int)
    assert tuple(picture[tuple(patch)]) == rgb("#F0E442")


def test_stills_match_the_painter_and_take_labels_as_text(tmp_path, model, animation):
    for suffix, start in ((".svg", b"<?xml"), (".pdf", b"%PDF"), (".png", b"\x89PNG")):
        write_still(tmp_path / f"a{suffix}", animation, 70)
        assert (tmp_path / f"a{suffix}").read_bytes().startswith(start)
    assert b"<image" not in (tmp_path / "a.svg").read_bytes()
    with Image.open(tmp_path / "a.png") as still:
        vector = np.asarray(still.convert("RGB").resize((640, 640)), int)
    assert np.abs(vector - Painter(model).paint(animation.pose(70))).mean() < 4


@pytest.mark.parametrize(("speed", "within"), [(1, 0.002), (0.5, 0.01), (0.25, 0.01)])
def test_a_click_sounds_when_the_picture_changes(tmp_path, animation, speed, within):
    """The tolerance is on the recording's clock."""
    times = np.arange(44_100) / 22_050
    click = np.sin(2000 * np.pi * times) * np.exp(-(((times - JUMP) / 0.004) ** 2))
    soundfile.write(tmp_path / "a.wav", 0.8 * click, 22_050)
    audio = open_audio(tmp_path / "a.wav")
    vt.write_film(tmp_path / "a.mp4", animation, audio=audio, speed=speed, span=(1.1, 1.5))
    with av.open(tmp_path / "a.mp4") as film:
        frames = list(film.decode(video=0))
    assert frames[-1].time == pytest.approx(0.4 / speed, abs=0.021)
    greys = np.array([frame.to_ndarray(format="gray")[100::4, ::4] for frame in frames], int)
    seen = frames[np.abs(np.diff(greys, axis=0)).sum(axis=(1, 2)).argmax() + 1].time
    assert seen == pytest.approx((JUMP - 1.1) / speed, abs=0.001)
    track = open_audio(tmp_path / "a.mp4")
    sound = track.read(0, track.seconds)
    heard = np.average(np.arange(len(sound)), weights=sound**2) / track.rate
    assert heard == pytest.approx(seen, abs=within / speed)
    assert np.abs(np.fft.rfft(sound)).argmax() / track.seconds == pytest.approx(1000, rel=0.1)


def test_a_gif_shows_the_raw_picture_beside_the_diagram(tmp_path, animation):
    def raw(sample):
        return np.full((30, 45), 2 * sample, np.uint8)

    vt.write_film(tmp_path / "a.gif", animation, beside=raw, span=(1.4, 9))
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size) == (11, (640 + 960, 640))
        gif.seek(10)
        assert gif.convert("RGB").getpixel((1000, 300)) == pytest.approx((240,) * 3, abs=5)


@pytest.mark.parametrize(
    ("options", "cause"), [({"speed": 0}, "speed is from"), ({"span": (5, 6)}, "nothing from 5")]
)
def test_an_impossible_film_is_refused(tmp_path, animation, options, cause):
    with pytest.raises(vt.VocalTractError, match=cause):
        vt.write_film(tmp_path / "a.mp4", animation, **options)
    assert not list(tmp_path.glob("*.mp4"))
