"""Hand tasks to worker processes, and run again those whose worker died."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from itertools import chain, islice
from threading import Event
from typing import Any

from soundalike.errors import SoundalikeError
from soundalike.parallel.cluster import cluster_size, on_cluster
from soundalike.parallel.pool import ctrl_c_deferred, kill, pool_of
from soundalike.parallel.tasks import AHEAD, Outcome, Task, finished
from soundalike.parallel.threads import cores, one_thread

QUICK, BUNDLE = 0.03, 6
"""While tasks take less than so many seconds, so many travel together."""

ATTEMPTS = 3
"""Times that a task is run by itself before it is blamed for its worker's death."""


def workers(jobs: int | None = None, scheduler: str | None = None) -> int:
    """How many tasks `in_processes` runs at once."""
    return cores(jobs) if scheduler is None else cluster_size(scheduler)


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
    """
    waiting = iter(tasks)
    first = list(islice(waiting, cores(jobs)))
    waiting = chain(first, waiting)
    if not first:
        return
    if scheduler is not None:
        yield from on_cluster(work, waiting, scheduler, stop, crashed or _give_up)
    elif len(first) > 1 or stop is not None:  # only work in another process can be stopped at once
        yield from _on_this_machine(work, waiting, len(first), stop, crashed or _give_up)
    else:
        with one_thread():
            yield from ((task, work(task)) for task in waiting)


def _give_up(task: Any) -> Any:
    raise SoundalikeError(f"a worker keeps dying, perhaps for lack of memory, on {str(task)[:200]}")


def _on_this_machine(
    work: Callable[[Task], Outcome],
    waiting: Iterator[Task],
    count: int,
    stop: Event | None,
    crashed: Callable[[Task], Outcome],
) -> Iterator[tuple[Task, Outcome]]:
    while suspects := (yield from _until_a_worker_dies(work, waiting, count, stop)):
        for task in suspects:
            for _ in range(ATTEMPTS):
                if not (yield from _until_a_worker_dies(work, iter([task]), count, stop)):
                    break
            else:
                yield task, crashed(task)


def _until_a_worker_dies(
    work: Callable[[Task], Outcome], waiting: Iterator[Task], count: int, stop: Event | None
) -> Generator[tuple[Task, Outcome], None, list[Task]]:
    """Yield finished tasks, and return those that were lost."""
    from loky.process_executor import ShutdownExecutorError

    lost = BrokenExecutor, ShutdownExecutorError  # another thread may stop the shared pool
    pool = pool_of(count)
    running: dict[Future[tuple[list[Outcome], float]], list[Task]] = {}
    size = 1
    try:
        while True:
            while len(running) < AHEAD * count and (bundle := list(islice(waiting, size))):
                try:
                    with ctrl_c_deferred():
                        running[pool.submit(_timed, work, bundle)] = bundle
                except lost:
                    kill(pool)
                    return list(chain(*running.values(), bundle))
            if not running:
                return []
            for future in finished(running, stop):
                if "un-serialize" in str(error := future.exception()) and isinstance(error, BrokenExecutor):
                    cause = str(error.__cause__).strip('"\n').splitlines()[-1]
                    raise SoundalikeError(f"a worker cannot load the job ({cause}); define it in a module")
                if isinstance(error, lost):
                    return list(chain(*running.values()))
                bundle, (outcomes, seconds) = running.pop(future), future.result()
                size = BUNDLE if seconds < QUICK * len(bundle) else 1
                yield from zip(bundle, outcomes, strict=True)
    finally:
        if running:
            kill(pool)


def _timed(work: Callable[[Task], Outcome], tasks: list[Task]) -> tuple[list[Outcome], float]:
    began = time.perf_counter()
    return [work(task) for task in tasks], time.perf_counter() - began
