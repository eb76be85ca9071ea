"""Share work among the threads of this process, and keep each product to one."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

from threadpoolctl import threadpool_limits

from soundalike.errors import require
from soundalike.parallel.tasks import Outcome, Task

# A product rounds differently when it is split over threads, so every task gets exactly one.
ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default every core that this process may use."""
    require(jobs is None or jobs >= 1, f"jobs must be at least 1, not {jobs}")
    if jobs:
        return jobs
    import loky

    return int(loky.cpu_count())


def one_thread() -> AbstractContextManager[Any]:
    """Compute in this process as a worker would."""
    bytes(2**25 - 2**16)  # freeing one large block raises glibc's thresholds for handing memory back
    limit: AbstractContextManager[Any] = threadpool_limits(1)
    return limit


def stay_on_one_thread() -> None:
    """For a worker that started with other settings. They are never restored, as its other threads may be at work."""
    os.environ.update(ONE_THREAD)  # for libraries that it has yet to load
    one_thread()


def in_threads(work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int | None = None) -> list[Outcome]:
    """Outcomes in order, for work that is mostly NumPy calls on shared arrays."""
    tasks = list(tasks)
    if len(tasks) == 1:
        return [work(tasks[0])]
    with one_thread(), ThreadPoolExecutor(cores(jobs)) as pool:
        return list(pool.map(work, tasks))


def batches(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `range(count)`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
