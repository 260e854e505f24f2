"""Time opening and stepping through scans: python -m tests.benchmarks.scans"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from napari_vocaltract.io.scans import find_probe_origin, open_scan

LONG = 70_000


def write_scans(folder):
    import av

    from tests.io.scans import writers as w

    def repeated(name, clip):
        """Encoding takes minutes, so one clip's packets are written again and again."""
        with av.open(clip) as source, av.open(folder / name, "w") as target:
            stream = source.streams.video[0]
            copy = target.add_stream_from_template(stream)
            packets = [each for each in source.demux(stream) if each.size]
            span = round(len(packets) / 25 / stream.time_base)
            for number in range(LONG):
                lap, place = divmod(number, len(packets))
                old = packets[place]
                new = av.Packet(bytes(old))
                new.stream, new.time_base, new.is_keyframe = copy, old.time_base, old.is_keyframe
                new.pts, new.dts = old.pts + lap * span, old.dts + lap * span
                target.mux(new)
        return folder / name

    noise = np.random.default_rng(0).integers(0, 24, (250, 240, 320), np.uint8)
    pictures = w.film(250, (240, 320)) + noise
    h264 = w.write_video(folder / "h264.mp4", pictures, options={"g": "250", "crf": "27"})
    mjpeg = w.write_video(folder / "mjpeg.avi", pictures, "mjpeg")
    shape = (176, 256, 256)
    affine = w.affine_of(shape, 1)
    head = w.head(shape, affine, w.turn(6, -4), 5, noise=30)
    film = np.tile(head[88, ::2, ::2], (1000, 1, 1, 1))
    lines = w.write_scan_lines(
        folder / "long.ult", np.resize(noise, (250, 63, 412)), Angle=0.038, ZeroOffset=51
    )
    os.truncate(lines, LONG * 63 * 412)  # The rest is blank, which is no quicker to draw.
    return [
        lines,
        w.write_cine(folder / "cine.dcm", np.tile(pictures, (4, 1, 1)), "YBR_FULL_422"),
        repeated("long-h264.mp4", h264),
        repeated("long-h264.mkv", h264),
        repeated("long-mjpeg.avi", mjpeg),
        w.write_dicom(folder / "dicom-film", film, w.affine_of(film.shape[1:], 2))[0].parent,
        w.write_dicom(folder / "dicom-head", head[None], affine)[0].parent,
        w.write_nifti(folder / "head.nii", head, affine),
    ]


def milliseconds(action, arguments, pause=0):
    spent = []
    for argument in arguments:
        start = time.perf_counter()
        action(argument)
        spent.append(1000 * (time.perf_counter() - start))
        time.sleep(pause)
    return f"{np.mean(spent):.2f} ms (at most {max(spent):.0f})"


def measure(path):
    start = time.perf_counter()
    scan = open_scan(path)
    figures = [f"{scan.frames} frames", f"opens in {time.perf_counter() - start:.2f} s"]
    if scan.frames > 1:
        middle = scan.frames // 2
        scan.frame(middle)
        figures += [
            f"forward {milliseconds(scan.frame, range(middle, middle + 500))}",
            f"back {milliseconds(scan.frame, range(middle - 1, middle - 500, -1))}",
        ]
        scan.frame(middle // 2 + 20)
        held_key = range(middle // 2 + 20, -1, -1)[:500]
        figures += [
            f"back at 100 steps a second {milliseconds(scan.frame, held_key, pause=0.01)}",
        ]
    else:
        figures += [
            f"opens again in {milliseconds(open_scan, [path])}",
            "another plane "
            + milliseconds(lambda mm: scan.with_plane(scan.plane.shifted(mm)).frame(0), range(9)),
        ]
    if scan.modality != "mri":
        figures += [f"probe origin {milliseconds(find_probe_origin, [scan])}"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    return f"{path.name}: {', '.join(figures)}, peak {megabytes:.0f} MB"


def main():
    # A fresh process for each, so that importing the format's library counts.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        for line in pool.map(measure, pool.submit(write_scans, Path(folder)).result()):
            print(line)


if __name__ == "__main__":
    main()
