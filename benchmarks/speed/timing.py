"""Timers, and the cells of the tables."""

import compileall
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from harness import best_times, seconds

import soundalike

USUAL_ENVIRONMENT = dict(os.environ)
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Time(NamedTuple):
    seconds: float
    is_scaled: bool = False


def compile_sources():
    """Write the bytecode that pip has written for every peer, and that an editable install may lack."""
    for package in (Path(soundalike.__file__).parent, Path(__file__).parent):
        compileall.compile_dir(package, quiet=1)


def best(*works, budget=0.1):
    """The best time of each function, in as many turns as fit the budget."""
    first = [seconds(work) for work in works]
    repeats = min(40, int(budget / sum(first)))
    return list(map(min, first, best_times(*works, repeats=repeats))) if repeats else first


def paced(work, pieces, limit):
    """The time for all of these equal pieces, from as many as are done within `limit` seconds."""
    began = time.perf_counter()
    for done, piece in enumerate(pieces, 1):
        work(piece)
        if (spent := time.perf_counter() - began) > limit and done < len(pieces):
            return Time(spent * len(pieces) / done, is_scaled=True)
    return Time(spent)


def with_transforms(work):
    """The time that `work` takes, and the part of it spent inside FFTs and the resampler."""
    import numpy as np
    import scipy.fft
    import soxr

    inside = []

    def timed(function):
        def call(*arguments, **options):
            began = time.perf_counter()
            result = function(*arguments, **options)
            inside.append(time.perf_counter() - began)
            return result

        return call

    places = [(module, name) for module in (np.fft, scipy.fft) for name in ("rfft", "irfft", "fft", "ifft")]
    with ExitStack() as patches:
        for owner, name in [*places, (soxr.ResampleStream, "resample_chunk")]:
            patches.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        return seconds(work), sum(inside)


def cold(code, *arguments, **environment):
    """The time of a new Python process that runs `code`, and what it printed."""
    line = [sys.executable, "-W", "ignore", "-c", code, *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(
        line, cwd=Path(__file__).parents[1], env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - began, done.stdout + done.stderr


def shown(duration):
    value, unit = (duration, "s") if duration >= 0.9995 else (1000 * duration, "ms")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def versus(ours, peer):
    peer = peer if isinstance(peer, Time) else Time(peer)
    ratio = peer.seconds / ours
    figure = f"{ratio:.{2 if ratio < 2 else 1 if ratio < 10 else 0}f}x{'†' * peer.is_scaled}"
    return f"{shown(ours)}, {f'**{figure}**' if ratio < 1 else figure}"


def above_floor(ours, floor):
    return f"{shown(ours)}, {floor / ours:.0%}" if floor else shown(ours)


def table(title, header, rows):
    """Print each row as it comes, under a heading that a table without rows goes without."""
    for position, cells in enumerate(rows):
        if not position:
            print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        print(f"| {' | '.join(cells)} |", flush=True)
