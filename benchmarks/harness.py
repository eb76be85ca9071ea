"""What every benchmark shares: the data folder, timers, and a table of figures beside their targets."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

DATA = Path(os.environ.get("SOUNDALIKE_DATA", Path(__file__).parents[2] / "shared" / "data"))
SOUNDALIKE = [sys.executable, "-m", "soundalike"]


def dataset(name):
    if not (DATA / name).is_dir():
        sys.exit(f"{DATA / name} is missing; set SOUNDALIKE_DATA to the folder that holds it")
    return DATA / name


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def scratch_copy(name):
    """A copy of a data set that may be indexed."""
    with scratch() as folder:
        copy = Path(shutil.copytree(dataset(name), folder / name, copy_function=shutil.copyfile))
        for each in [copy, *copy.rglob("*")]:
            each.chmod(0o755)
        yield copy


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_times(*works, repeats=5):
    """The best time of each function. They take turns, so that a busy moment slows all alike."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def command(*arguments, **options):
    """A function that runs a whole process and gives its output."""
    arguments = [str(each) for each in arguments]
    return lambda: subprocess.run(arguments, check=True, capture_output=True, text=True, **options).stdout


def row(what, measured, target="", met=None):
    """Print one line of a Markdown table."""
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)
