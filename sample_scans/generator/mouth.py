"""Paints the articulators into the still head, and cuts the airway and the profile."""

import numpy as np

from napari_vocaltract.geometry.curves import densify, normals
from napari_vocaltract.geometry.types import Floats, Shape
from sample_scans.generator.articulation import Tract
from sample_scans.generator.canvas import FAT, MUCOSA, MUSCLE, Canvas
from sample_scans.generator.head import NASOPHARYNX_ROOF, profile, still_tissues
from sample_scans.generator.outlines import along, curve, loop, oval, points

_GENIAL_TUBERCLE = np.array([-20.0, -29.0])
_FIBRES = 70
_FORWARD = np.array([1.0, 0.0])


def paint_head(tract: Tract, side: float) -> Floats:
    """Return one sagittal slice of the head: the midline if `side` is 0, 8 mm from it if 1."""
    canvas = Canvas(still_tissues(side).copy())
    shape = tract.shape
    low_neck = densify(np.vstack([shape["neck"][-1], points("-51,-96 -52.5,-114 -50,-134")]))
    throat = np.vstack([shape["chin"], shape["neck"], low_neck])
    jaw_pull = tract.jaw.apply(_GENIAL_TUBERCLE) - _GENIAL_TUBERCLE
    hyoid = shape["epiglottis"][0] + [10, -7] + 0.3 * jaw_pull
    _paint_face(canvas, tract, throat)
    _paint_tongue(canvas, tract, hyoid, side)
    _paint_larynx(canvas, tract, hyoid)
    _paint_mandible(canvas, tract)
    for skin in (profile(side), throat):
        canvas.stroke(skin, 2.4, 0.6, opacity=0.8)
    canvas.stroke(np.vstack([NASOPHARYNX_ROOF, shape["pharynx_wall"]]), 4, MUCOSA, soft=0.3)
    canvas.signal *= np.minimum(_silhouette(shape, throat, side), 1 - _airway(tract, side))
    _paint_velum(canvas, shape["velum"], side)
    for tooth in ("upper_incisor", "lower_incisor"):
        canvas.fill(shape[tooth], 0.02)
        pulp = (shape[tooth][:3] + shape[tooth][:-4:-1]) / 2
        canvas.stroke(pulp, 0.9, 0.3, opacity=1 - side)
    return canvas.signal


