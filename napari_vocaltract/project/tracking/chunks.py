"""Tracking in fixed chunks of frames, which give the same result wherever they run."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.choices import Modality
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.types import Picture, Shape
from napari_vocaltract.project.scan_entry import Source
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.tracking.workers import run_tasks
from napari_vocaltract.tracing.track import Key, Tracked, Tracker

CHUNK_FRAMES = 250
MOST_KEYS = 30
_KEYS_EACH = 5
_OTHERS = 60


@dataclass(frozen=True)
class KeyFrame:
    source: Source
    frame: int
    shape: Shape


@dataclass(frozen=True)
class Chunk:
    source: Source
    frames: range
    skipped: frozenset[int] = frozenset()

    @property
    def wanted(self) -> list[int]:
        return [frame for frame in self.frames if frame not in self.skipped]


@dataclass(frozen=True)
class Job:
    """Chunks that are tracked from the same traced frames."""

    keys: Sequence[KeyFrame]
    chunks: Sequence[Chunk]
    mm_per_pixel: float
    modality: Modality
    structures: Mapping[str, Structure] | None = None


def chunks_of(source: Source, frames: int) -> list[Chunk]:
    starts = range(0, frames, CHUNK_FRAMES)
    return [Chunk(source, range(start, min(start + CHUNK_FRAMES, frames))) for start in starts]


def choose_keys[Place](traced: Mapping[Place, Collection[str]], most: int) -> list[Place]:
    """Return about `most` of these places, evenly spread, with some for every structure."""
    chosen: set[Place] = set()
    for name in {name for names in traced.values() for name in names}:
        chosen.update(
            spread([p for p, names in traced.items() if name in names], min(most, _KEYS_EACH))
        )
    chosen.update(
        spread([place for place in traced if place not in chosen], max(most - len(chosen), 0))
    )
    return [place for place in traced if place in chosen]


def run_jobs(
    jobs: Sequence[Job],
    workers: int | None = None,
    scheduler: str | None = None,
    on_failure: Callable[[Job, FileError], None] | None = None,
) -> Generator[tuple[Job, Chunk, Tracked]]:
    """Yield, in order, what was found in each chunk's wanted frames.

    The work goes to a Dask `scheduler`, or to `workers` processes, by default one a core.
    With `on_failure`, a chunk that cannot be tracked is reported there and the rest go on.
    """
    places = [(job, chunk) for job in jobs for chunk in job.chunks]
    tasks = [
        partial(_track_chunk, _Lesson(name, replace(job, chunks=[chunk])))
        for job, name in ((job, uuid4()) for job in jobs)
        for chunk in job.chunks
    ]
    with closing(run_tasks(tasks, workers, scheduler)) as results:
        for (job, chunk), found in zip(places, results, strict=True):
            if not isinstance(found, VocalTractError):
                yield job, chunk, found
            elif on_failure:
                on_failure(job, naming(chunk.source.path, found))
            else:
                raise found


def naming(path: Path, error: VocalTractError) -> FileError:
    """Return the error as one of this file, even if it lies with another that this one needs."""
    if isinstance(error, FileError) and Path(error.path) == path:
        return error
    return FileError(path, str(error))


@dataclass(frozen=True)
class _Lesson:
    """One chunk of a job. All of a job's are equal, so that a worker learns its tracker once."""

    name: UUID
    job: Job = field(compare=False)


@lru_cache(maxsize=4)
def _learnt(lesson: _Lesson) -> Tracker:
    return learn_tracker(lesson.job)


def _track_chunk(lesson: _Lesson) -> Tracked:
    """Track a chunk's wanted frames, having looked at their neighbours too."""
    (chunk,), like = lesson.job.chunks, lesson.job.keys[0].source
    with blaming(chunk.source.path):
        scan, tracker, wanted = _opened(chunk.source), _learnt(lesson), np.array(chunk.wanted)
        context = tracker.context(scan.fps) if scan.fps else 0
        times, pieces = scan.times if scan.fps else None, []
        for run in np.split(wanted, np.flatnonzero(np.diff(wanted) > 2 * context + 1) + 1):
            start, stop = (
                max(int(run[0]) - context, 0),
                min(int(run[-1]) + 1 + context, scan.frames),
            )
            pictures = list(_Pictures(chunk.source, range(start, stop), like))
            found = tracker.track(pictures, None if times is None else times[start:stop], start)
            pieces.append((found, run - start))

    def joined(part: str) -> dict[str, Any]:
        return {
            name: np.concatenate([getattr(found, part)[name][at] for found, at in pieces])
            for name in pieces[0][0].points
        }

    return Tracked(joined("points"), joined("error_mm"), joined("inferred"))


def learn_tracker(job: Job) -> Tracker:
    like, first = job.keys[0].source, job.chunks[0].source
    is_film = bool(_opened(first).fps)
    keys = [
        Key(
            _key_picture(key.source, key.frame, like),
            key.shape,
            key.frame if is_film and key.source == first else None,
        )
        for key in job.keys
    ]
    # Still scans share a tracker, which must not depend on which of them is tracked first.
    frames = _opened(first).frames
    others = _Pictures(first, spread(range(frames), _OTHERS) if frames > 1 else [], like)
    return Tracker.learn(
        keys,
        mm_per_pixel=job.mm_per_pixel,
        modality=job.modality,
        structures=job.structures,
        others=others,
    )


@dataclass(frozen=True)
class _Pictures(Sequence[Picture]):
    """Frames that are read when asked for, cut or padded to another scan's size.

    That leaves each pixel where it is.
    """

    source: Source
    frames: Sequence[int]
    like: Source

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, frames=self.frames[index])
        picture = _opened(self.source).frame(self.frames[index])
        rows, columns = _opened(self.like).shape
        if picture.shape == (rows, columns):
            return picture
        return np.pad(picture, ((0, rows), (0, columns)))[:rows, :columns]


@lru_cache(maxsize=MOST_KEYS)
def _key_picture(source: Source, frame: int, like: Source) -> Picture:
    """A speaker's many short recordings borrow the same few frames."""
    return _Pictures(source, [frame], like)[0]


_opened = lru_cache(maxsize=3)(Source.open)
