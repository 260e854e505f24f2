"""The Kalman and unscented filters beside filterpy, and the smoother on an hour of EMA."""

import tracemalloc
from time import perf_counter

import numpy as np
from filterpy.kalman import JulierSigmaPoints, KalmanFilter, UnscentedKalmanFilter

import napari_vocaltract as vt
from napari_vocaltract.animation.evaluation import evaluate_filter
from napari_vocaltract.animation.filtering.kalman import Drift, StateSpace, kalman_filter
from napari_vocaltract.animation.filtering.unscented import unscented_filter
from napari_vocaltract.models.tongue.model import at_landmarks

RATE = 200


def timed(name, action, repeats=1):
    seconds = []
    for _ in range(repeats):
        start = perf_counter()
        action()
        seconds.append(perf_counter() - start)
    print(f"{name:58} {min(seconds):8.4f} s")
    return min(seconds)


def repeated(recording, seconds):
    """Play a recording forwards and backwards, so that it has no jumps."""
    count = seconds * RATE
    coils = {
        k: np.resize(np.vstack([xy, xy[::-1]]), (count, 2)) for k, xy in recording.coils.items()
    }
    return vt.Recording(np.arange(count) / RATE, coils)


def ragged(recording):
    """Jitter every time, and drop one in twenty of each coil's samples."""
    rng, count = np.random.default_rng(0), len(recording.times)
    coils = {
        name: np.where(rng.random((count, 1)) < 0.05, np.nan, xy)
        for name, xy in recording.coils.items()
    }
    return vt.Recording(recording.times + rng.uniform(0, 0.5 / RATE, count), coils)


def linear(model, minute):
    mean, observation = model.observation(list(minute.coils))
    system = StateSpace(observation[:, :4], np.ones(len(mean)), Drift(dynamics="identity"))
    peer = KalmanFilter(4, len(mean))
    peer.H, peer.Q = system.observation, 0.2 * np.eye(4)
    channels = np.hstack(list(minute.coils.values())) - mean
    theirs = timed("Filter a minute, filterpy", lambda: peer.batch_filter(channels[..., None]), 3)
    for name, each in (("The same filter here", minute), ("With jitter, dropouts", ragged(minute))):
        given = each.times, np.hstack(list(each.coils.values())) - mean
        ours = timed(name, lambda given=given: kalman_filter(system, *given), 3)
        print(f"    {theirs / ours:.0f} times as fast")


def unscented(times):
    model = vt.reference_model()
    columns, mapping = model.prior.columns(model.landmarks), at_landmarks(model)
    size, mean = len(columns), model.prior.mean.ravel()[columns]
    root = np.linalg.cholesky(model.prior.covariance[columns][:, columns])

    def observe(states):
        landmarks = (mean + states @ root.T).reshape(len(states), -1, 2)
        return mapping(landmarks).reshape(len(states), -1)

    channels = observe(np.sin(np.outer(times, np.linspace(5, 17, size))))
    noise, factor = np.full(size, 0.1), np.exp(-1 / RATE / Drift().memory_seconds)
    points = JulierSigmaPoints(size)
    peer = UnscentedKalmanFilter(
        size, size, 1 / RATE, lambda x: observe(x[None])[0], lambda x, _: factor * x, points
    )
    peer.Q, peer.R = (1 - factor**2) * np.eye(size), np.diag(noise)
    theirs = timed("Unscented filter, a minute, filterpy", lambda: peer.batch_filter(channels))
    ours = timed(
        "Here", lambda: unscented_filter(observe, size, noise, Drift(), times, channels), 3
    )
    print(f"    {theirs / ours:.0f} times as fast")


def main():
    shapes = vt.read_contours(vt.sample_folder() / "truth/contours.csv").shapes
    model = vt.fit_pca(vt.align(shapes).apply(shapes)).model
    speech = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv")
    placement, minute, hour = (
        vt.register(model, speech),
        repeated(speech, 60),
        repeated(speech, 3600),
    )
    linear(model, minute.moved(placement))
    unscented(minute.times)
    for name, each in (("Smooth an hour", hour), ("With jitter, dropouts", ragged(hour))):
        timed(name, lambda each=each: vt.animate(model, each, placement))
        tracemalloc.start()
        vt.animate(model, each, placement)
        print(f"    {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")
        tracemalloc.stop()
    timed("Evaluate on an hour", lambda: evaluate_filter(model, hour, placement))


if __name__ == "__main__":
    main()
