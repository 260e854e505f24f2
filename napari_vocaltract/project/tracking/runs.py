"""Tracking within a study, which never touches what a person has traced."""

import json
from collections import defaultdict
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.scan_entry import ScanEntry, Source
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.project.tracking.chunks import (
    Chunk,
    Job,
    chunks_of,
    naming,
    run_jobs,
)
from napari_vocaltract.project.tracking.lending import Lender, looks
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.tracing.track import Tracked
from napari_vocaltract.wording import listed

_UNSURE_MM = 2.0


def like_scans(study: Study, scan: ScanEntry) -> list[ScanEntry]:
    """Return the scans that look like this one, itself included. In ultrasound, of its session."""
    return [each for each in study.scans.all() if looks(each) == looks(scan)]


class TrackingRun:
    """What is left to track of a speaker's scans, and the storing of results as one undo step.

    A scan that cannot be tracked is left out and named in `failures`. If that leaves no scan, the
    run is refused, unless it is `lenient`. Only `results` may be called from another thread.
    """

    def __init__(
        self,
        study: Study,
        scans: Sequence[ScanEntry],
        selection: Selection = EVERYTHING,
        lenient: bool = False,
    ) -> None:
        self._study, self._selection, self._lenient = study, selection, lenient
        self._scans = {scan.source: scan for scan in scans}
        self._lender = Lender(study)
        self._errors: dict[str, FileError] = {}
        self._doubted: dict[str, list[bool]] = defaultdict(list)
        self.done, self.edit = 0, 0
        self._plan(self._scans.keys())

    @property
    def failures(self) -> list[str]:
        """A line for each file that could not be tracked, or lend its traced frames, so far."""
        return [str(error) for error in list(self._errors.values())]

    def notes(self) -> list[str]:
        """Name the scans in which most of the tongue was not found, in most of the frames."""
        if lost := [name for name, frames in self._doubted.items() if np.mean(frames) > 0.5]:
            return [f"The tongue is mostly unsure in {listed(lost)}. Trace a few frames there."]
        return []

    def fail(self, error: FileError) -> None:
        self._errors.setdefault(str(error.path), error)

    def raise_failures(self) -> None:
        if len(self._errors) > 1:
            raise VocalTractError(listed(self.failures))
        for error in self._errors.values():
            raise error

    def results(
        self, workers: int | None = None, scheduler: str | None = None
    ) -> Generator[tuple[Job, Chunk, Tracked]]:
        return run_jobs(self.jobs, workers, scheduler, lambda _, error: self.fail(error))

    def continues_as(self, other: TrackingRun) -> bool:
        """Say whether this run is already doing all that another would."""
        is_covered = self._selection in (EVERYTHING, other._selection)
        return is_covered and other._work() <= self._work()

    def check_files(self) -> None:
        """Do without the traced frames of scans that have moved or changed."""
        pending = {chunk.source for job in self.jobs for chunk in job.chunks}
        while lost := self._lender.drop_unreadable(self.jobs):
            for scan, error in lost:
                self.fail(naming(scan.path, error))
            self._plan(pending)

    def store(self, job: Job, chunk: Chunk, found: Tracked) -> None:
        """Store a chunk. It joins the last one's undo step unless the user has edited since."""
        study, scan = self._study, self._scans[chunk.source]
        where = "view = ? AND tracing_set = ? AND frame IN (SELECT value FROM json_each(?))"
        span = (scan.view, study.tracing_set, json.dumps(wanted := chunk.wanted))
        query = "INSERT OR IGNORE INTO tracing (view, tracing_set, frame, structure, points, "
        query += (
            "error_mm, made_from, state, origin) VALUES (?, ?, ?, ?, ?, ?, ?, 'traced', 'tracked')"
        )
        digest = _digest(job)
        rows = [
            (*span[:2], frame, name, records.tobytes(), error, digest)
            for name in found.points
            for frame, records, error in zip(
                wanted,
                _records(found, name),
                found.error_mm[name].mean(axis=1).tolist(),
                strict=True,
            )
        ]
        with study.store.editing("Track", resuming=self.edit):
            if study.scans.of_view(scan.view):
                study.store.rows(f"DELETE FROM tracing WHERE {where} AND origin = 'tracked'", *span)
                study.store.many(query, rows)
                study.revise(scan)
                self.edit = study.store.current_edit
        self.done += len(wanted)
        if "tongue" in found.points:
            unsure = found.inferred["tongue"] | (found.error_mm["tongue"] > _UNSURE_MM)
            self._doubted[scan.name] += (unsure.mean(axis=1) > 0.5).tolist()

    def _work(self) -> set[tuple[int, Source]]:
        return {
            (_digest(job), source) for job in self.jobs for source in {c.source for c in job.chunks}
        }

    def _plan(self, wanted: Collection[Source]) -> None:
        """Make a job for each film, and one for all the still scans that look alike."""
        groups: dict[object, list[ScanEntry]] = defaultdict(list)
        for scan in self._scans.values():
            groups[scan if scan.frames > 1 else looks(scan)].append(scan)
        self.jobs: list[Job] = []
        for group in groups.values():
            job, chunks = None, []
            for scan in group:
                if scan.source not in wanted or str(scan.path) in self._errors:
                    continue
                try:
                    if frames := self._study.chosen_frames(scan, self._selection):
                        job = job or self._lender.job(group)
                        chunks += self._unfinished(scan, job, set(frames))
                except VocalTractError as error:
                    self.fail(naming(scan.path, error))
            if job and chunks:
                self.jobs.append(replace(job, chunks=chunks))
        self.total = sum(len(chunk.wanted) for job in self.jobs for chunk in job.chunks)
        if not self._lenient and all(str(source.path) in self._errors for source in self._scans):
            self.raise_failures()

    def _unfinished(self, scan: ScanEntry, job: Job, chosen: set[int]) -> list[Chunk]:
        """Return the chunks with a chosen frame that is untraced, or tracked from other keys."""
        names = sorted({name for key in job.keys for name in key.shape})
        query = f"""SELECT frame, MAX(origin = 'tracked') FROM tracing
            WHERE view = ? AND tracing_set = ? AND (origin != 'tracked' OR made_from = ?)
            AND structure IN ({", ".join("?" * len(names))})
            GROUP BY frame HAVING COUNT(*) = {len(names)}"""
        rows = self._study.store.rows(
            query, scan.view, self._study.tracing_set, _digest(job), *names
        )
        lacking = chosen - {frame for frame, _ in rows}
        wanted = chosen - {frame for frame, is_tracked in rows if is_tracked}
        return [
            replace(chunk, skipped=frozenset(chunk.frames) - wanted)
            for chunk in chunks_of(scan.source, scan.frames)
            if not lacking.isdisjoint(chunk.frames)
        ]


