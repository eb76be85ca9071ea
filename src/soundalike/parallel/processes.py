"""Hand tasks to worker processes, and run again those whose worker died."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from itertools import chain, islice
from threading import Event
from typing import Any

from soundalike.errors import SoundalikeError
from soundalike.parallel.cluster import cluster_size, on_cluster
from soundalike.parallel.pool import is_worker, pool_of, submitting_thread
from soundalike.parallel.tasks import AHEAD, Outcome, Task, check_stop, finished
from soundalike.parallel.threads import cores, one_thread

QUICK = 0.03
BUNDLE = 6
"""While tasks take less than `QUICK` seconds, so many travel together."""

ATTEMPTS = 3
"""Times that a task is run by itself before it is blamed for its worker's death."""


def workers(jobs: int | None = None, scheduler: str | None = None) -> int:
    """How many tasks `in_processes` runs at once."""
    if scheduler is not None:
        return cluster_size(scheduler)
    count = cores(jobs)
    return 1 if is_worker() else count


def in_processes(
    work: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    stop: Event | None = None,
    crashed: Callable[[Task], Outcome] | None = None,
) -> Generator[tuple[Task, Outcome], None, None]:
    """Yield each task with its outcome as it finishes. `tasks` is read only a little ahead.

    With a `scheduler`, the work runs on that Dask cluster. The tasks of a worker that dies are run again; one that
    keeps killing its worker gets the outcome `crashed(task)`. Setting `stop` raises `StoppedError`.
    A process that is itself a worker does the tasks in turn, as its parent has already shared out the cores.
    """
    waiting = iter(tasks)
    first = list(islice(waiting, cores(jobs)))
    waiting = chain(first, waiting)
    if not first:
        return
    needs_workers = len(first) > 1 or stop is not None  # only work in another process can be stopped at once
    if scheduler is not None:
        yield from on_cluster(work, waiting, scheduler, stop, crashed or _give_up)
    elif needs_workers and not is_worker():
        yield from _on_this_machine(work, waiting, len(first), stop, crashed or _give_up)
    else:
        with one_thread():
            for task in waiting:
                check_stop(stop)
                yield task, work(task)


def _give_up(task: Any) -> Any:
    raise SoundalikeError(f"a worker keeps dying, perhaps for lack of memory, on {str(task)[:200]}")


def _on_this_machine(
    work: Callable[[Task], Outcome],
    waiting: Iterator[Task],
    count: int,
    stop: Event | None,
    crashed: Callable[[Task], Outcome],
) -> Iterator[tuple[Task, Outcome]]:
    while True:
        suspects = yield from _until_a_worker_dies(work, waiting, count, stop)
        if not suspects:
            return
        for task in suspects:
            for _ in range(ATTEMPTS):
                lost = yield from _until_a_worker_dies(work, iter([task]), count, stop)
                if not lost:
                    break
            else:
                yield task, crashed(task)


def _until_a_worker_dies(
    work: Callable[[Task], Outcome], waiting: Iterator[Task], count: int, stop: Event | None
) -> Generator[tuple[Task, Outcome], None, list[Task]]:
    """Yield finished tasks, and return those that were lost."""
    from loky.process_executor import ShutdownExecutorError

    pool_errors = (BrokenExecutor, ShutdownExecutorError)  # another thread may stop the shared pool
    pool = pool_of(count)
    running: dict[Future[tuple[list[Outcome], float]], list[Task]] = {}
    submitter = submitting_thread()
    size = 1

    def submit(bundle: list[Task]) -> None:
        running[pool.submit(_timed, work, bundle)] = bundle

    try:
        while True:
            while len(running) < AHEAD * count:
                bundle = list(islice(waiting, size))
                if not bundle:
                    break
                try:
                    submitter.submit(submit, bundle).result()
                except pool_errors:
                    pool.shutdown(kill_workers=True)
                    return list(chain(*running.values(), bundle))
            if not running:
                return []
            for future in finished(running, stop):
                error = future.exception()
                if isinstance(error, pool_errors):
                    _require_loadable(error)
                    return list(chain(*running.values()))
                bundle = running.pop(future)
                outcomes, seconds = future.result()
                size = BUNDLE if seconds < QUICK * len(bundle) else 1
                yield from zip(bundle, outcomes, strict=True)
    finally:
        submitter.shutdown()
        if running:
            pool.shutdown(kill_workers=True)


def _require_loadable(error: BaseException) -> None:
    """loky reports a task that cannot be unpickled as a broken pool. Running it again would not help."""
    if "un-serialize" in str(error):
        cause = str(error.__cause__).strip('"\n').splitlines()[-1]
        raise SoundalikeError(f"a worker cannot load the job ({cause}); define it in a module")


def _timed(work: Callable[[Task], Outcome], tasks: list[Task]) -> tuple[list[Outcome], float]:
    began = time.perf_counter()
    outcomes = [work(task) for task in tasks]
    return outcomes, time.perf_counter() - began
