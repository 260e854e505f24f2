"""Train the bundled tongue model on the ultrasound contours of Coretta (2018).

    python reference_model/train.py CORPUS napari_vocaltract/reference.model

CORPUS holds the `*-tongue-cart.tsv` and `*-vowel-series.tsv` spline exports of
https://github.com/stefanocoretta/coretta2018itapol (CC BY 4.0).
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import arc_lengths, resample_all
from napari_vocaltract.geometry.splines import Splines
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.coils.placement import best_turn
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.model import TongueModel

POINTS = 24
LANDMARKS = (2, 7, 12)
LENGTH_MM = 105.0
"""Of an adult's tongue from tip to root. Ultrasound shows a different part of each speaker's."""
SHADOWED_FRONT = 0.12
"""The splines run on to the edge of the fan, through the shadow of the jaw."""
MOST_END_SHIFT_MM, MOST_MEAN_SHIFT_MM = 8.0, 12.0
ALIGNMENT_ROUNDS = 3
DESCRIPTION = (
    "Trained on ultrasound tongue contours of {speakers} speakers of Italian and Polish, from "
    "Stefano Coretta (2018), github.com/stefanocoretta/coretta2018itapol, licensed CC BY 4.0 "
    "(creativecommons.org/licenses/by/4.0); trimmed, resampled and aligned. Inventory: /a o u/ and "
    "/p b t d k g/ in a short carrier sentence, with few front vowels, sibilants or liquids."
)


def read_corpus(folder: Path) -> dict[str, Floats]:
    """Return each file's usable contours. One speaker's files may differ in their coordinates."""
    files = sorted([*folder.glob("*-tongue-cart.tsv"), *folder.glob("*-vowel-series.tsv")])
    if not files:
        raise vt.FileError(folder, "holds none of the corpus's spline exports")
    return {file.stem: usable(read_tongues(file)) for file in files}


def read_tongues(file: Path) -> Floats:
    shapes = vt.read_contours(file).millimetres.values()
    return resample_all([shape["tongue"] for shape in shapes], POINTS)


def usable(contours: Floats) -> Floats:
    """Drop contours that stop short or lie in other coordinates, and trim the rest."""
    median = np.median(contours, axis=0)
    forward = (median[0] - median[4]) / np.linalg.norm(median[0] - median[4])
    whole = np.abs((contours[:, 0] - median[0]) @ forward) < MOST_END_SHIFT_MM
    near = np.linalg.norm(contours - median, axis=2).mean(axis=1) < MOST_MEAN_SHIFT_MM
    shares = np.linspace(SHADOWED_FRONT, 1, POINTS)
    return Splines(list(contours[whole & near])).at_fractions(shares, 4 * POINTS)


def speaker_of(name: str) -> str:
    return name.split("-")[0]


def aligned(sets: list[Floats]) -> list[Floats]:
    """Give each set's mean contour the same position, tilt and size."""
    sets = [contours - contours.mean(axis=(0, 1)) for contours in sets]
    template = sets[0].mean(axis=0)
    for _ in range(ALIGNMENT_ROUNDS):
        template *= LENGTH_MM / arc_lengths(template)[-1]
        means = [contours.mean(axis=0) for contours in sets]
        sets = [
            contours @ best_turn(mean, template).T * np.linalg.norm(template) / np.linalg.norm(mean)
            for contours, mean in zip(sets, means, strict=True)
        ]
        template = np.mean([contours.mean(axis=0) for contours in sets], axis=0)
    return sets


def train(corpus: Mapping[str, Floats]) -> TongueModel:
    """Fit a linear model, which holds means and covariances and no contour."""
    sets = aligned(list(corpus.values()))
    speakers = np.repeat([speaker_of(name) for name in corpus], [len(each) for each in sets])
    model = fit_tongue(np.concatenate(sets), LANDMARKS, groups=speakers, method="linear")
    flat = [contours.reshape(len(contours), -1) for contours in sets]
    prior = replace(
        model.prior,
        mean=np.mean([contours.mean(axis=0) for contours in sets], axis=0),
        covariance=np.mean([np.cov(contours.T) for contours in flat], axis=0),
        between_speakers=np.cov([contours.mean(axis=0) for contours in flat], rowvar=False),
    )
    return replace(model, prior=prior, description=DESCRIPTION.format(speakers=len(set(speakers))))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the bundled tongue model.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    model = train(read_corpus(arguments.corpus))
    vt.save_model(arguments.output, model)
    print(f"{model.shapes:,} contours. {model.description}")


if __name__ == "__main__":
    main()
