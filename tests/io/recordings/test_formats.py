import struct

import numpy as np
import pytest
from scipy.io import savemat

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError
from napari_vocaltract.io import recordings as r
from napari_vocaltract.io.recordings.outlines import is_outline, read_outline
from tests.io.recordings import writers as w

PALATE = np.column_stack([np.linspace(-4, -60, 15), 22 * np.sin(np.linspace(0, 2, 15)) - 3])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "jw1_take.dat"


@pytest.mark.parametrize(
    ("write", "old", "new", "cause"),
    [
        (w.mocha, b"NumFrames 120", b"NumFrames 99999999999", "claims 99,999,999,999 samples"),
        (w.mocha, b"NumChannels 20", b"NumChannels 2000000", "limit"),
        (w.varied(w.mocha, order=None), b"NumFrames 120", b"NumFrames 121", "cut off"),
        (w.ag501, b"Channels=16", b"Channels=9999", "limit"),
        (w.ag501, b"00000512", b"99999999", "cut off"),
        (w.ag501, b"Hz=250", b"Hz=000", "0 samples a second"),
        (w.ag501, b"recorded=Jane_Doe", b"Calf_Channel_0=[1]", "amplitudes"),
        (w.ndi_old, b"\n0.05\t", b"\n0.01\t", "backwards at sample 5"),
        (w.ssff, b"FLOAT 1", b"FLOAT 99999999", "Column"),
        (w.carstens_text, b"", b"", "sampling rate"),
        (
            w.varied(w.mview, compress=False),
            struct.pack("<2i", 1, 7),
            b"\1\0\0\0\0\0\0\x70",
            "damaged",
        ),
    ],
)
def test_a_false_header_is_refused_with_its_cause(path, write, old, new, cause):
    path.write_bytes(write(path, w.speech()).read_bytes().replace(old, new))
    with pytest.raises(FileError, match=cause):
        r.read_recording(path)


def test_ag500_amplitudes_are_refused_as_such(path):
    rng = np.random.default_rng(0)
    amplitudes = rng.normal(0, 900, 72) + rng.normal(0, 2, (70, 72))
    assert r.is_recording(w.saved(path, amplitudes.astype("<f4").tobytes()))
    with pytest.raises(FileError, match="amplitudes"):
        r.read_recording(path)


@pytest.mark.parametrize("name", ["track{}", "T{}_py"])
def test_normalised_mngu0_is_refused_as_such(path, name):
    values = np.random.default_rng(0).normal(0, 0.25, (36, 50))
    w.est(path, [(name.format(n), column) for n, column in enumerate(values)], 200)
    with pytest.raises(FileError, match="normalised"):
        r.read_recording(path)


def test_other_kinds_of_file_are_no_recordings(path):
    rng = np.random.default_rng(0)
    arc = np.column_stack([np.linspace(-40, 30, 42), 20 * np.sin(np.linspace(0, 3, 42))])
    others = [w.text(np.tile(arc + 90, n) + rng.normal(0, 1, (42, 2 * n))) for n in (1, 11, 42)]
    others += [
        w.text(arc.ravel() + rng.normal(0, 1, (9, 84))),
        "frame,structure,point,x_mm,y_mm,time\n0,tongue,0,1,2,0\n",
        "FRAME\tTIME\tNOTE\tPOINT\tX\tY\tmmX\tmmY\n1\t0\t\t1\t2\t3\t4\t5\n",
        "scorer,a,a\nbodyparts,tip,tip\ncoords,x,y\n0,1,2\n",
        "0.0 0.1 sil\n0.1 0.2 a\n",
        rng.integers(0, 256, 336 * 99, np.uint8).tobytes(),
        rng.integers(58, 70, 336 * 99, np.uint8).tobytes(),
        bytes(336 * 99),
        "",
    ]
    for content in others:
        assert not r.is_recording(w.saved(path, content))
        assert not is_outline(path)
    savemat(path, {"contours": {"XY": arc, "FRAME": 1}})
    assert not any(map(r.is_recording, [path, path.parent, path.parent / "absent"]))


