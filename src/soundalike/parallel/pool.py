"""Start and stop this machine's worker processes."""

import atexit
import gc
import os
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from threading import Thread, active_count
from typing import Any

from soundalike.parallel.threads import ONE_THREAD, stay_on_one_thread

# glibc would otherwise hand each freed array back to the kernel, and fault its pages in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}

# loky would otherwise take the loading of a large library for a leak, and restart the worker with a warning.
_ALLOW_GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}

IDLE = 3600
"""Seconds for which a worker waits for more work. loky warns if one leaves just as work arrives."""

_is_own_process = False
_forked: dict[int, Executor] = {}


def own_this_process() -> None:
    """Declare that no other program shares this process, so that it may be tuned, and forked into workers."""
    global _is_own_process
    _is_own_process = True
    os.environ.update(_ALLOW_GROWTH)
    # OpenBLAS's idle threads would otherwise spin for 0.1 s, in each process, on cores that workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    atexit.register(_forked.clear)  # loky's finaliser fails once modules are being torn down
    _collect_rarely()


def pool_of(count: int) -> Executor:
    """So many workers, which are kept for later work. They start with the first task."""
    # loky, unlike multiprocessing, needs no `__main__` guard and carries features defined in a notebook.
    import multiprocessing

    import loky

    options = {"initializer": _become_worker, "initargs": (os.getpid(),)}
    if count not in _forked and _can_fork():
        _forked[count] = loky.ProcessPoolExecutor(count, context=multiprocessing.get_context("fork"), **options)
    settings = ONE_THREAD | _KEEP_MEMORY | _ALLOW_GROWTH
    return _forked.get(count) or loky.get_reusable_executor(count, timeout=IDLE, env=settings, **options)


def _can_fork() -> bool:
    """A forked worker need import nothing. But threads, PyTorch's devices and macOS's libraries do not survive it."""
    return _is_own_process and sys.platform == "linux" and active_count() == 1 and "torch" not in sys.modules


def kill(pool: Any) -> None:
    _forked.clear()
    pool.shutdown(kill_workers=True)


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Workers that start in the block inherit this, so Ctrl-C cannot catch one before it is ready."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _collect_rarely() -> None:
    """Searching for cycles slows a process's imports and its exit, and arrays make few."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _become_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if _is_own_process:  # only a forked worker inherits that, along with all that is undone here
        gc.freeze()  # so that none of the parent's objects, such as a connection to an index, is finalised
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        stay_on_one_thread()
    _collect_rarely()
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()