def track_study(
    study: Study,
    scans: Sequence[ScanEntry],
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unreported,
    selection: Selection = EVERYTHING,
) -> int:
    """Track scans from all that is traced on their like, and return how many frames.

    Each chunk is on disk as soon as it is done, and a second call takes up what is left.
    Scans that cannot be tracked raise an error once the others are done.
    """
    run = TrackingRun(study, scans, selection)
    track_together([run], workers, scheduler, progress)
    run.raise_failures()
    return run.done


def track_together(
    runs: Sequence[TrackingRun], workers: int | None, scheduler: str | None, progress: Progress
) -> None:
    """Do the work of several runs in one queue, and store it as one undo step."""
    for run in runs:
        run.check_files()
    jobs = [job for run in runs for job in run.jobs]
    run_of = {id(job): run for run in runs for job in run.jobs}
    total, edit = sum(run.total for run in runs), 0
    results = run_jobs(jobs, workers, scheduler, lambda job, error: run_of[id(job)].fail(error))
    with closing(results):
        for job, chunk, found in results:
            run = run_of[id(job)]
            run.edit = edit
            run.store(job, chunk, found)
            edit = run.edit
            progress(sum(each.done for each in runs), total)


def scan_job(study: Study, scan: ScanEntry) -> Job:
    """Return the work of tracking a whole scan, whatever is done already."""
    study.scans.open(scan)  # Refuses a file that has moved or changed.
    return replace(Lender(study).job([scan]), chunks=chunks_of(scan.source, scan.frames))


def _records(found: Tracked, name: str) -> np.ndarray:
    points, errors = found.points[name], found.error_mm[name]
    together = Tracing.through(
        points, confidence=confidence_of(errors).ravel(), inferred=found.inferred[name].ravel()
    )
    return together.records.reshape(errors.shape)


def _digest(job: Job) -> int:
    """Return a number that stands for the traced frames and the scale that a job starts from."""
    digest = blake2b(repr((job.mm_per_pixel, job.modality)).encode(), digest_size=7)
    for key in job.keys:
        digest.update(repr((key.source.fingerprint, key.frame, sorted(key.shape))).encode())
        for name in sorted(key.shape):
            digest.update(key.shape[name].tobytes())
    return int.from_bytes(digest.digest())
