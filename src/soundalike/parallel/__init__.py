"""Run one function over many inputs on all cores, with the same results for any number of them."""

from soundalike.parallel.processes import in_processes, workers
from soundalike.parallel.tasks import Progress, StoppedError, check_stop, no_progress
from soundalike.parallel.threads import batches, cores, in_threads, one_thread

__all__ = [
    "Progress",
    "StoppedError",
    "batches",
    "check_stop",
    "cores",
    "in_processes",
    "in_threads",
    "no_progress",
    "one_thread",
    "workers",
]
