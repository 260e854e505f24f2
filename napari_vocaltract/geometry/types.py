"""Names for the arrays that pass between modules."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

Picture = NDArray[Any]
"""Grey levels as (rows, columns), of any real type and range."""

Shape = Mapping[str, Floats]
"""One frame's structures, each as (points, 2). One point alone is a labelled point."""

Shapes = Mapping[int, Shape]
"""Shapes by frame number."""
