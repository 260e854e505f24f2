"""A small synthetic file of each format, and the commands that a user would run on it next."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import napari_vocaltract as vt
from napari_vocaltract.io.labels import Token
from napari_vocaltract.io.measure_table import measure_rows
from napari_vocaltract.io.model_file import reference_model, save_model
from napari_vocaltract.io.text_table import write_table
from napari_vocaltract.measures.columns import Measures
from tests.io import test_audio, test_labels
from tests.io.contours import contour_files
from tests.io.recordings import writers
from tests.io.scans import test_contract as scans

_ANGLES = np.linspace(0.6, 2.6, 12)
_PALATE = np.column_stack([np.linspace(0, -55, 12), 12 + 8 * np.sin(np.linspace(0, 3, 12))])
_TOKENS = [Token("phones", 0.05, 0.15, "k"), Token("phones", 0.15, 0.3, "a")]


class Seed(NamedTuple):
    write: Callable[[Path], Path]
    """Writes into an empty folder. Any file there may then be damaged."""
    commands: list[str]
    """FILE stands for the written path. The other names are those of `write_helpers`."""


def contour_table(path):
    waves = np.random.default_rng(0).normal(size=(24, 3)) @ np.sin(np.outer([1, 2, 3], _ANGLES))
    arc = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    shapes = {
        frame: {"tongue": (28 + wave[:, None]) * arc - (30, 20), "hard_palate": _PALATE}
        for frame, wave in enumerate(waves)
    }
    for shape in shapes.values():
        shape |= {f"T{number + 1}": shape["tongue"][[1 + 3 * number]] for number in range(3)}
    vt.write_contours(path, vt.Contours({}, shapes, times={frame: frame / 60 for frame in shapes}))
    return path


def measure_table(path):
    frames = np.arange(24)
    measures = Measures(frames, frames / 60, {"gap_mm": 5 + 4 * np.cos(frames / 2)}, "traced")
    write_table(path, [measure_rows(measures)])
    return path


def labels(path):
    vt.write_labels(path, _TOKENS)
    return path


def tract_model(path):
    save_model(path, vt.fit_pca(vt.read_contours(contour_table(path)).shapes).model)
    return path


def tongue_model(path):
    save_model(path, reference_model())
    return path


def sound(path, kind):
    soundfile.write(path, test_audio.SWEEP[:2000], test_audio.RATE, format=kind)
    return path


def write_helpers(folder):
    """Write the whole files that commands take beside the damaged one."""
    contour_table(folder / "tongues.csv")
    measure_table(folder / "measures.csv")
    labels(folder / "labels.TextGrid")
    writers.table(folder / "coils.csv", writers.speech(40))


def _named(name, write, *arguments):
    return lambda folder: write(folder / name, *arguments)


_CONVERT = "convert FILE -o out.csv"
_SOUND = ["convert FILE -o out.wav"]
_SCALE = "--mm-per-pixel 0.3 --facing right"
_CONTOURS = [
    _CONVERT,
    "convert FILE -o out.tsv " + _SCALE,
    "convert FILE -o out.con",
    "measure FILE -o out.csv " + _SCALE,
    "table FILE --labels labels.TextGrid -o out.csv " + _SCALE,
    "fit pca FILE -o out.model " + _SCALE,
    "fit rbf FILE --at 1,4,7 -o out.model",
]
_LABELS = [
    _CONVERT,
    "convert FILE -o out.TextGrid",
    "table tongues.csv --labels FILE -o out.csv",
    "gestures measures.csv --trace gap_mm --labels FILE -o out.csv",
]
_PALATES = {
    "millimetres": writers.text(_PALATE, " "),
    "speakers": "speaker,x,y\n" + "".join(f"coils,{x},{y}\n" for x, y in _PALATE),
    "table": "x,y,z\n" + writers.text(np.column_stack([_PALATE, np.zeros(12)]), ","),
}
_LABEL_TEXTS = {"long": test_labels.LONG, "short": test_labels.SHORT, **test_labels.LABS}


def _recording(kind):
    rate = "" if kind.timed else f" --rate {kind.rate}"
    commands = [_CONVERT, "reconstruct FILE -o out.csv", "measure FILE -o out.csv"]
    write = _named("take.ema", kind.write, writers.speech(40))
    return Seed(write, [command + rate for command in commands])


def _of_labels(text):
    return Seed(_named("take.lab", writers.saved, text), _LABELS)


SEEDS = {
    "contours/table": Seed(
        _named("take.csv", contour_table),
        [*_CONTOURS, "measure FILE --velocities --contacts out.TextGrid -o out.csv"],
    ),
    **{f"contours/{w.__name__}": Seed(_named("take", w), _CONTOURS) for w in contour_files.WRITERS},
    **{f"recording/{name}": _recording(kind) for name, kind in writers.FORMATS.items()},
    **{
        f"palate/{name}": Seed(
            _named("pal.dat", writers.saved, text),
            ["reconstruct coils.csv --palate FILE -o out.csv"],
        )
        for name, text in _PALATES.items()
    },
    **{f"labels/{name}": _of_labels(text) for name, text in _LABEL_TEXTS.items()},
    "labels/table": Seed(_named("take.csv", labels), _LABELS),
    "measures/table": Seed(
        _named("take.csv", measure_table),
        ["gestures FILE --trace gap_mm --labels labels.TextGrid -o out.csv"],
    ),
    **{
        f"sound/{kind}": Seed(_named("take", partial(sound, kind=kind)), _SOUND)
        for kind in ("WAV", "RF64", "FLAC", "NIST", "AIFF")
    },
    "sound/film": Seed(_named("take.mp4", test_audio.write_film, "aac"), _SOUND),
    **{
        f"scan/{name}": Seed(
            write, ["convert FILE -o out.png", "convert FILE --frame 9 -o out.png"]
        )
        for name, (write, *_) in scans.FORMATS.items()
    },
    "model/tract": Seed(_named("take.model", tract_model), ["animate FILE coils.csv -o out.csv"]),
    "model/tongue": Seed(
        _named("take.model", tongue_model), ["reconstruct coils.csv --model FILE -o out.csv"]
    ),
}
