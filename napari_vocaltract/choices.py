"""The words that users choose among. They stand here so that `--help` loads no library."""

from typing import Literal, get_args

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.wording import listed

Modality = Literal["mri", "ultrasound"]
Facing = Literal["left", "right"]
"""The side of the picture on which the lips are."""
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
ContourFormat = Literal["table", "edgetrak", "aaa", "deeplabcut", "imagej"]
SnapMethod = Literal["guided", "classic"]
Basis = Literal["palate", "points", "palate-only"]
"""The palate helped by every other steady structure; reference points; or the paper's fit."""
ProbeBasis = Literal["palate", "bite-plane"]
FitMethod = Literal["best", "paper", "linear"]
AdaptMethod = Literal["auto", "blend", "global", "local", "retrain"]
CoilMethod = Literal["best", "paper"]
Dynamics = Literal["reverting", "identity"]
Style = Literal["diagram", "outlines"]
Export = Literal[
    "tracings",
    "aligned",
    "palate",
    "coils",
    "model",
    "tongue-model",
    "tongues",
    "animation",
    "film",
    "still",
    "alignment-figure",
    "model-figure",
    "placement-figure",
    "filter-report",
    "tongue-figure",
    "tongue-report",
]


def require_choice(word: str, choices: object, noun: str) -> None:
    """Refuse a word that is not among one of the above, since Python itself would not."""
    if word not in (known := get_args(choices)):
        raise VocalTractError(f"the {noun} {word} is unknown; there are {listed(known)}")
