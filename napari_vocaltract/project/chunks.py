"""Tracking in fixed chunks of frames, which give the same result wherever they run."""

import os
from collections import deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from napari_vocaltract.anatomy import Modality, Structure
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.plane import Plane
from napari_vocaltract.geometry.types import Picture, Shape
from napari_vocaltract.io.scans import Scan, open_scan
from napari_vocaltract.tracing.track import Key, Tracked, Tracker

Place = TypeVar("Place")

CHUNK_FRAMES = 250
MOST_KEYS = 30
_KEYS_EACH = 5
_OTHERS = 60
# Threads share the work less well than processes, but those take half a second to start.
_CHUNKS_FOR_THREADS = 5
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


@dataclass(frozen=True)
class Source:
    """What any process needs to open a scan."""

    path: Path
    plane: Plane | None
    fingerprint: str


@dataclass(frozen=True)
class KeyFrame:
    source: Source
    frame: int
    shape: Shape


@dataclass(frozen=True)
class Chunk:
    source: Source
    frames: range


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


def spread(items: Sequence, most: int) -> list:
    """Return at most this many items, evenly chosen and with both ends."""
    chosen = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[index] for index in chosen]


def choose_keys(traced: Mapping[Place, Collection[str]], most: int) -> list[Place]:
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
    jobs: Sequence[Job], workers: int | None = None, scheduler: str | None = None
) -> Generator[tuple[Job, Chunk, Tracked], None, None]:
    """Yield each chunk's result in order. Few chunks are ever in hand, however long the scan.

    The work goes to a Dask `scheduler`, or to `workers` processes, by default one a core.
    """
    chunks = sum(len(job.chunks) for job in jobs)
    in_threads = workers is None and chunks <= _CHUNKS_FOR_THREADS
    workers = workers or min(os.cpu_count() or 1, chunks)
    with ExitStack() as stack:
        executor, workers = _executor(stack, workers, scheduler, in_threads)
        waiting: deque[tuple[Job, Chunk, Future[Tracked]]] = deque()
        stack.callback(lambda: [future.cancel() for _, _, future in waiting])
        for job in jobs:
            tracker = learn_tracker(job)
            for chunk in job.chunks:
                if executor is None:
                    yield job, chunk, track_chunk(tracker, chunk, job.keys[0].source)
                    continue
                future = executor.submit(track_chunk, tracker, chunk, job.keys[0].source)
                waiting.append((job, chunk, future))
                yield from _finished(waiting, keep=2 * workers)
        yield from _finished(waiting, keep=0)


def track_chunk(tracker: Tracker, chunk: Chunk, like: Source) -> Tracked:
    """Track one chunk, having looked at its neighbouring frames too."""
    scan, wanted = _opened(chunk.source), chunk.frames
    context = tracker.context(scan.fps) if scan.fps else 0
    seen = range(max(wanted.start - context, 0), min(wanted.stop + context, scan.frames))
    times = scan.times[seen.start : seen.stop] if scan.fps and scan.times is not None else None
    found = tracker.track(list(_Pictures(chunk.source, seen, like)), times, seen.start)
    inner = slice(wanted.start - seen.start, wanted.stop - seen.start)
    parts: tuple[Mapping[str, Any], ...] = (found.points, found.error_mm, found.inferred)
    return Tracked(*({name: values[inner] for name, values in part.items()} for part in parts))


def learn_tracker(job: Job) -> Tracker:
    like, first = job.keys[0].source, job.chunks[0].source
    is_film = bool(_opened(first).fps)
    keys = [
        Key(
            _Pictures(key.source, [key.frame], like)[0],
            key.shape,
            key.frame if is_film and key.source == first else None,
        )
        for key in job.keys
    ]
    others = _Pictures(first, spread(range(_opened(first).frames), _OTHERS), like)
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


@lru_cache(maxsize=2)
def _opened(source: Source) -> Scan:
    return open_scan(source.path, source.plane)


def _finished(waiting: deque, keep: int) -> Iterator[tuple[Job, Chunk, Tracked]]:
    while len(waiting) > keep or (waiting and waiting[0][2].done()):
        job, chunk, future = waiting.popleft()
        if isinstance(future.exception(), BrokenExecutor):
            raise VocalTractError("a tracking process was stopped, perhaps for lack of memory")
        yield job, chunk, future.result()


def _executor(
    stack: ExitStack, workers: int, scheduler: str | None, in_threads: bool
) -> tuple[Executor | None, int]:
    if scheduler:
        try:
            from distributed import Client

            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
        except ImportError as error:
            raise VocalTractError("a scheduler needs the package's `cluster` extra") from error
        except (OSError, ValueError) as error:
            raise VocalTractError(f"no Dask scheduler answers at {scheduler}") from error
        return client.get_executor(pure=False), max(sum(client.nthreads().values()), 1)
    if workers < 2:
        return None, 1
    if in_threads:
        return stack.enter_context(ThreadPoolExecutor(workers)), workers
    from loky import get_reusable_executor

    executor = get_reusable_executor(workers, timeout=120, env=_ONE_THREAD)
    for _ in range(workers):
        executor.submit(
            chunks_of, None, 0
        )  # The workers load this module while the tracker learns.
    return executor, workers
