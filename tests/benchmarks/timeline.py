"""The timeline in a real window, on an hour of synthetic EMA with sound and 40,000 labels."""

import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import napari
import numpy as np
import soundfile
from qtpy.QtTest import QTest

import napari_vocaltract as vt
from napari_vocaltract.gui.plugin import open_panel
from napari_vocaltract.io.labels import Token


def write_hour(folder):
    one = vt.read_recording(vt.sample_folder() / "ema/ask_tom.csv")
    coils = {name: np.resize(xy, (720_000, 2)) for name, xy in one.coils.items()}
    vt.write_recording(folder / "hour.csv", vt.Recording(np.arange(720_000) / 200, coils))
    with soundfile.SoundFile(folder / "hour.wav", "w", 44_100, 1, "PCM_16") as file:
        minute = np.random.default_rng(0).normal(0, 0.1, 60 * 44_100)
        for _ in range(60):
            file.write(minute)
    tokens = (Token("phones", 0.09 * n, 0.09 * (n + 1), "ptkaiu"[n % 6]) for n in range(40_000))
    vt.write_labels(folder / "hour.TextGrid", tokens)
    return folder / "hour.csv"


def main():
    with TemporaryDirectory() as scratch:
        os.environ["VOCALTRACT_PROJECTS"] = scratch
        viewer = napari.Viewer()
        panel = open_panel(viewer)
        panel.window().resize(1366, 768)
        panel.open([write_hour(Path(scratch))])
        panel.show_step(panel.measure)
        timeline, details = panel.timeline, panel.timeline.details

        def report(title, action):
            seconds = []
            for count in range(30):
                start = perf_counter()
                action(count)
                details.view.grab()  # Paints it, without the viewer.
                seconds.append(perf_counter() - start)
                QTest.qWait(20)
            print(f"{title:44}{1000 * median(seconds):6.1f} ms, at worst {1000 * max(seconds):.0f}")

        report("Step a sample", lambda _: timeline.step(1))
        report("Scroll half an hour", lambda i: details.view.show_span((i, i + 1800)))
        report("Scroll five seconds", lambda i: details.view.show_span((1800 + i, 1805 + i)))
        report("Jump to the next token", lambda _: details.jump(1))
        panel.workspace.close()
        viewer.close()


if __name__ == "__main__":
    main()
