"""B-mode pictures from a probe held under the chin, fixed to the head."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.special import expit

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Picture
from sample_scans.generator.articulation import Tract
from sample_scans.generator.canvas import look_up

FPS = 60
MM_PER_PIXEL = 0.45
WIDTH, HEIGHT = 320, 240
_APEX_PX = np.array([159.5, 232.0])
_HEAD_TO_PROBE = Rigid(10, -38, -66).inverse()
_ANGLES = np.radians(np.linspace(-45, 45, 180))
_DEPTHS = np.linspace(13, 100, 300)
# The depth, thickness, angle and echo of the sheets between the muscles of the mouth's floor.
_FASCIAE = ((-6, 0.8, 0, 0.25), (-3, 0.7, -0.3, 0.15), (4, 0.9, -0.1, 0.14), (8, 2.5, 0.45, 0.25))
_HYOID_FROM_VALLECULA = np.array([4.0, -1.0])


def visible_tongue(tract: Tract) -> Floats:
    """Return, in pixels from tip to root, the surface that lies between the shadows."""
    surface = _facing_surface(tract)
    back, front = _window(tract)
    angles = _polar(surface)[0]
    seen = surface[(angles > max(back, _ANGLES[0])) & (angles < front)]
    return _APEX_PX + _HEAD_TO_PROBE.apply(seen) * [1, -1] / MM_PER_PIXEL


def film(tracts: Iterable[Tract], rng: np.random.Generator) -> Iterator[Picture]:
    """Yield a picture for each tract. Speckle stretches with the tissue and slowly renews."""
    x, y = (np.indices((WIDTH, HEIGHT)).T - _APEX_PX).transpose(2, 0, 1) * MM_PER_PIXEL
    beam = (np.arctan2(x, -y) - _ANGLES[0]) / (_ANGLES[1] - _ANGLES[0])
    sample = (np.hypot(x, y) - _DEPTHS[0]) / (_DEPTHS[1] - _DEPTHS[0])
    scatterers = _speckle(rng)
    for tract in tracts:
        scatterers = 0.97 * scatterers + np.sqrt(1 - 0.97**2) * _speckle(rng)
        strength, surface = _echoes(tract)
        lift = gaussian_filter1d(surface, 25)[:, None] - 60
        carried = _DEPTHS - 0.6 * lift * np.minimum(_DEPTHS / 60, 1)
        columns = (carried - _DEPTHS[0]) / (_DEPTHS[1] - _DEPTHS[0])
        rows = np.indices(columns.shape)[0]
        speckle = np.hypot(
            *(look_up(part, columns, rows, cv2.BORDER_REFLECT) for part in scatterers)
        )
        decibels = 20 * np.log10(strength * (0.1 + speckle) / 1.3 + 0.008)
        grey = np.clip((decibels + 40) / 40, 0, 1) ** 1.35 * 255
        yield look_up(grey, sample, beam).astype(np.uint8)


def _speckle(rng: np.random.Generator) -> Floats:
    field = gaussian_filter(rng.standard_normal((2, len(_ANGLES), len(_DEPTHS))), (0, 1.7, 0.8))
    return field / field.std()


def _polar(in_head: Floats) -> tuple[Floats, Floats]:
    x, y = _HEAD_TO_PROBE.apply(in_head).T
    return np.arctan2(x, y), np.hypot(x, y)


def _facing_surface(tract: Tract) -> Floats:
    """Return the part of the surface that the beams cross one after another."""
    angles = _polar(tract.tongue_surface)[0]
    return tract.tongue_surface[angles.argmax() : angles.argmin() + 1]


def _window(tract: Tract) -> tuple[float, float]:
    """Return the angles at which the shadows of the hyoid and of the jaw or the tip begin."""
    hyoid = _polar(tract.shape["epiglottis"][:1] + _HYOID_FROM_VALLECULA)[0][0]
    jaw = _polar(tract.shape["jaw"])[0].min() + 0.04
    return hyoid + 0.03, min(float(jaw), float(_polar(tract.tongue_surface)[0].max()) - 0.02)


def _echoes(tract: Tract) -> tuple[Floats, Floats]:
    """Return the mean echo as (beams, depths), and the surface's depth on each beam."""
    angles, depths = _polar(_facing_surface(tract)[::-1])
    surface = np.interp(_ANGLES, angles, depths)
    beyond = _DEPTHS - surface[:, None]
    slope = gaussian_filter1d(np.gradient(surface, _ANGLES) / surface, 3)
    # Air reflects most where the beam meets it squarely.
    facing = (0.12 + 0.88 / (1 + slope**2) ** 2.5)[:, None]
    width = 2 + 0.6 * np.minimum(np.abs(slope), 3)[:, None]
    band = expit((beyond - 0.45) / 0.22) * np.exp(-((np.maximum(beyond, 0) / width) ** 2))
    ring_down = expit(beyond) * (0.035 + 0.09 * facing * np.exp(-np.abs(beyond) / 9))
    muscle = expit(-beyond) * (0.035 + 0.05 * np.exp(-(((beyond + 19) / 8) ** 2)))
    floor = _polar(tract.shape["jaw"])[1].min() * 0.3 + 17
    flat = _DEPTHS * (np.cos(0.75 * _ANGLES) + 0.015 * np.sin(9 * _ANGLES))[:, None]
    fascia = sum(
        echo
        * np.exp(-(((flat - floor - depth) / thickness) ** 2) - (_ANGLES[:, None] - at) ** 2 / 0.1)
        for depth, thickness, at, echo in _FASCIAE
    )
    skin = 0.8 * np.exp(-(_DEPTHS - _DEPTHS[0]) / 2.2) * (1 + 0.6 * np.cos(_DEPTHS * 4))
    back, front = _window(tract)
    lit = (expit((_ANGLES - back + 0.03) / 0.025) * expit((front + 0.03 - _ANGLES) / 0.02))[:, None]
    shadow = 1 - 0.75 * (1 - lit) * expit((_DEPTHS - floor - 3) / 2)
    return (1.1 * facing * band * lit + ring_down + muscle + fascia + skin) * shadow, surface
