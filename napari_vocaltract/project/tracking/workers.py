"""Running tasks in this process, on all cores or on a Dask cluster, and outliving lost workers."""

import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from threading import Thread
from time import sleep

from napari_vocaltract.errors import VocalTractError

# Threads share the work less well than processes, but those take half a second to start.
_TASKS_FOR_THREADS = 5
_AHEAD_EACH = 4
# Enough to occupy workers that join a cluster later.
_AHEAD_ON_A_CLUSTER = 256
_WAIT_FOR_WORKERS_S = 30
_TRIES_ALONE = 2
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_STOPPED = "the workers that took it were stopped, perhaps for lack of memory"


def run_tasks[Result](
    tasks: Sequence[Callable[[], Result]], workers: int | None, scheduler: str | None
) -> Generator[Result | VocalTractError]:
    """Yield each task's result or error in order. Few are ever in hand, however many there are."""
    from loky import cpu_count

    attempts = [partial(_attempt, task) for task in tasks]
    count = min(workers or cpu_count(), len(tasks))
    if scheduler and tasks:
        yield from _on_cluster(attempts, scheduler)
    elif count < 2:
        yield from (attempt() for attempt in attempts)
    elif workers is None and len(tasks) <= _TASKS_FOR_THREADS:
        with ThreadPoolExecutor(count) as threads:
            yield from threads.map(_attempt, tasks)
    else:
        yield from _in_processes(attempts, count)


def _attempt[Result](task: Callable[[], Result]) -> Result | VocalTractError:
    try:
        return task()
    except VocalTractError as error:
        return error


def _in_order[Result](
    executor: Executor, tasks: Sequence[Callable[[], Result]], ahead: int
) -> Generator[Future[Result]]:
    submitted = map(executor.submit, tasks)
    waiting = deque(islice(submitted, ahead))
    try:
        while waiting:
            yield waiting[0]
            waiting.popleft()
            waiting.extend(islice(submitted, 1))
    finally:
        for future in waiting:
            future.cancel()


def _in_processes[Result](
    tasks: Sequence[Callable[[], Result]], workers: int
) -> Generator[Result | VocalTractError]:
    """One lost process breaks the pool. Then the next task runs alone, in case it is to blame."""
    from loky import get_reusable_executor

    done = tries = 0
    while done < len(tasks):
        pool = get_reusable_executor(
            workers, timeout=120, env=_ONE_THREAD, initializer=_end_with, initargs=(os.getpid(),)
        )
        batch = tasks[done : done + 1 if tries else None]
        try:
            with closing(_in_order(pool, batch, _AHEAD_EACH * workers)) as futures:
                for future in futures:
                    yield future.result()
                    done, tries = done + 1, 0
        except BrokenExecutor:
            tries += 1
        if tries > _TRIES_ALONE:
            yield VocalTractError(_STOPPED)
            done, tries = done + 1, 0


def _end_with(parent: int) -> None:
    """Have a worker end silently at Ctrl+C, and as soon as its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.name == "posix":  # Elsewhere a worker is not always its parent's own child.
        Thread(target=watch, daemon=True).start()


def _on_cluster[Result](
    tasks: Sequence[Callable[[], Result]], scheduler: str
) -> Generator[Result | VocalTractError]:
    """The scheduler itself gives a lost worker's tasks to the others."""
    try:
        from distributed import Client, KilledWorker

        client = Client(scheduler, timeout=10, set_as_default=False)
    except ImportError as error:
        raise VocalTractError("a scheduler needs the package's `cluster` extra") from error
    except (OSError, ValueError) as error:
        raise VocalTractError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        try:
            client.wait_for_workers(1, _WAIT_FOR_WORKERS_S)
        except TimeoutError as error:
            raise VocalTractError(f"the scheduler at {scheduler} has no workers") from error
        ahead = max(_AHEAD_EACH * sum(client.nthreads().values()), _AHEAD_ON_A_CLUSTER)
        with closing(_in_order(client.get_executor(pure=False), tasks, ahead)) as futures:
            for future in futures:
                try:
                    yield future.result()
                except KilledWorker:
                    yield VocalTractError(_STOPPED)
                except CancelledError as error:
                    raise VocalTractError(f"the scheduler at {scheduler} was lost") from error
