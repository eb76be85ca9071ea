"""Re-indexing many unchanged files, two cores against one, twenty kills, and Ctrl-C.

Usage: python index_survival.py [unchanged] [cores] [kills] [interrupt]
"""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from harness import SOUNDALIKE, best_times, command, row, scratch, seconds

from soundalike.io.audio import write_wav

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from archives import contents, saved_parts, wait_until, write_long


def write_noise(folder, count, length, rate):
    random = np.random.default_rng(0)
    for number in range(count):
        path = folder / f"site{number % 50}" / f"SM{number}_20190522_001500.wav"
        path.parent.mkdir(exist_ok=True)
        write_wav(path, [np.cumsum(random.normal(0, 0.01, round(length * rate))) % 0.5], rate)


def start(folder, index):
    arguments = [*SOUNDALIKE, "index", folder, "--index", index, "--method", "mfcc", "--jobs", "2"]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True)


def finish(folder, index):
    run = start(folder, index)
    errors = run.communicate()[1]
    assert run.returncode == 0, errors


def unchanged(folder, _):
    write_noise(folder, 20_000, 0.06, 8000)
    index = command(*SOUNDALIKE, "index", folder, "--method", "mfcc")
    index()
    (took,) = best_times(index, repeats=3)
    row("re-indexing 20,000 unchanged files", f"{took:.2f} s", "2 s", took < 2)


def cores(folder, indexes, count=1500):
    write_noise(folder, count, 10, 44100)
    one, two = (seconds(command(*SOUNDALIKE, "index", folder, "-j", n, "--index", indexes / str(n))) for n in (1, 2))
    speed = 10 * count / one
    row(f"{count:,} WAV files of 10 s at 44.1 kHz, one worker", f"{speed:,.0f}x real time", "500x", speed >= 500)
    row("  two workers against one", f"{one / two:.2f}x", "1.8x", one / two >= 1.8)


def kills(folder, indexes):
    write_noise(folder, 300, 5, 8000)
    for seed in range(3):
        write_long(folder / f"site{2 * seed}" / "long.wav", 3600, seed=seed)
    clean, killed = indexes / "clean.db", indexes / "killed.db"
    finish(folder, clean)
    moments, landed = random.Random(0), 0
    for kill in range(20):
        run, before = start(folder, killed), saved_parts(killed)
        if kill % 4:  # most kills fall amid the work, and the rest in the start-up
            wait_until(lambda run=run, before=before: run.poll() is not None or saved_parts(killed) > before)
        time.sleep(moments.uniform(0, 0.02 if kill % 4 else 0.5))
        landed += run.poll() is None
        run.kill() if kill % 2 or run.returncode is not None else os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
    finish(folder, killed)
    odd = [each for pair in zip(contents(killed), contents(clean), strict=True) for each in set(pair[0]) ^ set(pair[1])]
    found = f"{len(odd)} rows differ, as in {str(odd[0])[:200]}" if odd else "identical"
    row(f"the index after {landed} kills, against a clean run", found, "identical", not odd)


def interrupt(folder, indexes):
    write_long(folder / "long.wav", 7200)
    run = start(folder, indexes / "index.db")
    wait_until(lambda: saved_parts(indexes / "index.db"))
    os.killpg(run.pid, signal.SIGINT)
    took = seconds(run.communicate)
    row("Ctrl-C until every process has ended", f"{took:.2f} s", "2 s", took < 2 and run.returncode != 0)


if __name__ == "__main__":
    for each in (unchanged, cores, kills, interrupt):
        if each.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as recordings, scratch() as elsewhere:
                each(recordings, elsewhere)
