"""Search of a large index: time, memory, size, recall of the exact top ten, and the cost of adding an hour.

Usage: python search_scale.py [SEGMENTS]... [evaluate]    (a million needs 15 GB of disk)
"""

import os
import sys

import numpy as np
from harness import SOUNDALIKE, command, row, scratch, seconds
from large_index import PER_FILE, RATE, build, real_segment

import soundalike as sa
from soundalike.index.search.cache import Cache
from soundalike.io.audio import write_wav
from soundalike.parallel import batches
from soundalike.similarity import as_method

METHODS = ["scene", "events", "nmf", "bof"]
QUERIES = 10


def whole_process(*arguments):
    """Seconds that a command takes, and the peak megabytes of its largest process."""
    measure = "import resource, subprocess, sys, time; began = time.perf_counter(); "
    measure += "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    measure += "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    return tuple(map(float, command(sys.executable, "-c", measure, *SOUNDALIKE, *arguments)().split()))


def recall(index, method, queries):
    """The share of the ten nearest of all segments, before any re-ranking, that the shortlist holds."""
    method = as_method(method)
    exact = method.with_options(
        **{"scene": {"rerank": False}, "events": {"rerank": False}, "bof": {"samples": 0}}.get(method.name, {})
    )
    held = Cache(index).searchable(exact, 1)
    space = held.space
    sketch = held.sketch
    if sketch is None:
        return 1.0
    signatures = np.array([sa.extract(query, method.signature).values for query in queries])
    every = np.arange(len(held.collection.spans))
    pieces = (space.over(sketch.signatures(every[some]), every[some]) for some in batches(len(every), 20_000))
    nearest = np.argsort(np.hstack([piece.distances(signatures) for piece in pieces]), axis=1)[:, :10]
    shortlists = (sketch.shortlist(query[None], every >= 0, space.shortlist) for query in signatures)
    return np.mean([np.isin(ten, shortlist) for ten, shortlist in zip(nearest, shortlists, strict=True)])


def measure(segments, folder, queries):
    build(folder, segments, METHODS)
    with sa.Index(folder) as index:
        size = index.path.stat().st_size / (segments / PER_FILE) / 1e6
        row(f"{segments:,} segments: index of all four methods", f"{size:.1f} MB an hour")
        for method in METHODS:
            index.search(queries[0], method=method)
            warm = np.median([seconds(lambda q=query, m=method: index.search(q, method=m)) for query in queries])
            cold, megabytes = whole_process("search", folder, queries[0], "--method", method)
            found = recall(index, method, queries)
            measured = f"{1000 * warm:.0f} ms running, {cold:.2f} s cold, {megabytes:.0f} MB, recall {found:.0%}"
            if method == "scene":
                row(method, measured, "100 ms, 1.5 s, 2 GB", warm <= 0.1 and cold <= 1.5 and megabytes < 2000)
            else:
                row(method, measured, "1 s, 95%", max(warm, cold) <= 1 and found >= 0.95)
    with scratch() as empty:
        write_wav(empty / "new.wav", map(real_segment, range(10**6, 10**6 + PER_FILE)), RATE)
        os.link(empty / "new.wav", folder / "new.wav")
        options = [part for method in METHODS for part in ("--method", method)]
        alone, added = (seconds(command(*SOUNDALIKE, "index", each, *options)) for each in (empty, folder))
    row(
        "adding an hour",
        f"{added:.1f} s, against {alone:.1f} s in an empty index",
        "about the same",
        added < 1.5 * alone,
    )


def evaluation(count=20_000):
    with scratch() as folder:
        for seed in range(count // 10):
            (folder / str(seed % 20)).mkdir(exist_ok=True)
            for second, samples in enumerate(np.split(real_segment(seed), 10)):
                write_wav(folder / str(seed % 20) / f"{seed}-{second}.wav", [samples], RATE)
        took, megabytes = whole_process("evaluate", folder)
    row(
        f"`evaluate` of {count:,} clips",
        f"{took:.0f} s, {megabytes:.0f} MB",
        f"their matrix is {4 * count**2 / 1e6:,.0f} MB",
    )


if __name__ == "__main__":
    with scratch() as apart:
        clips = [apart / f"{number}.wav" for number in range(QUERIES)]
        for number, clip in enumerate(clips):
            write_wav(clip, [real_segment(2 * 10**6 + number)], RATE)
        for count in sys.argv[1:] or [10_000, 100_000, 1_000_000, "evaluate"]:
            with scratch() as collection:
                evaluation() if count == "evaluate" else measure(int(count), collection, clips)
