from contextlib import suppress

import numpy as np
import pytest
import soundfile

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.companions import audio_beside, labels_beside
from napari_vocaltract.io.labels import Token, is_labels, read_labels, write_labels

LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = -0.5
xmax = 2
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "words"
        xmin = -0.5
        xmax = 2
        intervals: size = 2
        intervals [1]:
            xmin = -0.5
            xmax = 5e-05
            text = "ʃɑː ""item [2]"" !"
        intervals [2]:
            xmin = 5e-05
            xmax = 2
            text = " "
    item [2]:
        class = "TextTier"
        name = "words"
        xmin = -0.5
        xmax = 2
        points: size = 1
        points [1]:
            number = 1.25
            mark = "=H*"
"""
SHORT = "".join(
    [*LONG.splitlines(True)[:3], *(line.partition(" = ")[2] for line in LONG.splitlines(True)[3:])]
)
TOKENS = [Token("words", -0.5, 5e-5, 'ʃɑː "item [2]" !'), Token("words 2", 1.25, 1.25, "=H*")]
LABS = {
    "seconds": "0.1 0.25 sil\n0.25 0.5 a\n0.5 0.6\n",
    "commas": "0,1\t0,25\tsil\r\n0,25\t0,5\ta",
    "htk": "1000000 2500000 sil -310.5\n2500000 5000000 a -99.1 word\n",
    "esps": "signal aa\r\n#\r\n\t0.1\t125\tH#\r\n\t0.25\t125\tsil\r\n\t0.5\t125\ta\r\n",
}


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-be", "utf-16"])
@pytest.mark.parametrize("text", [LONG, SHORT, LONG.replace("\n", "\r\n")], ids=range(3))
def test_every_form_of_a_textgrid_gives_the_same_tokens(tmp_path, text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert read_labels(write(tmp_path / "aa", mark + text, encoding)) == TOKENS


def test_a_textgrid_cut_anywhere_is_refused(tmp_path):
    for length in range(0, len(LONG) - 1, 7):
        with pytest.raises(FileError):
            read_labels(write(tmp_path / "aa", LONG[:length]))


@pytest.mark.parametrize("kind", LABS)
def test_every_kind_of_lab_file_gives_seconds(tmp_path, kind):
    expected = [Token("lab", 0.1, 0.25, "sil"), Token("lab", 0.25, 0.5, "a")]
    assert read_labels(write(tmp_path / "aa.lab", LABS[kind])) == expected


@pytest.mark.parametrize(
    ("text", "cause"), [("0 3050 h#\n3050 4559 sh\n", "samples"), ("0.5 0.2 a\n", "from 0.5 s")]
)
def test_doubtful_times_are_refused(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        read_labels(write(tmp_path / "aa.phn", text))


@pytest.mark.parametrize("text", ["", "001 gap\n1/1/2000\n", "1.5 2.5 3\n2 3 NaN\n", "time,T1_x\n"])
def test_prompts_and_positions_are_no_labels(tmp_path, text):
    assert not is_labels(write(tmp_path / "aa.lab", text))


def test_the_table_reads_back_equal(tmp_path):
    tokens = [*TOKENS, Token("a,b", 2, 3, "NA"), Token("a,b", 3, 4, "007")]
    write_labels(tmp_path / "aa.csv", tokens)
    assert read_labels(tmp_path / "aa.csv") == tokens


@pytest.mark.parametrize("text", [LONG, SHORT, *LABS.values()], ids=range(6))
def test_damage_gives_tokens_or_a_file_error(tmp_path, text):
    random = np.random.default_rng(0)
    for _ in range(60):
        damaged = np.frombuffer(text.encode(), np.uint8).copy()
        damaged[random.integers(len(damaged), size=2)] = random.choice(list(b'09e-."#\n \0\xff'), 2)
        damaged.tofile(tmp_path / "aa")
        with suppress(FileError):
            assert all(token.start <= token.stop for token in read_labels(tmp_path / "aa"))


def test_companions_are_found_by_name_and_content(tmp_path):
    recording = write(tmp_path / "ema" / "s1.take2.t_tip", "1 2 3\n")
    write(tmp_path / "ema" / "s1.take2.wav", "no sound")
    write(tmp_path / "ema" / "s1.take3.TextGrid", LONG)
    assert (audio_beside(recording), labels_beside(recording)) == (None, None)
    (tmp_path / "WAV").mkdir()
    soundfile.write(sound := tmp_path / "WAV" / "S1.Take2.flac", np.zeros(99), 8000)
    lab = write(tmp_path / "ema" / "s1.take2.MAU", LABS["esps"])
    assert (audio_beside(recording), labels_beside(recording)) == (sound, lab)
    grid = write(tmp_path / "ema" / "s1.take2.textgrid", LONG)
    assert labels_beside(recording) == grid
