"""Fitting, adapting and predicting with tongue models, on synthetic contours."""

import resource
from functools import partial
from time import perf_counter

import numpy as np

from napari_vocaltract.models.tongue.adaptation import adapt_tongue
from napari_vocaltract.models.tongue.contours import tongue_stack
from napari_vocaltract.models.tongue.evaluation import compare_adaptation, compare_landmarks
from napari_vocaltract.models.tongue.fitting import fit_tongue
from napari_vocaltract.models.tongue.noise import as_coils
from napari_vocaltract.models.tongue.prediction import predict_tongues


def synthetic_tongues(count, seed=0, points=24, arch=2.0):
    """Evenly spaced arches about 95 mm long, whose bends depend on each other nonlinearly."""
    rng = np.random.default_rng(seed)
    tilt, bend, wave, length, x, y = rng.normal(size=(6, count, 1))
    along = np.linspace(0, 1, points - 1)
    angles = 2.7 + 0.08 * tilt + (arch + 0.25 * bend) * (along - 0.5) + 0.5
    angles += 0.15 * wave * np.cos(2 * np.pi * along)
    angles += 0.1 * np.tanh(bend * wave) * np.sin(3 * np.pi * along)
    steps = (95 + 4 * length) / (points - 1) * np.exp(1j * angles)
    curves = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
    curves += 2 * (x + 1j * y) - curves.mean(axis=1, keepdims=True)
    return np.stack([curves.real, curves.imag], axis=2) + rng.normal(0, 0.05, (count, points, 2))


def timed(name, action):
    start = perf_counter()
    result = action()
    print(f"{name:50} {perf_counter() - start:8.2f} s")
    return result


def main():
    contours = synthetic_tongues(50_000)
    timed("fit 3,200 contours, placing 5 landmarks", lambda: fit_tongue(contours[:3200], 5))
    model = timed("fit 50,000 contours, placing 3 landmarks", lambda: fit_tongue(contours, 3))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    other = 0.9 * synthetic_tongues(5000, seed=1, arch=1.6) + 30
    for method in ("global", "local", "blend", "retrain"):
        timed(f"adapt to 5,000: {method}", partial(adapt_tongue, model, other, method=method))
    exact = np.tile(contours[:, model.landmarks], (4, 1, 1))
    noisy = np.tile(as_coils(contours, model.landmarks, np.random.default_rng(0)), (4, 1, 1))
    noisy[::7, 1] = np.nan
    timed("predict 200,000 frames: exact", lambda: predict_tongues(model, exact))
    timed("predict 200,000 frames: noisy, some dropped", lambda: predict_tongues(model, noisy))
    ragged = {n: {"tongue": xy[: 24 - n % 3]} for n, xy in enumerate(contours)}
    timed("resample 50,000 curves", lambda: tongue_stack(ragged))
    timed("compare landmarks on 3,200", lambda: compare_landmarks(contours[:3200]))
    timed("compare adaptation on 5,000", lambda: compare_adaptation(model, other))


if __name__ == "__main__":
    main()
