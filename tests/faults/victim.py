"""Forks workers and kills them. It is a process of its own, because one with threads cannot fork.

Each line of input is [work, project, seconds, aimed], and the answer is all that the worker had
finished. An aimed kill waits after those seconds for the next write.
"""

import json
import os
import signal
import sys
import time
from itertools import count, cycle
from pathlib import Path

import napari_vocaltract as vt
from napari_vocaltract.project.tracking import chunks

CHUNK_FRAMES = 10
EXPORTS = {what: f"{what}.csv" for what in ("tracings", "coils", "aligned")} | {"model": "m.model"}


def editing(project, report):
    """Each edit writes its number to three tables."""
    study = project.study()
    scan = study.scans.named("aa")
    for number in count(project.metadata("speaker", study.speaker).get("edits", 0) + 1):
        with project.store.editing("Numbered"):
            project.set_metadata("speaker", study.speaker, {"edits": number})
            vt.trace(study, scan.site(), "sella", [number / 1000, 6])
            study.scans.set_label(scan, str(number))
        report(number)


def tracking(project, report):
    """Tracks a film, takes that back, and so on."""
    study = project.study()
    scan = study.scans.named("ask_tom")

    def progress(*_):
        report(len(study.traced_frames(scan.view)))

    while True:
        vt.track_study(study, [scan], workers=1, progress=progress)
        report(0)
        while project.store.next_undo():
            project.undo()


def exporting(project, report):
    for what in cycle(EXPORTS):
        vt.export(project.study(), what, project.path.with_name(EXPORTS[what]))
        report(what)


def kill_after(work, path, seconds, aimed):
    """The clock starts with the worker's first report, when it has loaded what it needs."""
    source, sink = os.pipe()
    if not (worker := os.fork()):
        try:
            work(vt.Project(path), lambda done: os.write(sink, f"{json.dumps(done)}\n".encode()))
        except BaseException as error:
            os.write(sink, f"{json.dumps({'error': repr(error)})}\n".encode())
        os._exit(1)
    os.close(sink)
    with os.fdopen(source) as reports:
        first = reports.readline()
        time.sleep(seconds)
        given_up = time.monotonic() + 2 * aimed
        while time.monotonic() < given_up and not Path(f"{path}-journal").exists():
            pass
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
        return [json.loads(line) for line in [first, *reports]]


if __name__ == "__main__":
    chunks.CHUNK_FRAMES = CHUNK_FRAMES
    _loaded_once = vt.export, vt.track_study, vt.trace
    for line in sys.stdin:
        name, path, *moment = json.loads(line)
        print(json.dumps(kill_after(globals()[name], Path(path), *moment)), flush=True)
