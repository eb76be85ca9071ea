"""Run one function over many inputs on all cores, with the same results for any number of them."""

import atexit
import gc
import os
import signal
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain, islice
from threading import Event, Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from soundalike.errors import SoundalikeError, require
from soundalike.extras import import_extra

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

# loky would otherwise take the loading of a large library for a leak, and restart the worker with a warning.
_ALLOW_GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}

AHEAD = 4
"""Tasks handed out for each worker, so that none waits for its next."""

QUICK, BUNDLE = 0.03, 6
"""While tasks take less than so many seconds, so many travel together."""

IDLE = 3600
"""Seconds for which a worker waits for more work. loky warns if one leaves just as work arrives."""

ATTEMPTS = 3
"""Times that a task is run by itself before it is blamed for its worker's death."""


class StoppedError(SoundalikeError):
    """The caller's `stop` event was set."""


def check_stop(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise StoppedError("stopped")


def no_progress(done: float, total: float) -> None:
    """The `Progress` of a caller who does not watch."""


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default every core that this process may use."""
    require(jobs is None or jobs >= 1, f"jobs must be at least 1, not {jobs}")
    if jobs:
        return jobs
    import loky

    return int(loky.cpu_count())


def workers(jobs: int | None = None, scheduler: str | None = None) -> int:
    """How many tasks `in_processes` runs at once."""
    if scheduler is None:
        return cores(jobs)
    with _cluster(scheduler) as client:
        return _threads(client)


def one_thread() -> AbstractContextManager[Any]:
    """Compute in this process as a worker would."""
    bytes(2**25 - 2**16)  # freeing one large block raises glibc's thresholds much as `_KEEP_MEMORY` does
    limit: AbstractContextManager[Any] = threadpool_limits(1)
    return limit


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
        yield from _on_cluster(work, waiting, scheduler, stop, crashed or _give_up)
    elif len(first) > 1 or stop is not None:  # only work in another process can be stopped at once
        yield from _on_this_machine(work, waiting, len(first), stop, crashed or _give_up)
    else:
        with one_thread():
            yield from ((task, work(task)) for task in waiting)


def _give_up(task: Any) -> Any:
    raise SoundalikeError(f"a worker keeps dying, perhaps for lack of memory, on {str(task)[:200]}")


def _finished(running: dict[Future[Outcome], Task], stop: Event | None) -> set[Future[Outcome]]:
    check_stop(stop)
    return wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done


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
    # loky, unlike multiprocessing, needs no `__main__` guard and carries features defined in a notebook.
    import loky

    lost = BrokenExecutor, loky.process_executor.ShutdownExecutorError  # another thread may stop the shared pool
    pool = loky.get_reusable_executor(
        count,
        timeout=IDLE,
        env=_ONE_THREAD | _KEEP_MEMORY | _ALLOW_GROWTH,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    running: dict[Future[tuple[list[Outcome], float]], list[Task]] = {}
    size = 1
    try:
        while True:
            while len(running) < AHEAD * count and (bundle := list(islice(waiting, size))):
                try:
                    with _ctrl_c_deferred():
                        running[pool.submit(_timed, work, bundle)] = bundle
                except lost:
                    return list(chain(*running.values(), bundle))
            if not running:
                return []
            for future in _finished(running, stop):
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
            pool.shutdown(kill_workers=True)


def _timed(work: Callable[[Task], Outcome], tasks: list[Task]) -> tuple[list[Outcome], float]:
    began = time.perf_counter()
    return [work(task) for task in tasks], time.perf_counter() - began


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Workers that start in the block inherit this, so Ctrl-C cannot catch one before it is ready."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def collect_rarely() -> None:
    """For a process of our own: searching for cycles slows its imports and its exit, and arrays make few."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_rarely()
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise SoundalikeError(f"{scheduler}: no Dask scheduler answers there ({error})") from None
    with client:
        yield client


def _threads(client: Any) -> int:
    return max(1, int(sum(client.nthreads().values())))


def _on_cluster(
    work: Callable[[Task], Outcome],
    waiting: Iterator[Task],
    scheduler: str,
    stop: Event | None,
    crashed: Callable[[Task], Outcome],
) -> Iterator[tuple[Task, Outcome]]:
    with _cluster(scheduler) as client:
        from distributed import KilledWorker

        pool: Executor = client.get_executor(pure=False)
        running: dict[Future[Outcome], Task] = {}
        count, counted = _threads(client), time.monotonic()
        while True:
            require(client.status == "running", f"{scheduler}: the scheduler has gone; run again to carry on")
            if time.monotonic() - counted > 2:  # a batch system adds workers as nodes come free
                count, counted = _threads(client), time.monotonic()
            for task in islice(waiting, max(0, AHEAD * count - len(running))):
                # Wrapped, because Dask would look inside a task that is a tuple or a list.
                running[pool.submit(_on_one_thread, partial(work, task))] = task
            if not running:
                return
            for future in _finished(running, stop):
                require(not future.cancelled(), f"{scheduler}: the scheduler dropped the work; run again to carry on")
                task = running.pop(future)
                yield task, crashed(task) if isinstance(future.exception(), KilledWorker) else future.result()


def _on_one_thread(work: Callable[[], Outcome]) -> Outcome:
    os.environ.update(_ONE_THREAD)  # for libraries that the work has yet to load
    threadpool_limits(1)  # never restored: the worker's other threads may be in the middle of a task
    return work()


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
