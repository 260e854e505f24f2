"""Paints the inside of the skull and the spinal cord. `side` is 0 in the midline, 1 at 8 mm."""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from napari_vocaltract.geometry.curves import normals, resample
from napari_vocaltract.geometry.types import Floats
from sample_scans.generator.canvas import (
    FAT,
    FLUID,
    GREY_MATTER,
    STEP_MM,
    WHITE_MATTER,
    Canvas,
    mottle,
)
from sample_scans.generator.outlines import along, curve, loop, oval, points

VAULT = curve(
    "-12,84 -7,95 -4.5,109 -7.5,126 -18,145 -38,161 -68,170.5 -101,171 -133,161 -158,142"
    " -172,115 -175,90 -168,68 -160,54 -150,41 -139,33 -130,30"
)
_SKULL_BASE = points("-122,22 -102,22 -97,36 -90,48 -83,62 -78,75 -76,81 -64,81 -50,82 -24,81")
_CEREBRUM = loop(
    "-15,86 -9,97 -7,110 -10,126 -20,143 -39,158 -68,167 -100,167 -131,157.5 -154,139 -167,114"
    " -170,91 -164,73 -151,77 -136,88 -121,98 -108,103 -88,106 -70,101 -62,91 -52,85 -32,84"
)
_CALLOSUM = loop(
    "-56,103 -46,102 -38,107 -38,116 -48,124.5 -66,129 -86,129 -102,124.5 -113,115 -114,106"
    " -107,103.5 -103,111 -96,119.5 -83,123 -66,122.5 -53,118.5 -47,112 -50,107"
)
_NAMED_SULCI = (
    "-52,95 -38,96 -29,105 -29,120 -41,133 -60,139 -80,140 -98,138 -110,144 -116,154 -118,163",
    "-121,100 -131,107 -141,117 -148,129 -156,137",
    "-131,106 -140,99 -149,99 -157,92 -168,90",
    "-104,136 -115,130 -122,121 -123,112",
    "-48,90 -34,89.5 -22,93 -15,99",
    "-21,106 -20,120 -29,134 -41,143",
    "-50,148 -63,151 -76,152",
    "-122,124 -130,130 -133,141",
    "-136,92 -146,86 -160,81",
    "-147,109 -156,111 -163,106",
    "-82,141 -86,150 -84,158",
)
_BRAINSTEM = loop(
    "-80,98 -85,93 -87,86 -90.5,79.5 -86.5,73 -86.5,63 -91,54.5 -98.5,50.5 -100.5,42 -103.5,33"
    " -105.2,26 -109,23 -112.8,26 -114,33 -115,43 -112.5,54 -110,66 -106.5,78"
    " -103,88 -99,96 -90,101"
)
_CEREBELLUM = loop(
    "-112,79 -116,89 -125,90 -140,80.5 -156,68 -157,57 -148,45 -136,38 -124,35 -117.5,41"
    " -118,52 -122.5,61 -115.5,70"
)
_CORD = curve("-109,30 -109,10 -108.5,-15 -108.5,-45 -111,-75 -118,-105 -128,-132")


def paint_brain(canvas: Canvas, side: float) -> None:
    canvas.fill(np.vstack([VAULT, _SKULL_BASE]), FLUID, grain=0.2)
    canvas.stroke(_CORD, 15 - 7 * side**2, FLUID)
    canvas.stroke(VAULT[24:74] * 0.975 + [-2.2, 2.6], 3, 0.28, grain=0.2, opacity=1 - side)
    canvas.fill(_CEREBRUM, _cortex(side), grain=0.025)
    canvas.stroke(curve("-113,99 -122,94 -142,82 -164,66"), 2.6, 0.27, opacity=1 - 0.7 * side)
    _paint_ventricles(canvas, side)
    _paint_cerebellum(canvas, side)
    canvas.stroke(_CORD, 8 - 3 * side, 0.6, grain=0.02, opacity=1 - 0.6 * side**3)
    canvas.fill(_BRAINSTEM, 0.6, grain=0.03, soft=0.3)
    canvas.fill(oval((-85, 100), 11, 6), 0.45 + 0.1 * side, soft=2)
    canvas.fill(oval((-95.5, 65), 8.5, 13, -14), WHITE_MATTER, soft=1, grain=0.035)
    canvas.stroke(curve("-104.5,94 -107.5,89 -109.5,84"), 4.2, 0.58)
    canvas.stroke(curve("-110,83 -113,74 -119,66"), 1.2, 0.55)
    canvas.stroke(curve("-97,98 -102.5,91 -107,80"), 1.3, FLUID, opacity=1 - side)
    canvas.stroke(curve("-96,46 -88,55 -84.3,65 -85,76"), 2, 0.42, opacity=0.7 * (1 - side))


