"""Results go to standard output; progress and notices go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from soundalike.index import Hit

LOG_INTERVAL = 10.0
"""Seconds between lines of progress where there is no terminal to draw on."""


def print_json(objects: Iterable[Any]) -> None:
    plain = [asdict(each) if is_dataclass(each) and not isinstance(each, type) else each for each in objects]
    click.echo(json.dumps(plain, indent=2, allow_nan=False, default=datetime.isoformat))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns under the first row. Nothing is cut short, so that paths can be copied."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for position, row in enumerate(cells):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=position == 0 or None)


def print_hits(hits: Sequence["Hit"]) -> None:
    print_columns(
        {
            "distance": [f"{hit.distance:.3f}" for hit in hits],
            "start": [f"{hit.start:.2f}" for hit in hits],
            "end": [f"{hit.end:.2f}" for hit in hits],
            "time": [hit.time.isoformat(" ", "seconds") if hit.time else "" for hit in hits],
            "site": [hit.site or "" for hit in hits],
            "file": [hit.file for hit in hits],
        }
    )


def print_columns(columns: Mapping[str, Sequence[str]]) -> None:
    """Print a table of those columns that have anything in them."""
    print_table(list(zip(*([name, *cells] for name, cells in columns.items() if any(cells)), strict=True)))


def report_written(paths: Sequence[Path], destination: Path) -> None:
    notice(
        f"Wrote {destination}." if paths == [destination] else f"Wrote {counted(len(paths), 'file')} in {destination}."
    )


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)  # through sys.stderr, which a progress bar takes over


def report_problems(problems: Mapping[str, str | None]) -> None:
    for file, problem in problems.items():
        notice(f"{file}: {problem}")


def printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    if count < 1e9:
        return f"{count / 1e6:.{int(count < 1e7)}f} MB" if count >= 1e5 else f"{count / 1e3:.0f} kB"
    return f"{count / 1e9:,.1f} GB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    """Show the share done and the time left: as a bar on a terminal, and as occasional lines in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines(title)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(*Progress.get_default_columns(), "left", console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines(title: str) -> Callable[[float, float], None]:
    began = shown = monotonic()

    def show(done: float, total: float) -> None:
        nonlocal shown
        if monotonic() - shown >= LOG_INTERVAL and done:
            shown = monotonic()
            notice(f"{title}: {done / total:.0%}, {duration((shown - began) * (total - done) / done)} left")

    return show
