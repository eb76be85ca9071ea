"""The share done and the time left: as a bar on a terminal, and as occasional lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from soundalike.cli.output import duration, notice

Show = Callable[[float, float], None]

BAR_INTERVAL, LOG_INTERVAL = 0.1, 10.0


@contextmanager
def progress_bar(title: str) -> Iterator[Show]:
    began = monotonic()

    def log(done: float, total: float) -> None:
        notice(f"{title}: {done / total:.0%}, {duration((monotonic() - began) * (total - done) / done)} left")

    if not sys.stderr.isatty():
        yield _at_most_every(LOG_INTERVAL, log)
        return
    from rich.console import Console
    from rich.progress import Progress

    # Without a thread of its own to refresh it, as a process that has one cannot fork its workers.
    console, columns = Console(stderr=True), Progress.get_default_columns()
    with Progress(*columns, "left", console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task(title, total=None)
        yield _at_most_every(
            BAR_INTERVAL, lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
        )


def _at_most_every(seconds: float, show: Show) -> Show:
    shown = monotonic()

    def show_if_due(done: float, total: float) -> None:
        nonlocal shown
        if done and monotonic() - shown >= seconds:
            shown = monotonic()
            show(done, total)

    return show_if_due
