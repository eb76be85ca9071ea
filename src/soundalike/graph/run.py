"""Push audio through a graph, computing each distinct node once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.errors import SoundalikeError
from soundalike.graph import steps
from soundalike.graph.node import Node
from soundalike.graph.resampling import resampler

BLOCK = 2**17
"""Samples that go through the graph at a time: few enough for their spectra to stay in cache."""

ROOM_LIMIT = 2**29
"""Values that are set aside for a result at most, since a header may promise any length."""

# glibc hands freed memory back to the kernel until it has seen a large array freed, and faulting a block's arrays
# in again takes twice as long as computing them. This one is never touched, so it costs nothing.
np.empty(2**24, np.uint8)


class Stage(NamedTuple):
    node: Node
    step: steps.Step
    inputs: list[int]
    """Positions of earlier stages. Audio has none."""


class Plan:
    """A fresh step for each distinct node, inputs first. It runs once."""

    def __init__(self, nodes: Sequence[Node], rate: int) -> None:
        self.stages: list[Stage] = []
        self._rate, self._positions = rate, dict[object, int]()
        self.outputs = [self._add(node, node.device) for node in nodes]

    def _add(self, node: Node, device: str | None) -> int:
        position = self._positions.get(node.work)
        if position is None:
            inputs = [self._add(each, device) for each in node.inputs]
            step = node.start() if node.start else resampler(self._rate, node.rate)
            if device and node.batched and isinstance(step, steps.Pool):
                step.compute, step.batch = partial(node.batched, device), steps.SEGMENT_BATCH
            position = self._positions[node.work] = len(self.stages)
            self.stages.append(Stage(node, step, inputs))
        return position

    def run(self, audio: Iterable[Array]) -> Iterator[list[Block]]:
        last_reader = {source: position for position, stage in enumerate(self.stages) for source in stage.inputs}
        for samples, last in _marking_last(audio):
            rows: dict[int, Block] = {}
            for position, (node, step, inputs) in enumerate(self.stages):
                rows[position] = _as_block(step([rows[i] for i in inputs] or [samples[:, None]], last), node)
                for source in inputs:  # after a whole clip is pooled, each of these is as long as the clip
                    if last_reader[source] == position and source not in self.outputs:
                        rows.pop(source, None)
            yield [rows[i] for i in self.outputs]


def run(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> Iterator[list[Block]]:
    """For each block of mono float32 `audio`, yield the rows of each of `nodes` that it completes."""
    return Plan(nodes, rate).run(audio)


def run_whole(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> list[Block]:
    """All rows of each of `nodes`."""
    return [steps.join(pieces) for pieces in zip(*run(nodes, audio, rate), strict=True)]


def run_into_one(node: Node, audio: Iterable[Array], rate: int, seconds: float) -> Block:
    """All rows of `node`, for audio that probably lasts `seconds`.

    A long result is written straight into one array. Joining it from pieces would touch twice the memory.
    """
    clock, width = node.clock, len(node.columns)
    room = 0 if clock.period is None else int(min(seconds / float(clock.period) * clock.rows, ROOM_LIMIT // width)) + 8
    if room * width < 8 * BLOCK:
        return run_whole([node], audio, rate)[0]
    whole, filled, blocks = np.empty((room, width), np.float32), 0, run([node], audio, rate)
    for (rows,) in blocks:
        if filled + len(rows) > room:
            return np.concatenate([whole[:filled], rows, *(later for (later,) in blocks)])
        whole[filled : filled + len(rows)] = rows
        filled += len(rows)
    return whole[:filled]


def in_blocks(samples: Array) -> Iterator[Array]:
    """Cut samples that are in memory into blocks of the size that runs fastest."""
    count = max(1, round(len(samples) / BLOCK))
    return (samples[len(samples) * i // count : len(samples) * (i + 1) // count] for i in range(count))


def _marking_last(audio: Iterable[Array]) -> Iterator[tuple[Array, bool]]:
    blocks = iter(audio)
    previous = next(blocks, np.zeros(0, np.float32))
    for block in blocks:
        yield previous, False
        previous = block
    yield previous, True


def _as_block(pieces: list[Array], node: Node) -> Block:
    width = len(node.columns)
    if not pieces:
        return np.empty((0, width), np.float32)
    block = np.asarray(steps.join(pieces), dtype=np.float32)
    block = block[:, None] if block.ndim == 1 else block
    if block.shape[1:] != (width,):
        raise SoundalikeError(f"{node.name} declares {width} column(s) but computed rows of shape {block.shape[1:]}")
    return block
