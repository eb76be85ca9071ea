"""Speed of the `nmf` method: files to distances, one iteration, and cold commands."""

import os
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from harness import SOUNDALIKE, best_times, command, dataset, row, scratch, scratch_copy
from speed.timing import compile_sources
from threadpoolctl import threadpool_limits

from soundalike.dsp import nmf

ALL_ATOMS = "nmf(rank=50, iterations=15, keep=50)"


def files_to_distances():
    with scratch() as out:
        ours = command(*SOUNDALIKE, "distances", dataset("esc10"), "--method", ALL_ATOMS, "-o", out / "ours.csv")
        peer = command(sys.executable, Path(__file__).with_name("peer_distances.py"), dataset("esc10"), out / "p.csv")
        our_time, peer_time = best_times(ours, peer, repeats=3)
        ratio = peer_time / our_time
        row("esc10 to a distance matrix", f"{our_time:.2f} s against {peer_time:.2f} s: {ratio:.1f}x", "3x", ratio >= 3)
        one_worker = command(
            *SOUNDALIKE, "distances", dataset("esc10"), "-m", ALL_ATOMS, "-j", 1, "-o", out / "one.csv"
        )
        one_worker()
        same = (out / "one.csv").read_bytes() == (out / "ours.csv").read_bytes()
        row("one worker against all", "identical" if same else "different", "identical", same)


def iteration_rate(count, bins=513, rank=50, iterations=15):
    random = np.random.default_rng(0)
    square = random.random((2000, 2000), dtype=np.float32)
    frames = random.gamma(1.0, size=(count, bins)).astype(np.float32)
    starts = [nmf.random_start(count, bins, rank, seed) for seed in range(20)]

    def iterate():
        list(islice(nmf.sparse_kl_updates(frames, *starts.pop(), 0.99), iterations))

    with threadpool_limits(1):
        product_time, nmf_time = best_times(lambda: square @ square, iterate, repeats=len(starts))
    peak = 2 * len(square) ** 3 / product_time
    rate = iterations * 8 * count * bins * rank / nmf_time
    measured = f"{rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s: {rate / peak:.0%}"
    row(f"NMF iteration, {count} frames", measured, "75%", rate / peak >= 0.75)


def cold_commands():
    with scratch_copy("esc10") as folder, scratch() as cache:
        cold = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
        command(*SOUNDALIKE, "index", folder, "--method", "nmf")()
        search = command(*SOUNDALIKE, "search", folder, next(folder.rglob("*.ogg")), "--method", "nmf", env=cold)
        (search_time,) = best_times(search, repeats=1)
        (help_time,) = best_times(command(*SOUNDALIKE, "--help", env=cold), repeats=1)
    row("`--help`", f"{help_time:.2f} s", "0.3 s", help_time <= 0.3)
    row("search of an indexed esc10", f"{search_time:.2f} s", "1 s", search_time <= 1)


if __name__ == "__main__":
    compile_sources()
    files_to_distances()
    for frame_count in (216, 431, 1293):  # 5, 10 and 30 s
        iteration_rate(frame_count)
    cold_commands()
