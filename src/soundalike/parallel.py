"""Run one function over many inputs on all cores, with the same results for any number of them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from itertools import chain, islice
from typing import Any, TypeVar

import loky
from threadpoolctl import threadpool_limits

from soundalike.errors import require

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

Progress = Callable[[float, float], None]
"""Called with the work done and the work in all, in the same unit."""

# A product rounds differently when it is split over threads, so every task gets exactly one.
_ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


# glibc would otherwise hand each freed array back to the kernel, and fault its pages in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


def no_progress(done: float, total: float) -> None:
    """The `Progress` of a caller who does not watch."""


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default every core that this process may use."""
    require(jobs is None or jobs >= 1, f"jobs must be at least 1, not {jobs}")
    return jobs or int(loky.cpu_count())


def one_thread() -> AbstractContextManager[Any]:
    """Compute in this process as a worker would."""
    limit: AbstractContextManager[Any] = threadpool_limits(1)
    return limit


def in_processes(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int | None = None
) -> Iterator[tuple[Task, Outcome]]:
    """Yield each task with its outcome as it finishes. `tasks` is read only a little ahead."""
    waiting = iter(tasks)
    first = list(islice(waiting, cores(jobs)))
    waiting = chain(first, waiting)
    if len(first) <= 1:
        with one_thread():
            yield from ((task, work(task)) for task in waiting)
        return
    # loky, unlike multiprocessing, needs no `__main__` guard and carries features defined in a notebook.
    pool = loky.get_reusable_executor(len(first), env=_ONE_THREAD | _KEEP_MEMORY)
    running: dict[Future[Outcome], Task] = {}
    try:
        while True:
            running |= {pool.submit(work, task): task for task in islice(waiting, 4 * len(first) - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        if running:
            pool.shutdown(kill_workers=True)


def in_threads(work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
    """Outcomes in order, for work that is mostly NumPy calls on shared arrays."""
    tasks = list(tasks)
    if len(tasks) == 1:
        return [work(tasks[0])]
    with one_thread(), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, tasks))


def batches(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `range(count)`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
