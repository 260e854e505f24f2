"""The names of what a study can write. They stand here so that `--help` loads no library."""

from typing import Literal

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
