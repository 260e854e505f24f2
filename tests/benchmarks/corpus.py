"""`vocaltract study track` on a synthetic corpus with one worker and two, start-up included."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import napari_vocaltract as vt
from napari_vocaltract.project.intake.corpus_adding import add_corpus
from tests.benchmarks.long_tracking import run_measured, write_looped

SPEAKERS, FILMS, FRAMES = 2, 12, 400


def write_corpus(root):
    truth = vt.read_contours(vt.sample_folder() / "truth/ultrasound.csv")
    keys = truth.renumbered({frame: frame for frame in (20, 56, 96, 132, 168)})
    write_looped(root / "film.mp4", FRAMES)
    for speaker in range(SPEAKERS):
        (folder := root / f"speaker{speaker}").mkdir()
        vt.write_contours(folder / "film0.csv", keys)
        for film in range(FILMS):
            shutil.copy(root / "film.mp4", folder / f"film{film}.mp4")
        yield folder


def main():
    # A lone worker would otherwise spread OpenCV's share of the work over the second core.
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    with TemporaryDirectory() as scratch:
        path, seconds = Path(scratch, "corpus.vocaltract"), {}
        folders = list(write_corpus(Path(scratch)))
        with vt.Project.create(path) as project:
            add_corpus(project, folders, mm_per_pixel=0.45, facing="right", modality="ultrasound")
        for jobs in (1, 2):
            copy = shutil.copy(path, path.with_stem(f"jobs{jobs}"))
            before = sum(os.times()[2:4])
            seconds[jobs], _ = run_measured(["study", "track", copy, "--jobs", jobs])
            rate = SPEAKERS * FILMS * FRAMES / seconds[jobs]
            cores = (sum(os.times()[2:4]) - before) / seconds[jobs]
            print(f"--jobs {jobs}: {seconds[jobs]:.1f} s, {rate:.0f} frames/s, {cores:.2f} cores")
        print(f"Two workers are {seconds[1] / seconds[2]:.2f} times as fast as one")


if __name__ == "__main__":
    main()
