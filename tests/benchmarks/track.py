"""Time tracking beside OpenCV's DIS flow, on one core: python -m tests.benchmarks.track"""

import tracemalloc

import cv2
import numpy as np

from napari_vocaltract.tracing.track import Key, Tracked, Tracker, suggest_frames
from tests.benchmarks.snap import timed
from tests.tracing.samples import MRI_MM, ULTRASOUND_MM, errors_mm, static_study, ultrasound_film

KEYS, CHUNK = 5, 250


def spread_keys(pictures, shapes):
    frames = list(shapes)
    chosen = [frames[int((key + 0.5) * len(frames) / KEYS)] for key in range(KEYS)]
    untraced = {frame: shape for frame, shape in shapes.items() if frame not in chosen}
    return [Key(pictures[frame], shapes[frame]) for frame in chosen], untraced


def by_dis_flow(keys, pictures):
    """The baseline: whole-picture flow from the most similar traced frame."""
    flow, tongues = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), []
    for picture in pictures:
        key = keys[np.argmin([cv2.norm(key.picture, picture) for key in keys])]
        places = key.shape["tongue"].astype(np.float32)
        moves = cv2.remap(
            flow.calc(key.picture, picture, None), places[None], None, cv2.INTER_LINEAR
        )
        tongues.append(places + moves[0])
    return Tracked({"tongue": tongues}, {}, {})


def film():
    pictures, shapes, times = ultrasound_film()
    keys, untraced = spread_keys(pictures, shapes)
    options = {"mm_per_pixel": ULTRASOUND_MM, "modality": "ultrasound", "others": pictures[::3]}
    for count in 1, KEYS:
        tracker, ms = timed(Tracker.learn, keys[:count], repeats=3, **options)
        print(f"ultrasound, learning from {count}: {ms:.0f} ms")
    for name, work in (
        ("tracker", (tracker.track, pictures, times)),
        ("DIS flow", (by_dis_flow, keys, pictures)),
    ):
        tracked, ms = timed(*work, repeats=5)
        error = errors_mm(tracked, untraced, "tongue", ULTRASOUND_MM).mean()
        print(f"ultrasound, {name}: {1000 * len(pictures) / ms:.0f} frames/s, {error:.2f} mm")
    print(f"suggesting 5 of 400 frames: {timed(suggest_frames, (3 * pictures)[:400], 5)[1]:.0f} ms")
    for frames in CHUNK, 8 * CHUNK:
        tracemalloc.start()
        tracker.track((12 * pictures)[:frames], np.arange(frames) / 60)
        print(f"peak memory, {frames} frames: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def scans():
    pictures, shapes = static_study()
    keys, untraced = spread_keys(pictures, shapes)
    tracker, ms = timed(Tracker.learn, keys, mm_per_pixel=MRI_MM, modality="mri", repeats=3)
    print(f"static MRI, learning from {KEYS}: {ms:.0f} ms")
    tracked, ms = timed(tracker.track, pictures, repeats=3)
    print(f"static MRI, {len(tracked.points)} structures: {1000 * len(pictures) / ms:.0f} scans/s")
    for name in tracked.points:
        print(f"  {name}: {errors_mm(tracked, untraced, name, MRI_MM).mean():.2f} mm")


def main():
    cv2.setNumThreads(1)
    film()
    scans()


if __name__ == "__main__":
    main()
