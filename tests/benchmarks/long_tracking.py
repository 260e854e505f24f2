"""`vocaltract track` on long synthetic ultrasound, start-up, decoding and writing included."""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter, sleep

import av
import psutil

import napari_vocaltract as vt


def write_looped(path, frames):
    clip = vt.open_scan(vt.sample_folder() / "ultrasound/ask_tom.mp4")
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", 60, {"preset": "veryfast"})
        stream.cctx.height, stream.cctx.width = clip.shape
        for index in range(frames):
            picture = av.VideoFrame.from_ndarray(clip.frame(index % clip.frames), format="gray")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def run_measured(words):
    """Return a command's seconds, and the most memory that any one of its processes held."""
    command = [sys.executable, "-m", "napari_vocaltract", *map(str, words)]
    with TemporaryFile("w+") as messages:
        start, peak = perf_counter(), 0
        process = psutil.Popen(command, stdout=messages, stderr=messages)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, *(p.memory_info().rss for p in (process, *process.children())))
            sleep(min(0.05, (perf_counter() - start) / 50))  # Short commands need a finer clock.
        if process.returncode:
            messages.seek(0)
            sys.exit(messages.read() or f"{words} ended with status {process.returncode}")
    return perf_counter() - start, peak


def main():
    truth = vt.read_contours(vt.sample_folder() / "truth/ultrasound.csv")
    with TemporaryDirectory() as folder:
        video, keys, out = (Path(folder, name) for name in ("long.mp4", "keys.csv", "out.csv"))
        vt.write_contours(keys, truth.renumbered({f: f for f in (20, 56, 96, 132, 168)}))
        for frames in (6_000, 36_000):
            write_looped(video, frames)
            scale = ("--modality", "ultrasound", "--mm-per-pixel", 0.45)
            seconds, peak = run_measured(["track", video, keys, "-o", out, *scale])
            tracked = vt.read_contours(out).pixels
            loop = vt.open_scan(vt.sample_folder() / "ultrasound/ask_tom.mp4").frames
            first, last = (
                sum(
                    vt.mean_sum_of_distances(tracked[start + frame]["tongue"], shape["tongue"])
                    for frame, shape in truth.pixels.items()
                )
                * 0.45
                / len(truth.pixels)
                for start in (loop, (frames // loop - 1) * loop)
            )
            print(
                f"{frames} frames: {frames / seconds:.0f} frames/s, peak {peak / 1e6:.0f} MB, "
                f"{first:.2f} mm off at the start and {last:.2f} mm at the end"
            )


if __name__ == "__main__":
    main()
