"""Synthetic projects of the usual size, or a multiple: `large_projects.py [FOLDER [TIMES]]`."""

import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import resample_all
from napari_vocaltract.io.labels import Token
from napari_vocaltract.project.intake.sample import create_sample_project

SCANS, FILMS, FILM_FRAMES, FPS, HANDLES = 28, 2, 35_000, 60, 24
EMA_SECONDS, EMA_RATE = 360, 200
_TRACKED = """INSERT INTO tracing
    (view, tracing_set, frame, points, error_mm, structure, state, origin)
    VALUES (?, ?, ?, ?, ?, 'tongue', 'traced', 'tracked')"""


def write_mri(folder, times=1):
    """The sample study, with more entries for its volumes, each traced a little differently."""
    random = np.random.default_rng(0)
    with create_sample_project(folder / "mri.vocaltract") as project:
        study, store = project.study(), project.store
        traced = [scan for scan in study.scans.all() if study.is_traced(scan)]
        with store.editing("Fill"):
            for number in range(len(traced), SCANS * times):
                scan = traced[number % len(traced)]
                row = dict(store.find("recording", id=scan.id)) | {"id": None}
                added = store.insert("recording", **row | {"name": f"{scan.name} {number}"})
                row = dict(store.find("view", id=scan.view)) | {"id": None, "recording": added}
                store.update("recording", added, view=(view := store.insert("view", **row)))
                moved = {
                    name: each.with_points(each.points + random.normal(0, 0.1, (len(each), 2)))
                    for name, each in study.tracings(scan.site()).items()
                }
                study.set_tracings(study.scans.of_view(view).site(), moved)
        vt.fit_study(study)
    return project.path


def write_ultrasound(folder, times=1):
    """Long films with labels, tracked throughout, with a few frames traced by hand and a palate."""
    samples, random = vt.sample_folder(), np.random.default_rng(0)
    truth = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    tongues = resample_all([shape["tongue"] for shape in truth.values()], HANDLES)
    films = [folder / f"film{number}.mp4" for number in range(FILMS * times)]
    loop = _write_looped(samples / "ultrasound/ask_tom.mp4", films[0])
    for film in films[1:]:
        film.hardlink_to(films[0])
    tongues = tongues[np.arange(FILM_FRAMES) % loop // 4]
    with vt.Project.create(folder / "ultrasound.vocaltract") as project:
        study = project.study()
        scans = study.scans.add(films)
        study.scans.calibrate(*scans, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        scans, keys = study.scans.all(), range(20, loop, 36)
        for frame in keys:
            study.set_tracings(scans[0].site(frame), {"tongue": vt.Tracing.through(tongues[frame])})
        for scan in scans:
            study.tokens.set(scan.id, _tokens(FILM_FRAMES / FPS))
            noisy = tongues + random.normal(0, 0.3, tongues.shape)
            records = vt.Tracing.through(noisy, confidence=0.7).records.reshape(FILM_FRAMES, -1)
            errors = random.uniform(0.5, 1.5, FILM_FRAMES).tolist()
            rows = (
                (scan.view, study.tracing_set, frame, records[frame].tobytes(), errors[frame])
                for frame in range(FILM_FRAMES)
                if scan != scans[0] or frame not in keys
            )
            with project.store.editing("Track"):
                project.store.many(_TRACKED, rows)
                study.revise(scan)
        vt.build_palate(study, scans[0], range(loop))
    return project.path


def write_ema(folder, times=1):
    """One long coil recording, with labels and a palate."""
    one, count = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv"), EMA_SECONDS * EMA_RATE
    coils = {name: np.resize(xy, (count * times, 2)) for name, xy in one.coils.items()}
    long = replace(one, times=np.arange(count * times) / EMA_RATE, coils=coils)
    vt.write_recording(folder / "long.csv", long)
    vt.write_labels(folder / "long.TextGrid", _tokens(EMA_SECONDS * times))
    with vt.Project.create(folder / "ema.vocaltract") as project:
        (entry,) = project.study().recordings.add([folder / "long.csv"])
        vt.estimate_palate(project.study(), entry)
    return project.path


def _tokens(seconds):
    return [
        Token("phones", n / 10, (n + 1) / 10, "ptkaiu"[n % 6]) for n in range(int(seconds * 10))
    ]


def _write_looped(source, path):
    """Encode a film once, repeat its packets, and return how many frames the loop has."""
    clip = vt.open_scan(source)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", FPS, {"preset": "veryfast", "bf": "0", "g": "60"})
        stream.cctx.height, stream.cctx.width = clip.shape
        container.start_encoding()
        pictures = (av.VideoFrame.from_ndarray(clip.frame(n), "gray") for n in range(clip.frames))
        packets = [packet for picture in (*pictures, None) for packet in stream.encode(picture)]
        for frame in range(FILM_FRAMES):
            old = packets[frame % len(packets)]
            new = av.Packet(bytes(old))
            new.stream, new.time_base, new.is_keyframe = stream, Fraction(1, FPS), old.is_keyframe
            new.pts = new.dts = frame
            container.mux(new)
    return clip.frames


def main(folder, times=1):
    for write in (write_mri, write_ema, write_ultrasound):
        path = write(Path(folder), int(times))
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(*sys.argv[1:] or [scratch])
