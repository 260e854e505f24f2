"""Paints what speech leaves still. `side` is 0 in the midline and 1 at 8 mm from it."""

from functools import cache

import numpy as np

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from sample_scans.generator.articulation import SKULL
from sample_scans.generator.brain import VAULT, paint_brain, paint_pituitary
from sample_scans.generator.canvas import AIR, BONE, FAT, MUCOSA, MUSCLE, Canvas, look_up, mottle
from sample_scans.generator.outlines import curve, loop, oval, points

NASOPHARYNX_ROOF = curve("-59,50.5 -65,48.5 -71,44 -76,36 -78.3,27")
_NAPE_TO_NOSE = curve(
    "-186,-134 -173,-110 -160,-80 -153,-50 -152,-20 -157,10 -168,35 -181,60 -188,88 -185,118"
    " -168,150 -138,173 -102,184 -66,183 -32,172 -7,152 6,128 10.3,107 10,95 7.5,85 10.5,77"
    " 18,66 26.5,53 32,42 31,34 23.5,29 15,26"
)
_NAPE, _SCALP = np.s_[:42], np.s_[42:98]
_SPINOUS = loop("0,2.5 0.5,-2.5 -4,-4 -10,-5.5 -14,-6 -13.5,-2.5 -7,0.5 -3,3")
# The centre, tilt in degrees and height of each body from the third vertebra down.
_VERTEBRAE = (
    (-92.5, -24.5, 2, 13),
    (-92.5, -42.5, -1, 13),
    (-93.8, -60.3, -5, 12.6),
    (-96.5, -78, -10, 12.8),
    (-101, -96, -15, 14),
    (-107.5, -115, -19, 15.5),
)


def profile(side: float) -> Floats:
    """Return the skin from the nape to the base of the nose, which is lower to either side."""
    x, y = _NAPE_TO_NOSE.T
    nose = np.clip(x - 6, 0, None) * np.interp(y, [26, 36, 60, 85, 95], [0, 0.25, 0.55, 0.6, 0])
    return np.column_stack([x - side**2 * nose, y])


@cache
def still_tissues(side: float) -> Floats:
    """Return the painted skull, brain, nose and spine, in flesh that fills the canvas."""
    canvas = Canvas()
    canvas.fill(points("-214,-134 55,-134 55,208 -214,208"), MUSCLE + 0.04, grain=0.08)
    _paint_nape(canvas, side)
    canvas.stroke(profile(side), 7.5, FAT - 0.1, grain=0.1, soft=0.5)
    canvas.stroke(profile(side)[_SCALP], 11, FAT, grain=0.15, soft=0.4)
    canvas.stroke(profile(side)[_NAPE], 19, FAT + 0.1, grain=0.09, soft=0.6)
    canvas.stroke(VAULT[3:], 14.5, BONE)
    canvas.stroke(VAULT[10:], 10.4, 0.5, grain=0.3)
    canvas.stroke(VAULT[3:], 3.6, BONE)
    canvas.bone(loop("-176,74 -174,60 -164,47 -148,34 -134,28 -149,38.5 -162,53"), 0.55)
    _paint_nose(canvas, side)
    paint_brain(canvas, side)
    _paint_skull_base(canvas, side)
    _paint_spine(canvas, side)
    canvas.signal = _irregular(canvas.signal)
    paint_pituitary(canvas, SKULL["sella"][0], side)
    _paint_maxilla(canvas)
    return canvas.signal


def _irregular(signal: Floats) -> Floats:
    """Bend the drawn lines by a fraction of a millimetre, as no living edge is a perfect arc."""
    rows, columns = np.indices(signal.shape, dtype=np.float32)
    across = columns + 0.8 * mottle(2.4, 2.5) + 0.35 * mottle(1, 1.1)
    up = rows + 0.8 * mottle(2.5, 2.4) + 0.35 * mottle(1.1, 1)
    return look_up(signal, across, up) * (1 + 0.035 * mottle(7, 7))


def _paint_nape(canvas: Canvas, side: float) -> None:
    deep = "-119,26 -140,33 -160,42 -148,5 -143,-35 -150,-80 -172,-130 -136,-130 -118,-70 -116,-20"
    canvas.fill(loop(deep), np.clip(0.52 - 0.1 * side + 0.12 * mottle(0.7, 6), 0.3, 1), soft=1)
    pad = loop("-124,22 -136,27 -146,28 -142,12 -136,-2 -126,3")
    canvas.fill(pad, 0.85 + 0.07 * mottle(0.8, 3), grain=0.05, soft=1.2, opacity=1 - 0.6 * side)
    muscle = curve("-161,42 -151,20 -143,-5 -140,-35 -144,-68 -156,-102 -170,-130")
    canvas.stroke(muscle + np.array([4, 0]), 1.6, 0.8, grain=0.2, soft=0.4)
    canvas.stroke(muscle, 6 + 2 * side, MUSCLE - 0.05, grain=0.08, soft=0.4)