def test_mview_brings_its_sound_and_words(path):
    sensors = r.read_sensors(w.mview(path, w.speech()))
    np.testing.assert_allclose(sensors.audio[0], np.linspace(-0.5, 0.5, 800), atol=1e-6)
    assert (sensors.audio[1], sensors.tokens) == (8000, (("words", 0.1, 0.4, "ask"),))


def test_ssff_opens_its_siblings_and_names_the_short_one(path):
    sensors = r.read_sensors(w.ssff(path, w.speech(), start=0.25))
    assert (len(sensors.files), sensors.times[0]) == (6, 0.25)
    short = path.with_suffix(".LL")
    short.write_bytes(short.read_bytes()[:-48])
    with pytest.raises(FileError, match=r"take\.LL: is cut off"):
        r.read_sensors(path)


def test_pooling_and_thinning_keep_z_quality_and_roles(path):
    recording = r.read_recording(w.ag501(path, w.speech()))
    flat = Recording(np.arange(2.0), {"T1": np.zeros((2, 2))})
    both = Recording.pooled([recording.thinned(60), flat])
    np.testing.assert_equal(both.lateral["T1"], [*recording.lateral["T1"][::2], np.nan, np.nan])
    assert (both.quality["T1"][0], both.roles) == (2.5, recording.roles)


@pytest.mark.parametrize(
    ("write", "name", "content"),
    [
        (w.xrmb, "PAL.DAT", w.text(PALATE * 1000, number="{:8.0f}")),
        (w.mocha, "jw1_pal.dat", w.text(PALATE[::-1] * [-1, 1], "  ")),
        (
            w.mview,
            "palate.csv",
            "Speaker,X,Z\njw,1,2\n" + "".join(f"JW1,{x},{z}\n" for x, z in PALATE),
        ),
        (w.ssff, "jw1_take.palxyz", None),
    ],
)
def test_the_palate_beside_a_recording_lands_on_its_coils(path, write, name, content):
    sensors, palate = r.read_sensors(write(path, w.speech())), path.with_name(name)
    w.saved(path.with_name("jw2_pal.dat"), w.text(PALATE + 9))
    assert r.palate_beside(path) is None
    if content:
        w.saved(palate, content)
    else:
        rows = w.on_axes(np.column_stack([PALATE, np.ones(15)]), "-y", "+z")
        w.ssff_file(palate, ["palate_x", "palate_y", "palate_z"], rows)
    assert r.palate_beside(path) == palate
    assert not r.is_recording(palate)
    placed = r.read_palate(palate, r.infer_setup(sensors), sensors.name)
    for found in (placed, read_outline(palate, "jw1")):
        np.testing.assert_allclose(found["hard_palate"], PALATE, atol=1e-3)


def test_the_pharynx_comes_with_the_palate(path):
    setup = r.infer_setup(r.read_sensors(w.xrmb(path, w.speech())))
    palate = w.saved(path.with_name("jw1_pal.dat"), w.text(PALATE * 1000, number="{:.0f}"))
    w.saved(path.with_name("jw1_pha.dat"), "-90000 -24000\n-91000 16000\n")
    assert r.read_palate(palate, setup)["pharynx_wall"].tolist() == [[-91, 16], [-90, -24]]


def test_a_palate_swept_to_and_fro_keeps_its_upper_edge(path):
    w.saved(path, w.text(np.vstack([PALATE, PALATE[::-1] - [0, 5]])))
    np.testing.assert_allclose(read_outline(path)["hard_palate"], PALATE, atol=1e-5)


def test_an_outline_in_an_unknown_unit_is_refused(path):
    with pytest.raises(FileError, match="known unit"):
        read_outline(w.saved(path, w.text(PALATE / 10)))
