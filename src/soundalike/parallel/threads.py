"""Share work among the threads of this process, and keep each product to one."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from soundalike.errors import require
from soundalike.parallel.tasks import Outcome, Task


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default every core that this process may use."""
    require(jobs is None or jobs >= 1, f"jobs must be at least 1, not {jobs}")
    if jobs:
        return jobs
    import loky

    return int(loky.cpu_count())


class _BlasLimit:
    """BLAS has one limit for the whole process. Of threads that overlap, only the last to leave may put it back."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._usual: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def held(self, libraries: list[Any]) -> Iterator[None]:
        with self._lock:
            self._holders += 1
            for library in libraries:
                self._usual.setdefault(library.filepath, (library, library.num_threads))
                library.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                while self._usual and not self._holders:
                    library, threads = self._usual.popitem()[1]
                    library.set_num_threads(threads)


_BLAS_LIMIT = _BlasLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute in this process as a worker would, so that products round alike. The limits are put back afterwards."""
    loaded = ThreadpoolController()
    blas = loaded.select(user_api="blas")
    openmp = loaded.select(user_api="openmp")
    with _BLAS_LIMIT.held(blas.lib_controllers), openmp.limit(limits=1):
        yield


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
