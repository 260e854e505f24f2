"""Registration's speed, and its error on any real outlines given: `registration.py [FOLDER]`.

The folder holds contour tables in pixels of 2.941 mm, facing left, named SPEAKER_SENTENCE.csv.
Coils are stand-ins on the outlines, and so are phones: a frame's is the scan that it is most like.
"""

import sys
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.animation.recording import Phone
from napari_vocaltract.animation.registration.coil_points import propose_coil_points
from napari_vocaltract.geometry.curves import normals, resample

MM_PER_PIXEL, RATE, SCANS, HEIGHT_MM = 2.941, 23.18, 28, 1.0
POSE = vt.Rigid(40, 90, -30)
# Each coil's curve, percentage along it, and the side of the air.
COILS = {
    "UL": ("upper_lip", 55, 1),
    "LL": ("lower_lip", 50, -1),
    "LI": ("chin", 85, 0),
    "T1": ("tongue", 27, -1),
    "T2": ("tongue", 39, -1),
    "T3": ("tongue", 51, -1),
}


def with_coils(tracing):
    """Return a frame with its coil points, and the coils above them."""
    shape, coils = {name: xy * -MM_PER_PIXEL for name, xy in tracing.items()}, {}
    for name, (structure, place, side) in COILS.items():
        curve = resample(shape[structure], 101)
        shape[name] = curve[[place]]
        coils[name] = curve[place] + side * HEIGHT_MM * normals(curve)[place]
    return shape, coils


def recorded(frames, scans):
    """Return a recording without phones or palate, and one with both."""
    times = np.arange(len(frames)) / RATE
    coils = {name: np.array([each[name] for _, each in frames]) for name in COILS}
    spoken, held = (
        np.array([np.vstack([resample(s[n], 12) for n in ("tongue", "lower_lip")]) for s in shapes])
        for shapes in ([shape for shape, _ in frames], scans.values())
    )
    spoken, held = spoken - spoken.mean(axis=0), held - held.mean(axis=0)
    nearest = np.square(spoken[:, None] - held).sum(axis=(2, 3)).argmin(axis=1)
    phones = [Phone(t - 0.01, t + 0.01, f"{n}p") for t, n in zip(times, nearest, strict=True)]
    palate = np.mean([resample(shape["hard_palate"], 30) for shape, _ in frames], axis=0)
    plain = vt.Recording(times, coils)
    return plain.moved(POSE), replace(plain, phones=phones, palate=palate).moved(POSE)


def errors(placement, recording):
    coils, wrong = (
        POSE.inverse().apply(np.vstack([*recording.coils.values()])),
        POSE.then(placement),
    )
    return [np.hypot(*(wrong.apply(coils) - coils).T).mean(), abs(wrong.degrees)]


def trial(frames, others):
    """Place some frames by scans taken from others."""
    scans = dict(enumerate(others[i][0] for i in np.linspace(0, len(others) - 1, SCANS, dtype=int)))
    labels = {frame: f"{frame}p" for frame in scans}
    model = vt.fit_pca(scans, labels=labels).model
    plain, full = recorded(frames, scans)
    means = np.array([xy.mean(axis=0) for xy in plain.coils.values()])
    fitted = vt.Rigid.fit(means, model.observation(list(COILS))[0].reshape(-1, 2))
    yield "Rigid fit of the means", errors(fitted, plain)
    yield "register, coils only", errors(vt.register(model, plain), plain)
    yield "register, phones", errors(vt.register(model, replace(full, palate=None)), plain)
    yield "register, phones and palate", errors(vt.register(model, full), plain)
    for title, recording, given in (
        ("coils only", plain, None),
        ("phones and palate", full, None),
        ("phones, placement given", full, POSE.inverse()),
    ):
        proposal = propose_coil_points(scans, labels, [recording], placement=given)
        gaps = [np.hypot(*(proposal.points[f][n] - scans[f][n])[0]) for f in scans for n in COILS]
        yield f"propose, {title}", [*errors(proposal.placement, plain), np.mean(gaps)]


def frames_of(sentences, speaker, but=None):
    names = [name for name in sentences if name.split("_")[0] == speaker and name != but]
    return [frame for name in names for frame in sentences[name]]


def one_sentence(sentences):
    for name, frames in sentences.items():
        yield frames, frames_of(sentences, name.split("_")[0], but=name)


def whole_session(sentences):
    for speaker in sorted({name.split("_")[0] for name in sentences}):
        frames = frames_of(sentences, speaker)
        for first in (0, 5):
            scans = np.linspace(first, len(frames) - 6 + first, SCANS, dtype=int)
            apart = [each for n, each in enumerate(frames) if np.abs(scans - n).min() > 1]
            yield apart, [frames[n] for n in scans]


def report(heading, cases):
    results = {}
    for frames, others in cases:
        for title, figures in trial(frames, others):
            results.setdefault(title, []).append(figures)
    print(f"{heading}: placement in mm and degrees, and points in mm")
    for title, figures in results.items():
        print(f"  {title:36}", *(f"{each:5.2f}" for each in np.mean(figures, axis=0)))


def accuracy(folder):
    sentences = {
        path.stem: [with_coils(each) for each in vt.read_contours(path).pixels.values()]
        for path in sorted(Path(folder).glob("*_*.csv"))
    }
    report("One sentence, scans from the others", one_sentence(sentences))
    report("A session, scans from between its frames", whole_session(sentences))


def speed():
    shapes = vt.read_contours(vt.sample_folder() / "truth/contours.csv").shapes
    labels = {frame: f"{frame}p" for frame in shapes}
    model = vt.fit_pca(vt.align(shapes).apply(shapes), labels=labels).model
    speech, count = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv"), 200 * 180
    coils = {name: np.resize(xy, (count, 2)) for name, xy in speech.coils.items()}
    phones = [Phone(n / 10, (n + 1) / 10, f"{n % SCANS}p") for n in range(count // 20)]
    session = [vt.Recording(np.arange(count) / 200, coils, phones=phones)] * 20
    start = perf_counter()
    vt.register(model, *session)
    print(f"Register 20 labelled recordings of 3 minutes: {perf_counter() - start:.1f} s")


def main(folder=None):
    if folder:
        accuracy(folder)
    speed()


if __name__ == "__main__":
    main(*sys.argv[1:])