def _paint_nose(canvas: Canvas, side: float) -> None:
    cavity = loop("-53,30 -30,31 -4,32 12,31 22,38 16,54 4,71 -8,80 -30,80 -48,76 -56,55")
    canvas.fill(cavity, 0.44 + 0.045 * mottle(5, 1.6), grain=0.08, soft=1)
    canvas.fill(oval((8, 50), 14, 8, -55), 0.38, soft=2)
    # The slice is thicker than the septum, so air beside it darkens the roof and the floor.
    roof = loop("-4,73 -12,80 -30,80.5 -49,78 -52,62 -41,60 -28,65 -15,65")
    canvas.fill(roof, np.clip(0.12 + 0.04 * mottle(0.8, 2.5), 0, 1), soft=2.6)
    canvas.stroke(curve("-54,52 -42,51 -28,44 -14,41 -3,36"), 2, 0.15, soft=0.8, opacity=0.6)
    canvas.stroke(curve("-40,55 -26,52 -14,55 -8,63"), 1.6, 0.15, soft=0.7, opacity=0.6)
    canvas.stroke(curve("-54,33 -40,32 -22,33.5 -6,37 6,37"), 3, AIR, soft=1.1, opacity=0.65)
    passage = loop("-56,33 -30,32.5 -4,35 8,35 7,45 -2,57 -13,65 -34,64 -54,57")
    canvas.fill(passage, 0.03, soft=0.8, opacity=min(1.5 * side, 1))
    for concha in (
        "-52,38 -38,35.5 -18,36 -4,40 -6,46 -22,47.5 -40,45",
        "-50,53 -36,50.5 -20,51.5 -12,56 -18,61.5 -36,59.5",
    ):
        canvas.fill(loop(concha), MUCOSA - 0.04, grain=0.1, soft=0.8, opacity=min(1.3 * side, 1))
    nostril = loop("20,31 22,35 15,39.5 6,39 3,35 11,32.5")
    canvas.fill(nostril, AIR, soft=1, opacity=0.6 + 0.4 * side)
    canvas.stroke(curve("1.5,88 2,82 6,74.5 11,67") - [4 * side**2, 0], 2.6, BONE, opacity=0.9)
    canvas.fill(loop("-1,87 3,93 2.5,103 -1,109 -4.5,100 -8,89"), 0.02)


def _paint_skull_base(canvas: Canvas, side: float) -> None:
    clivus = (
        "-76.5,81 -79,72 -84,60 -91,46.5 -96,35.5 -90,36.5 -80,44.5 -68,52 -63,55 -70,66 -74,73"
    )
    canvas.bone(loop(clivus), marrow=0.62)
    sinus = loop("-47,78 -56,80 -63,78.5 -65,72 -72,68 -73.5,61 -66,55.5 -55,54 -48,60")
    canvas.stroke(sinus, 1.8, 0.25, grain=0.3)
    canvas.fill(sinus, 0.015)
    canvas.stroke(curve("-64,80.5 -50,81.3 -30,81 -13,83"), 1.8, BONE)
    canvas.fill(oval(SKULL["sella"][0], 6.2, 4.8), 0.15)


def _paint_spine(canvas: Canvas, side: float) -> None:
    front = curve("-86,10 -84.8,-10 -84.3,-35 -85.6,-60 -90,-88 -99,-118")
    canvas.stroke(front + np.array([1.4, 0]), 1.1, 0.75, grain=0.15, opacity=0.7)
    canvas.stroke(front[6:], 1.6, 0.13)
    canvas.fill(oval((-94, 30), 6, 3), 0.6, grain=0.12, soft=1.2)
    axis = loop("-95,26 -91.3,22 -90.3,10 -86.5,-1 -85,-13.5 -92,-13 -100,-12.5 -100.3,0 -99.5,19")
    axis[:, 1] = np.minimum(axis[:, 1], 27 - 18 * side**2)
    canvas.bone(axis, 0.46, cortex_mm=1.3)
    canvas.stroke(curve("-89,4 -94,5 -99,4.5"), 0.9, 0.2, opacity=0.5)
    canvas.bone(loop("-86,26 -83,21 -84,15 -88,14.5 -89,20"), 0.46, cortex_mm=1.3)
    canvas.bone(loop("-120,23 -119,17 -122,13 -126.5,16 -125,21"), 0.46, cortex_mm=1.3)
    canvas.bone(_SPINOUS * [1.3 - 0.5 * side, 1.9] + [-118, -2], 0.46, cortex_mm=1.3)
    body = loop(
        "7.3,5.3 6.8,0 7.6,-6 6,-6.7 0,-5.8 -6.4,-6.4 -7.6,-5.3 -7,0 -7.6,5.7 -6,6.7 0,6 5.8,6.2"
    )
    for index, (x, y, tilt, height) in enumerate(_VERTEBRAE):
        place = Rigid(tilt - 4, x, y)
        disc = place.apply(oval((0, height / 2 + 2.5), 7.8, 2.7))
        canvas.fill(disc, 0.17)
        canvas.fill(place.apply(oval((0, height / 2 + 2.5), 6, 1.6)), 0.3, soft=0.5)
        canvas.bone(place.apply(body * [1, height / 13]), 0.48, cortex_mm=0.9)
        length = (0.8 + 0.22 * index) * (1 - 0.5 * side)
        fat = place.apply(_SPINOUS * [length, 0.6] + [-25, 7])
        canvas.fill(fat, 0.72, grain=0.15, soft=1, opacity=0.8)
        canvas.bone(place.apply(_SPINOUS * [length, 1.1] + [-24.5, -2]), 0.42, cortex_mm=0.9)


def _paint_maxilla(canvas: Canvas) -> None:
    lining = np.vstack([SKULL["hard_palate"], points("-53,29.5 -20,31 3,31 0,16 -1,11")])
    canvas.fill(lining, MUCOSA + 0.05)
    canvas.stroke(curve("-34,25.3 -44,25.3 -53,24.8"), 2, 0.78, soft=0.4)
    bone = "3,30.5 -1.5,25 -2.6,16 -7,12 -13,15 -19,21.5 -29,26 -42,27 -52.5,27.3 -42,29.3 -20,30.7"
    canvas.bone(loop(bone + " -6,31.5"), marrow=0.62, cortex_mm=1.5)
    canvas.stroke(curve("-17,30 -14.5,23 -11.5,15"), 1.5, 0.25, opacity=0.7)