def _silhouette(shape: Shape, throat: Floats, side: float) -> Floats:
    """Return the share of each pixel within the skin, which is bridged just inside the lips."""
    upper, lower = (shape[lip][: len(shape[lip]) * 2 // 3] for lip in ("upper_lip", "lower_lip"))
    body = Canvas()
    body.fill(np.vstack([profile(side), upper, lower[::-1], throat]), 1, grain=0)
    return body.signal


def _paint_face(canvas: Canvas, tract: Tract, throat: Floats) -> None:
    shape = tract.shape
    canvas.stroke(throat, 9.5, 0.8, grain=0.08, soft=0.6)
    canvas.fill(loop("16,28 3,29 -1,16 8,12 15,16"), 0.68, grain=0.1, soft=1)
    canvas.stroke(shape["chin"][:48], 15, 0.85, grain=0.1, soft=0.8)
    mentalis = tract.jaw.apply(curve("-3,-19 -1.5,-27 -1,-35"))
    canvas.stroke(mentalis, 4, MUSCLE + 0.05, grain=0.12, soft=0.9)
    for name in ("upper_lip", "lower_lip"):
        lip = shape[name]
        canvas.fill(lip, 0.72, grain=0.08, soft=0.8)
        canvas.stroke(lip, 3, 0.74)
        outer = along(lip, np.array([0.08, 0.2, 0.32, 0.42]))
        inner = along(lip, np.array([0.95, 0.82, 0.7, 0.52]))
        orbicularis = densify(0.55 * outer + 0.45 * inner)
        canvas.stroke(orbicularis, 5, MUSCLE + 0.05, grain=0.12, soft=1.3, opacity=0.85)


def _paint_tongue(canvas: Canvas, tract: Tract, hyoid: Floats, side: float) -> None:
    tongue, surface = tract.shape["tongue"], tract.tongue_surface
    origin = tract.jaw.apply(_GENIAL_TUBERCLE)
    canvas.fill(np.vstack([tongue, hyoid, origin]), 0.55, grain=0.04, soft=0.6)
    canvas.stroke(tongue, 3, 0.58)
    deep = surface + 7 * normals(surface)
    canvas.stroke(deep[14:-12], 6, 0.74, soft=1.8, opacity=0.75 - 0.3 * side)
    # The genioglossus fans out from the jaw, and each bundle ends at the same flesh in every scan.
    rng = np.random.default_rng(7)
    shares = np.linspace(0.04, 0.97, _FIBRES)
    for share, end in zip(shares, along(surface, shares), strict=True):
        bow = (origin + end) / 2 + np.array([-7.0, -2.0]) * (1 - share) ** 1.5
        fibre = densify(np.array([origin, bow, end]))[: rng.integers(17, 24)]
        canvas.stroke(fibre, rng.uniform(0.5, 1.3), rng.uniform(0.3, 0.7), opacity=0.55)
    tendon = origin + 0.3 * (along(surface, np.linspace(0.05, 0.95, 12)) - origin)
    canvas.fill(np.vstack([origin, tendon]), MUSCLE - 0.04, soft=2, opacity=0.65)
    canvas.stroke(surface[8:-4] + 2.6 * normals(surface)[8:-4], 1.8, 0.42, soft=0.5, opacity=0.6)
    canvas.fill(oval(tongue[0] + [-2.5, -3], 3, 4.5), 0.7, soft=1, opacity=0.4 + 0.5 * side)
    for start, end, width, level in (
        ((-19, -34), (1, 1), 7, MUSCLE + 0.04),  # geniohyoid
        ((-21, -30.5), (0, 5), 1, 0.72),
        ((-17, -39), (2, -3), 1, 0.7),
        ((-15, -41), (2, -5), 2.2, MUSCLE - 0.08),  # mylohyoid
    ):
        ends = np.array([tract.jaw.apply(np.array(start)), hyoid + end])
        sagging = densify(np.array([ends[0], ends.mean(axis=0) - [0, 0.8], ends[1]]))
        canvas.stroke(sagging, width, level, grain=0.1, soft=0.2 + width / 8, opacity=0.8)


def _paint_larynx(canvas: Canvas, tract: Tract, hyoid: Floats) -> None:
    shift, epiglottis = tract.larynx_shift, tract.shape["epiglottis"]
    fat_pad = np.vstack([epiglottis[0] + [1, -3], hyoid - [0, 4], epiglottis[-1] + [6, -2]])
    canvas.fill(
        np.vstack([fat_pad, epiglottis[-1:-16:-1] + 3 * _FORWARD]), FAT - 0.12, grain=0.1, soft=0.9
    )
    canvas.bone(hyoid + loop("1,4.5 3.3,1 2.5,-4 0,-5.5 -2,-1 -3,4"), marrow=0.6, cortex_mm=1.2)
    canvas.stroke(curve("-50,-69 -51.5,-76 -54.5,-85") + shift, 2.6, 0.2, grain=0.2, soft=0.4)
    canvas.fill(epiglottis, MUCOSA + 0.06)
    canvas.stroke(epiglottis[26:] + 1.7 * _FORWARD, 1.2, 0.3, opacity=0.7)
    canvas.fill(oval((-75, -65), 6, 5) + shift, MUCOSA + 0.06, grain=0.1, soft=1.6)
    canvas.bone(oval((-79, -86), 2.4, 9, -8) + shift, marrow=0.55, cortex_mm=1)
    for ring in points("-59,-93 -60.7,-101 -62,-107 -63.5,-113"):
        canvas.fill(oval(ring + shift, 1.3, 2), 0.2)


def _paint_mandible(canvas: Canvas, tract: Tract) -> None:
    gum = tract.jaw.apply(points("-3.8,-9 -4.3,-14 -7,-18 -16,-18"))
    canvas.fill(np.vstack([tract.lower_gum, gum]), MUCOSA)
    canvas.bone(tract.shape["jaw"], marrow=0.68, cortex_mm=3)


def _airway(tract: Tract, side: float) -> Floats:
    """Return the share of each pixel that is air, from lips to trachea, velum left out."""
    shape, shift = tract.shape, tract.larynx_shift
    arytenoid = curve("-81.5,-67 -79.5,-63.5 -76,-60.5 -72,-62 -69.5,-69 -71.5,-79 -75,-90") + shift
    folds = curve("-61.5,-90 -60,-82 -61.5,-78 -58,-74.5 -60.5,-70") + shift
    upper_tooth, lower_tooth = shape["upper_incisor"], shape["lower_incisor"]
    airway = np.vstack(
        [
            shape["upper_lip"][-1] + [0.5, 0],
            upper_tooth[8],
            shape["hard_palate"],
            curve("-53,29.5 -49.5,32.5 -51,39 -55.5,45 -59,50.5"),
            NASOPHARYNX_ROOF,
            shape["pharynx_wall"],
            arytenoid,
            curve("-79,-104 -83,-118 -88,-134"),
            curve("-71,-134 -66.5,-118 -63.5,-103"),
            folds,
            shape["epiglottis"][::-1],
            shape["tongue"][::-1],
            tract.lower_gum,
            lower_tooth[2],
            shape["lower_lip"][::-1][: len(shape["lower_lip"]) // 2],
            shape["upper_lip"][len(shape["upper_lip"]) // 2 :],
        ]
    )
    air = Canvas()
    air.fill(airway, 1, grain=0)
    if side:
        # The tract is a rounded tube, so its walls close in away from the midline.
        air.stroke(airway[: -len(shape["upper_lip"])], 3 * side**2, 0, soft=0.5)
    air.fill(oval((-64, -78.5), 10, 3.4, 8) + shift, 0, soft=1.3, opacity=0.3 + 0.7 * side)
    air.fill(loop("-51,31 -42,32.5 -46,39 -54,46"), 1, grain=0, soft=1.6, opacity=0.75)
    return air.signal


def _paint_velum(canvas: Canvas, velum: Floats, side: float) -> None:
    # The uvula hangs in the midline only.
    above_tip = velum[:, 1] - velum[:, 1].min()
    velum = velum + np.outer(np.exp(-above_tip / 9), [0, 7 * side])
    canvas.fill(velum, MUCOSA + 0.04)
    oral = along(velum, np.linspace(0, 0.3, 12))
    inward = -normals(oral)
    canvas.stroke(oral + 2.3 * inward, 2.2, 0.8, grain=0.1, soft=0.5, opacity=0.85)
    canvas.stroke(oral[2:10] + 5.8 * inward[2:10], 2, MUSCLE, soft=0.6, opacity=0.7)
