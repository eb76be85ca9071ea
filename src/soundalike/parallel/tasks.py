"""Tasks under way: watching, awaiting and stopping them."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Event
from typing import TypeVar

from soundalike.errors import SoundalikeError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

Progress = Callable[[float, float], None]
"""Called with the work done and the work in all, in the same unit."""

AHEAD = 4
"""Tasks handed out for each worker, so that none waits for its next."""


class StoppedError(SoundalikeError):
    """The caller's `stop` event was set."""


def check_stop(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise StoppedError("stopped")


def no_progress(done: float, total: float) -> None:
    """The `Progress` of a caller who does not watch."""


def finished(running: Iterable[Future[Outcome]], stop: Event | None) -> set[Future[Outcome]]:
    """Those that are done, after a short wait for one."""
    check_stop(stop)
    return wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done
