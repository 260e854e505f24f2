"""The scanner: head placement, coil sensitivity, voxels, blur and noise."""

import numpy as np

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Picture
from sample_scans.generator.articulation import Tract
from sample_scans.generator.canvas import CORNER, STEP_MM, blurred, look_up
from sample_scans.generator.mouth import paint_head

VOXEL_MM = 1.25
SLICE_MM = 4.0
SHAPE = (5, 192, 240)
"""Voxels towards the right, the front and the top."""
AFFINE = np.diag([SLICE_MM, VOXEL_MM, VOXEL_MM, 1])
AFFINE[:3, 3] = -np.diag(AFFINE)[:3] * (np.array(SHAPE) - 1) / 2
HEAD_TO_REFERENCE = Rigid(0, 77, -43)

_NOD_CENTRE = HEAD_TO_REFERENCE.apply(np.array([-100.0, 40.0]))
_BLUR_MM = 0.55
_NOISE = 0.0145
_GAIN = 250
_GREY_STEP = 3


def head_movement(rng: np.random.Generator) -> Rigid:
    """Return a nod about the top of the spine and a small slide."""
    return Rigid.about(_NOD_CENTRE, rng.uniform(-3, 3), rng.uniform(-2.5, 2.5, 2))


def scan(tract: Tract, head_to_scanner: Rigid, rng: np.random.Generator) -> Picture:
    """Return a noisy volume of bytes, indexed as SHAPE is."""
    voxels = np.moveaxis(np.indices(SHAPE[1:]), 0, -1) * VOXEL_MM + AFFINE[1:3, 3]
    in_head = head_to_scanner.inverse().apply(voxels)
    middle, near, far = (_sample(paint_head(tract, side), in_head) for side in (0, 0.5, 1))
    return _with_noise(np.stack([far, near, middle, near, far]) * _sensitivity(voxels), rng)


def close_up(tract: Tract, in_head: Floats, rng: np.random.Generator) -> Picture:
    """Return the reference scan's midline at the given places, (rows, columns, 2)."""
    signal = _sample(paint_head(tract, 0), in_head)
    return _with_noise(signal * _sensitivity(HEAD_TO_REFERENCE.apply(in_head)), rng)


def _sample(painting: Floats, in_head: Floats) -> Floats:
    pixels = (in_head - CORNER) / STEP_MM
    return look_up(blurred(painting, _BLUR_MM), pixels[..., 0], pixels[..., 1])


def _sensitivity(in_scanner: Floats) -> Floats:
    """Return the gain of a head coil with an element over the face, which fades down the neck."""
    forward, up = np.moveaxis(in_scanner, -1, 0)
    face = np.exp(-((forward - 95) ** 2 + (up + 45) ** 2) / (2 * 65**2))
    return (0.8 + 0.26 * face) / (1 + (np.abs(up + 10) / 165) ** 5)


def _with_noise(signal: Floats, rng: np.random.Generator) -> Picture:
    real, imaginary = rng.normal(0, _NOISE, (2, *signal.shape))
    magnitude = np.hypot(signal + real, imaginary) * _GAIN
    # A step in grey that is still under the noise makes the files much smaller.
    return np.minimum(np.round(magnitude / _GREY_STEP) * _GREY_STEP, 255).astype(np.uint8)
