"""How long a run will take and how much disk it will use, from a trial on a few of its files."""

import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from soundalike.analysis.segments import Cutting, analyse
from soundalike.graph import Node
from soundalike.io.audio import Clip, Decoder, UnreadableAudioError
from soundalike.parallel import in_processes, workers

LONG_RUN = 2**23
"""Bytes of audio from which a run gets an estimate."""

SAMPLED = 32
BYTES_PER_FILE = 600


@dataclass(frozen=True)
class Estimate:
    files: int
    audio_seconds: float
    seconds: float
    index_bytes: int
    free_bytes: int


def estimate(
    sizes: Mapping[str, float],
    nodes: Sequence[Node],
    cutting: Cutting,
    index: Path,
    jobs: int | None,
    scheduler: str | None,
    stop: Event | None,
) -> Estimate:
    """`sizes` holds the bytes of each file that are still to be analysed."""
    paths, count = sorted(sizes, key=sizes.__getitem__, reverse=True), workers(jobs, scheduler)
    sample = paths[:: -(-len(paths) // SAMPLED)]
    # A trial on each worker, because they all have to start anyway.
    shares = [sample[at::count] or sample[:1] for at in range(min(count, SAMPLED))]
    work = partial(_trial, nodes, min(cutting.seconds, 10))
    outcomes = in_processes(work, shares, jobs, scheduler=scheduler, stop=stop, crashed=lambda _: ({}, 0.0))
    trials = [trial for _, trial in outcomes]
    density = {path: each for densities, _ in trials for path, each in densities.items()}
    sampled = sum(sizes[path] * each for path, each in density.items())
    audio = sampled * sum(sizes.values()) / max(1, sum(sizes[path] for path in density))
    costs = [cost for _, cost in trials if cost] or [0.0]
    segments = max(len(paths), audio / cutting.seconds)
    segment_bytes = 17 + sum(4 * node.clock.rows * len(node.columns) for node in nodes)
    size = round(1.1 * segments * segment_bytes + BYTES_PER_FILE * len(paths))
    seconds = audio * sum(costs) / len(costs) / count
    return Estimate(len(paths), audio, seconds, size, shutil.disk_usage(index.parent).free)


def _trial(nodes: Sequence[Node], seconds: float, paths: list[str]) -> tuple[dict[str, float], float]:
    """Each file's seconds of audio for a byte, and the time that a second takes to analyse."""
    density, cost = {}, 0.0
    for path in paths:
        try:
            with Decoder(path) as decoder:
                # Without a header to go by, take it for CD-quality FLAC.
                density[path] = decoder.expected_seconds / Path(path).stat().st_size or 1e-5
        except (UnreadableAudioError, OSError):
            continue
        if not cost and len(analyse(Clip(path, 0, min(seconds, 1)), nodes).spans):  # this loads what the methods need
            cost = _cost(Clip(path, 0, seconds), nodes)
    return density, cost


def _cost(clip: Clip, nodes: Sequence[Node]) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.3:  # a single short timing is too easily disturbed
        began = time.perf_counter()
        heard = analyse(clip, nodes).seconds
        times.append(time.perf_counter() - began)
    return min(times) / max(heard, 1e-3)
