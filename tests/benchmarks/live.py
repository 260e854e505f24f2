"""The time from an ultrasound frame to a tract shape, on the synthetic film."""

from time import perf_counter

import numpy as np

import napari_vocaltract as vt
from napari_vocaltract.project.modelling.live import live_from_files

KEYS = (20, 56, 96, 132, 168)


def main():
    scan = vt.open_scan(vt.sample_folder() / "ultrasound/ask_tom.mp4")
    tongues = vt.read_contours(vt.sample_folder() / "truth/ultrasound.csv").pixels
    keys = vt.Contours({frame: tongues[frame] for frame in KEYS})
    start = perf_counter()
    with live_from_files(
        scan, keys, mm_per_pixel=0.45, facing="right", modality="ultrasound"
    ) as live:
        print(f"learning the speaker and a generic tract: {perf_counter() - start:.2f} s")
        spent = []
        for frame, time in enumerate(scan.times):
            picture, start = scan.frame(frame), perf_counter()
            live.step(time, picture).animation.shape(0)
            spent.append(1000 * (perf_counter() - start))
        usual, slow = np.percentile(spent, [50, 95])
        print(f"ultrasound frame to tract shape: {usual:.1f} ms, 95% within {slow:.1f} ms")
        shown = sum(1 for _ in live.frames())
        print(f"at its own pace of {scan.fps:.0f} frames/s: {shown} of {scan.frames} frames")


if __name__ == "__main__":
    main()
