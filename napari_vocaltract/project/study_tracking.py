"""Tracking within a study, which never touches what a person has traced."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.chunks import (
    MOST_KEYS,
    Chunk,
    Job,
    KeyFrame,
    Source,
    choose_keys,
    chunks_of,
    run_jobs,
)
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.tracing.track import Tracked
from napari_vocaltract.wording import listed

# With this many traced frames of its own, a film gains nothing from those of other scans.
_ENOUGH_OWN_KEYS = 10


def like_scans(study: Study, scan: ScanEntry) -> list[ScanEntry]:
    """Return the scans that can be tracked from each other, this one included."""

    def looks(each: ScanEntry) -> tuple:
        session = each.session if each.modality == "ultrasound" else None
        return each.modality, each.facing, round(each.mm_per_pixel or 0, 4), session

    return [each for each in study.scans.all() if looks(each) == looks(scan)]


class TrackingRun:
    """What is left to track of some like scans, and the storing of results as one undo step.

    Only `results` may be called from another thread.
    """

    def __init__(self, study: Study, scans: Sequence[ScanEntry]) -> None:
        self._study = study
        self._scans = {_source(scan): scan for scan in scans}
        traced = _traced_by_hand(study, like_scans(study, scans[0]))
        stills = [scan for scan in scans if scan.frames == 1]
        groups = [[scan] for scan in scans if scan.frames > 1] + [stills] * bool(stills)
        self.jobs = []
        for group in groups:
            job = _job(study, group, traced)
            if chunks := [chunk for scan in group for chunk in self._unfinished(scan, job)]:
                self.jobs.append(replace(job, chunks=chunks))
        self.done, self.total = 0, sum(len(c.frames) for job in self.jobs for c in job.chunks)
        self._edit: int | None = None

    def results(
        self, workers: int | None = None, scheduler: str | None = None
    ) -> Generator[tuple[Job, Chunk, Tracked], None, None]:
        return run_jobs(self.jobs, workers, scheduler)

    def continues_as(self, other: "TrackingRun") -> bool:
        """Say whether this run is already doing all that another would."""
        return {*map(_digest, other.jobs)} <= {*map(_digest, self.jobs)}

    def check_files(self) -> None:
        """Refuse scans that have moved or changed, which the workers could not tell."""
        used = {key.source for job in self.jobs for key in job.keys} | self._scans.keys()
        for scan in self._study.scans.all():
            if _source(scan) in used:
                self._study.scans.open(scan)

    def store(self, job: Job, chunk: Chunk, found: Tracked) -> None:
        """Store a chunk. It joins the last one's undo step unless the user has edited since."""
        study, scan = self._study, self._scans[chunk.source]
        where = "view = ? AND tracing_set = ? AND frame >= ? AND frame < ?"
        span = (scan.view, study.tracing_set, chunk.frames.start, chunk.frames.stop)
        query = "INSERT OR IGNORE INTO tracing (view, tracing_set, frame, structure, points, "
        query += (
            "error_mm, made_from, state, origin) VALUES (?, ?, ?, ?, ?, ?, ?, 'traced', 'tracked')"
        )
        digest = _digest(job)
        rows = [
            (*span[:2], frame, name, records.tobytes(), error, digest)
            for name in found.points
            for frame, records, error in zip(
                chunk.frames,
                _records(found, name),
                found.error_mm[name].mean(axis=1).tolist(),
                strict=True,
            )
        ]
        with study.store.editing("Track", resuming=self._edit):
            if study.scans.of_view(scan.view):
                study.store.rows(f"DELETE FROM tracing WHERE {where} AND origin = 'tracked'", *span)
                study.store.many(query, rows)
                study.revise(scan)
                self._edit = study.store.current_edit
        self.done += len(chunk.frames)

    def _unfinished(self, scan: ScanEntry, job: Job) -> list[Chunk]:
        """Return the chunks with a frame that is untraced, or tracked from other traced frames."""
        names = sorted({name for key in job.keys for name in key.shape})
        query = f"""SELECT frame FROM tracing WHERE view = ? AND tracing_set = ?
            AND (origin != 'tracked' OR made_from = ?)
            AND structure IN ({", ".join("?" * len(names))})
            GROUP BY frame HAVING COUNT(*) = {len(names)}"""
        rows = self._study.store.rows(
            query, scan.view, self._study.tracing_set, _digest(job), *names
        )
        finished = {row[0] for row in rows}
        return [
            c for c in chunks_of(_source(scan), scan.frames) if not finished.issuperset(c.frames)
        ]


def track_study(
    study: Study,
    scans: Sequence[ScanEntry],
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unreported,
) -> int:
    """Track like scans from all that is traced on their like, and return how many frames.

    Each chunk is on disk as soon as it is done, and a second call takes up what is left.
    """
    run = TrackingRun(study, scans)
    run.check_files()
    for result in run.results(workers, scheduler):
        run.store(*result)
        progress(run.done, run.total)
    return run.done


def scan_job(study: Study, scan: ScanEntry) -> Job:
    """Return the work of tracking a whole scan, whatever is done already."""
    for each in (like := like_scans(study, scan)):
        if each == scan or study.traced_frames(each.view, by_hand=True):
            study.scans.open(each)  # Refuses a file that has moved or changed.
    job = _job(study, [scan], _traced_by_hand(study, like))
    return replace(job, chunks=chunks_of(_source(scan), scan.frames))


def _job(
    study: Study, group: list[ScanEntry], traced: dict[tuple[ScanEntry, int], list[str]]
) -> Job:
    """Return a job with the traced frames that suit these scans, and no chunks yet."""
    first = group[0]
    if first.mm_per_pixel is None or first.modality is None:
        raise VocalTractError(f"set the {listed(first.unknown)} of {first.name} first")
    own = choose_keys({p: names for p, names in traced.items() if p[0] in group}, MOST_KEYS)
    others = {place: names for place, names in traced.items() if place[0] not in group}
    keys = []
    for scan, frame in own + choose_keys(others, max(_ENOUGH_OWN_KEYS - len(own), 0)):
        tracings = study.tracings(scan.site(frame))
        shape = {name: t.points for name, t in tracings.items() if t.is_by_hand}
        keys.append(KeyFrame(_source(scan), frame, shape))
    if not keys:
        raise VocalTractError("trace at least one frame first")
    return Job(keys, [], first.mm_per_pixel, first.modality, study.structures())


def _traced_by_hand(study: Study, scans: list[ScanEntry]) -> dict[tuple[ScanEntry, int], list[str]]:
    """Return the structures that people have traced, by scan and frame."""
    query = """SELECT frame, structure FROM tracing WHERE view = ? AND tracing_set = ?
        AND origin != 'tracked' AND state = 'traced' ORDER BY frame"""
    traced: dict[tuple[ScanEntry, int], list[str]] = {}
    for scan in scans:
        for frame, name in study.store.rows(query, scan.view, study.tracing_set):
            traced.setdefault((scan, frame), []).append(name)
    return traced


def _source(scan: ScanEntry) -> Source:
    return Source(scan.path, scan.plane, scan.fingerprint)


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
