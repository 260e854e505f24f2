"""Reconstruction's speed, and its error at hidden coils in any recordings given as arguments."""

import sys
import tracemalloc
from dataclasses import replace
from time import perf_counter

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve


def synthetic(model, count):
    prior, rng = model.prior, np.random.default_rng(0)
    columns = prior.columns(model.landmarks)
    mean, covariance = prior.mean.ravel()[columns], prior.covariance[np.ix_(columns, columns)]
    coils = rng.multivariate_normal(mean, covariance, count).reshape(count, -1, 2)
    return vt.Recording(np.arange(count) / 200, {f"T{k + 1}": coils[:, k] for k in range(3)})


def seconds(action, *arguments, **options):
    start = perf_counter()
    action(*arguments, **options)
    return perf_counter() - start


def hidden_coils(model, path):
    recording = vt.read_recording(path)
    for hidden in vt.fit_coils(model, [recording]).coils[1:]:
        rest = {name: xy for name, xy in recording.coils.items() if name != hidden}
        tongues = vt.reconstruct(model, replace(recording, coils=rest)).tongues.points
        pairs = zip(tongues, recording.coils[hidden][:, None], strict=True)
        gaps = [distances_to_curve(*pair) for pair in pairs if np.isfinite(pair[1]).all()]
        print(f"{path}: hidden {hidden} lies {np.mean(gaps):.2f} mm from the tongue")


def main():
    model = vt.reference_model()
    short, hour = synthetic(model, 5000), synthetic(model, 720_000)
    fit, palate = vt.fit_coils(model, [short]), vt.coil_envelope([short])
    for method in ("best", "paper"):
        taken = seconds(vt.fit_coils, model, [short], method=method)
        print(f"Adapt to 5,000 samples ({method}): {taken:.2f} s")
    for name, recording, roof in (("no palate", hour, None), ("palate", short, palate)):
        taken = seconds(vt.reconstruct, model, recording, fit, palate=roof)
        print(f"Reconstruct, {name}: {len(recording.times) / taken:,.0f} samples/s")
    tracemalloc.start()
    found = vt.reconstruct(model, hour, fit)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(
        f"{len(found.times):,} samples: {kept / 1e6:.0f} MB kept, {peak / 1e6:.0f} MB at the peak"
    )
    for path in sys.argv[1:]:
        hidden_coils(model, path)


if __name__ == "__main__":
    main()
