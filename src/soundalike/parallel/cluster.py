"""Run tasks on a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from itertools import islice
from threading import Event
from typing import Any

from soundalike.errors import SoundalikeError, require
from soundalike.extras import import_extra
from soundalike.parallel.tasks import AHEAD, Outcome, Task, finished
from soundalike.parallel.threads import one_thread

RECOUNT = 2.0
"""Seconds between counts of the workers, as a batch system adds more when nodes come free."""


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise SoundalikeError(f"{scheduler}: no Dask scheduler answers there ({error})") from None
    with client:
        yield client


def _threads(client: Any) -> int:
    return max(1, int(sum(client.nthreads().values())))


def cluster_size(scheduler: str) -> int:
    """How many tasks the cluster runs at once."""
    with _connected(scheduler) as client:
        return _threads(client)


def on_cluster(
    work: Callable[[Task], Outcome],
    waiting: Iterator[Task],
    scheduler: str,
    stop: Event | None,
    crashed: Callable[[Task], Outcome],
) -> Iterator[tuple[Task, Outcome]]:
    with _connected(scheduler) as client:
        from distributed import KilledWorker

        pool: Executor = client.get_executor(pure=False)
        running: dict[Future[Outcome], Task] = {}
        count = _threads(client)
        counted_at = time.monotonic()
        while True:
            require(client.status == "running", f"{scheduler}: the scheduler has gone; run again to carry on")
            if time.monotonic() - counted_at > RECOUNT:
                count = _threads(client)
                counted_at = time.monotonic()
            room = max(0, AHEAD * count - len(running))
            for task in islice(waiting, room):
                # Wrapped, because Dask would look inside a task that is a tuple or a list.
                future = pool.submit(_on_one_thread, partial(work, task))
                running[future] = task
            if not running:
                return
            for future in finished(running, stop):
                require(not future.cancelled(), f"{scheduler}: the scheduler dropped the work; run again to carry on")
                task = running.pop(future)
                has_crashed = isinstance(future.exception(), KilledWorker)
                yield task, crashed(task) if has_crashed else future.result()


def _on_one_thread(work: Callable[[], Outcome]) -> Outcome:
    with one_thread():
        return work()
