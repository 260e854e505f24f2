"""Time snapping and its field on 512 x 512 pictures: python -m tests.benchmarks.snap"""

import time

import cv2
import numpy as np
from scipy import ndimage
from skimage.segmentation import active_contour

from napari_vocaltract.geometry.curves import resample
from napari_vocaltract.tracing.gvf import gradient, gradient_vector_flow
from napari_vocaltract.tracing.snap import snap_curve

SIZE, MM_PER_PIXEL, RADIUS_MM = 512, 0.4, 45
MU, TOLERANCE = 0.2, 1e-3


def from_outline_mm(x, y):
    return np.hypot(x - SIZE / 2, y - SIZE / 2) * MM_PER_PIXEL - RADIUS_MM


def scene():
    """Return a synthetic tongue in each modality, and a stroke 3 mm off it."""
    outside = from_outline_mm(*np.indices((SIZE, SIZE)))
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=outside.shape), 1)
    bright = {"mri": outside < 0, "ultrasound": (outside > 0) & (outside < 3)}
    pictures = {
        modality: (40 + 170 * ndimage.gaussian_filter(1.0 * part, 1.5) + 20 * noise).astype("u1")
        for modality, part in bright.items()
    }
    angles = np.radians(np.linspace(180, 360, 12))
    radii = (RADIUS_MM + 3 * np.sin(3 * angles)) / MM_PER_PIXEL
    return pictures, SIZE / 2 + (radii * [np.cos(angles), np.sin(angles)]).T


def timed(work, *arguments, repeats=1, **options):
    """Return the result and the median time in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return result, 1000 * np.median(times)


def explicit_flow(edges):
    """Xu and Prince's iteration, to the same residual. Return the number of steps."""
    slope = np.dstack(gradient(edges))
    weight = (slope**2).sum(axis=2, keepdims=True).repeat(2, axis=2)
    flow, enough, steps = slope.copy(), TOLERANCE * cv2.norm(weight * slope), 0
    while True:
        change = MU * cv2.Laplacian(flow, -1, borderType=cv2.BORDER_REPLICATE)
        change -= weight * (flow - slope)
        if cv2.norm(change) <= enough:
            return steps
        flow += change
        steps += 1


def report(name, points, milliseconds):
    error = np.abs(from_outline_mm(*points.T)).mean()
    print(f"{name:36} {milliseconds:8.1f} ms {error:6.2f} mm off")


def main():
    pictures, rough = scene()
    common = {"mm_per_pixel": MM_PER_PIXEL, "structure": "tongue"}
    first, took = timed(snap_curve, pictures["mri"], rough, modality="mri", **common)
    report("first snap", first.points, took)
    for modality, picture in pictures.items():
        for method in "guided", "classic":
            snapped, took = timed(
                snap_curve, picture, rough, modality=modality, method=method, repeats=20, **common
            )
            report(f"{modality}, {method}", snapped.points, took)
        smooth = ndimage.gaussian_filter(picture / 255, 3)
        start = resample(rough, 100)[:, ::-1]
        points, took = timed(active_contour, smooth, start, boundary_condition="fixed", repeats=3)
        report(f"{modality}, active_contour", points[:, ::-1], took)

    edges = ndimage.gaussian_gradient_magnitude(pictures["mri"].astype(np.float32), 2.5)
    edges /= edges.max()
    _, fast = timed(gradient_vector_flow, edges, MU, TOLERANCE, repeats=5)
    steps, slow = timed(explicit_flow, edges)
    print(f"{'whole field, multigrid':36} {fast:8.1f} ms")
    print(f"{'whole field, explicit':36} {slow:8.1f} ms, {steps} steps, {slow / fast:.0f} times")


if __name__ == "__main__":
    main()
