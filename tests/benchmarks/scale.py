"""Every feature in Python and on the command line: `scale.py [TIMES]` times the usual size."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import napari_vocaltract as vt
from napari_vocaltract.project.modelling import palate, probe, results, ultrasound
from napari_vocaltract.project.reporting import agreement
from napari_vocaltract.project.tracking.review import Quality, Reel
from tests.benchmarks.large_projects import write_ema, write_mri, write_ultrasound
from tests.benchmarks.long_tracking import run_measured


def report(title, seconds, processor, more=""):
    print(f"  {title:44}{seconds:9.4f} s ({processor:8.4f} of processor time){more}", flush=True)


def timed(title, action):
    start, processor = perf_counter(), process_time()
    action()
    report(title, perf_counter() - start, process_time() - processor)


def command(*words):
    before = sum(os.times()[2:4])
    seconds, peak = run_measured(words)
    title = " ".join(str(word) for word in words if not isinstance(word, Path) and word != "-o")
    report(f"vocaltract {title}", seconds, sum(os.times()[2:4]) - before, f" {peak / 1e6:5.0f} MB")


def redraw(study, scan):
    """Ask all that the panel asks after a change."""
    study.is_traced(scan)
    study.traced_counts()
    study.has_traced_pictures(2, "hard_palate")
    study.some_pictures(100)
    study.some_pictures(100, by_hand=True)
    results.stored_alignment(study)
    results.stored_model(study)
    palate.stored_palate(study, scan)
    probe.stored_correction(study)
    agreement.retraced_from(study)


def editing(path):
    timed("Open the project", lambda: vt.Project(path).close())
    with vt.Project(path) as project:
        study = project.study()
        scan = study.some_pictures(1)[0].scan
        old = study.tracings(site := scan.site(scan.frames // 2))["tongue"]
        moved = {"tongue": old.with_point_moved(3, old.points[3] + 1)}
        timed("Count the tracings, the first time", project.study().traced_counts)
        redraw(study, scan)
        timed("Step", lambda: study.tracings(site))
        timed("Edit", lambda: study.set_tracings(site, moved))
        timed("The panel's questions after it", lambda: redraw(study, scan))
        timed("Undo", project.undo)
        timed("Judge the tracked frames", lambda: Quality(study, Reel.around(study, scan)))
    command("info", path)
    command("study", "redo", path)
    command("study", "undo", path)


def exports(path, *products):
    for product in products:
        suffix = {"model": "model", "film": "mp4"}.get(product, "csv")
        output = path.with_name(f"out.{'png' if product.endswith('figure') else suffix}")
        command("study", "export", path, product, "-o", output)
        output.unlink()


def mri(path):
    editing(path)
    with vt.Project(path) as project:
        study = project.study()
        timed("Align", lambda: vt.align_study(study))
        timed("Fit the model", lambda: vt.fit_study(study))
        timed("Animate", lambda: vt.animate_study(study, study.recordings.named(None)))
        timed("Adapt the tongue model", lambda: vt.adapt_study_tongue(study))
    exports(path, "tracings", "aligned", "model", "alignment-figure", "animation")
    for name in ("table", "measure"):
        command("study", name, path, "-o", path.with_name("out.csv"))


def tracked(path):
    editing(path)
    with vt.Project(path) as project:
        study = project.study()
        scan = study.scans.all()[0]
        timed("Build the palate", lambda: vt.build_palate(study, scan, range(scan.frames)))
        timed("Correct the probe", lambda: probe.correct_probe(study))
        timed("Fit the generic tract", lambda: ultrasound.ultrasound_model(study, scan))
        timed("The same again", lambda: ultrasound.ultrasound_model(study, scan))
        timed("Adapt the tongue model", lambda: vt.adapt_study_tongue(study))
    exports(path, "tracings")
    for name in ("table", "measure"):
        command("study", name, path, "-o", path.with_name("out.csv"))
    for figure in ("means", "sheet", "time"):
        command("study", "figure", path, figure, "-o", path.with_name("out.png"))
    with vt.Project(path) as project:
        with project.store.editing("Track"):
            project.store.rows("UPDATE tracing SET made_from = 1 WHERE origin = 'tracked'")
        timed("Undo a run that replaced every frame", project.undo)
        timed("The first edit after that", lambda: project.add_tracing_set("Another"))


def ema(path):
    timed("Open the project", lambda: vt.Project(path).close())
    with vt.Project(path) as project:
        study = project.study()
        entry = study.recordings.named(None)
        timed("Read the recording", lambda: study.recordings.open(entry))
        timed("Reconstruct", lambda: vt.reconstruct_study(study, entry))
        timed("Reconstruct and measure", lambda: vt.measure_study(study, entry))
    exports(path, "coils", "tongues")
    command("study", "measure", path, "-o", path.with_name("out.csv"))
    command("study", "figure", path, "time", "-o", path.with_name("out.png"))


def main(times=1):
    command("--help")
    for title, write, run in (
        (f"{28 * times} MRI scans", write_mri, mri),
        (f"{70_000 * times:,} tracked ultrasound frames", write_ultrasound, tracked),
        (f"{6 * times} minutes of EMA", write_ema, ema),
    ):
        print(title)
        with TemporaryDirectory() as folder:
            run(write(Path(folder), times))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