def _cortex(side: float) -> Floats:
    """Return fluid in the sulci, grey matter beside them and white matter between."""
    rng = np.random.default_rng(3)
    lines = [curve(text) for text in _NAMED_SULCI]
    rim = resample(_CEREBRUM[8:130], 24)
    for start, inward in zip(rim, normals(rim), strict=True):
        heading = np.arctan2(inward[1], inward[0]) + rng.normal(0, 0.3)
        turns = heading + np.cumsum(rng.normal(0, 0.22, rng.integers(5, 11)))
        steps = 2.5 * np.column_stack([np.cos(turns), np.sin(turns)])
        lines.append(np.vstack([start, start + np.cumsum(steps, axis=0)]))
    sulci = Canvas()
    for line in lines:
        dense = resample(line, 60)
        length = np.hypot(*np.diff(dense, axis=0).T).sum()
        wiggle = gaussian_filter1d(rng.standard_normal((60, 2)), 110 / length, axis=0)
        sulci.stroke(dense + wiggle / wiggle.std() * 0.85, 0.6, 1, grain=0)
    sulci.stroke(_CEREBRUM[:175], 0.6, 1, grain=0)
    sulci.stroke(_CALLOSUM[:100], 0.6, 1, grain=0)
    depth = distance_transform_edt(sulci.signal < 0.5) * STEP_MM
    fluid_mm = np.clip(0.62 + 0.3 * mottle(3, 3) - 0.35 * side, 0.2, None)
    grey = FLUID + (GREY_MATTER - FLUID) * (1 - np.exp(-((depth / fluid_mm / 1.3) ** 2)))
    white = np.clip((depth - 3.3 + 1.1 * side + 0.5 * mottle(4, 4)) / 1.8, 0, 1)
    return grey + (WHITE_MATTER - GREY_MATTER) * white * (0.45 + 0.5 * side)


def _paint_ventricles(canvas: Canvas, side: float) -> None:
    ventricle = "-46,112 -54,121 -80,126 -100,119 -108,103 -101,95 -84,92 -73,85 -66,91 -63,102"
    canvas.fill(loop(ventricle), FLUID + 0.04)
    canvas.fill(oval((-86, 104.5), 10 + 4 * side, 7 + 3 * side, -5), 0.46 + 0.1 * side, soft=1.1)
    canvas.fill(oval((-74, 95), 7, 6), 0.33 + 0.2 * side, soft=1.2)
    canvas.fill(oval((-60, 100), 7, 5, 30), GREY_MATTER + 0.05, soft=0.8)
    canvas.fill(_CALLOSUM, WHITE_MATTER + 0.05, grain=0.02)
    fornix = curve("-97,118 -85,117.5 -74,113 -68.5,105 -70,98")
    canvas.stroke(fornix, 2.8, WHITE_MATTER, opacity=1 - 0.8 * side)
    canvas.fill(oval((-80.5, 88.5), 2.4, 2.2), 0.62, opacity=1 - side)
    canvas.fill(oval((-65.5, 86.5), 4, 1.7, -25), 0.62)
    canvas.stroke(curve("-72,89 -70.5,84 -70.5,79"), 1.5, 0.55, opacity=max(1 - 2 * side, 0))


def _paint_cerebellum(canvas: Canvas, side: float) -> None:
    """Paint the arbor vitae: white branches from the fourth ventricle, and fissures between."""
    rng = np.random.default_rng(5)
    canvas.fill(_CEREBELLUM, GREY_MATTER + 0.02)
    hub = np.array([-125.0, 62.0])
    rim = along(_CEREBELLUM, np.linspace(0, 0.8, 17) + rng.normal(0, 0.008, 17))
    for index, end in enumerate(rim):
        # The branches leave an upper and a lower trunk, rather than one point.
        fork = hub + ([-3, 8] if index < 7 else [-9, -2])
        branch = resample(np.array([hub, (2 * fork + end) / 3, end]), 20)
        if index % 2 == 0:
            canvas.stroke(branch[9:], rng.uniform(0.7, 1.3), FLUID, opacity=0.8 - 0.3 * side)
            continue
        canvas.stroke(branch[:17], 1.1 + 0.8 * side, WHITE_MATTER - 0.04, soft=0.3)
        for start, across in zip(branch[9::3], normals(branch)[9::3], strict=True):
            outwards = 0.06 * (end - hub)
            leaf = start + np.array([outwards + 3 * across, [0, 0], outwards - 3 * across])
            canvas.stroke(leaf, 0.7, WHITE_MATTER, opacity=0.5)
            canvas.stroke(leaf + outwards, 0.7, FLUID, opacity=0.35)
    canvas.fill(oval(hub - [3, 0], 4 + 6 * side, 2 + 4 * side), WHITE_MATTER - 0.05, soft=1.2)


def paint_pituitary(canvas: Canvas, centre: Floats, side: float) -> None:
    canvas.fill(oval(centre, 5.2, 3.9), 0.6 - 0.25 * side**2)
    canvas.fill(oval(centre - [3.6, 0], 1.5, 2.6), FAT, opacity=1 - side)
