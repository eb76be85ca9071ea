"""Push audio through a graph, computing each distinct node once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import soxr

from soundalike.arrays import Array, Block
from soundalike.errors import SoundalikeError
from soundalike.graph import steps
from soundalike.graph.node import Node

BLOCK = 2**17
"""Samples that go through the graph at a time: few enough for their spectra to stay in cache."""

# glibc hands freed memory back to the kernel until it has seen a large array freed, and faulting a block's arrays
# in again takes twice as long as computing them. This one is never touched, so it costs nothing.
np.empty(2**24, np.uint8)


def run(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> Iterator[list[Block]]:
    """For each block of mono float32 `audio`, yield the rows of each of `nodes` that it completes."""
    order: dict[object, Node] = {}
    for node in nodes:
        _visit(node, order)
    slot = {work: position for position, work in enumerate(order)}
    plan = [
        (node, node.start() if node.start else _resampler(rate, node), [slot[each.work] for each in node.inputs])
        for node in order.values()
    ]
    outputs = [slot[node.work] for node in nodes]
    for samples, last in _marking_last(audio):
        rows: list[Block] = []
        for node, step, inputs in plan:
            rows.append(_as_block(step([rows[i] for i in inputs] or [samples[:, None]], last), node))
        yield [rows[i] for i in outputs]


def run_whole(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> list[Block]:
    """All rows of each of `nodes`."""
    return [steps.join(pieces) for pieces in zip(*run(nodes, audio, rate), strict=True)]


def in_blocks(samples: Array) -> Iterator[Array]:
    """Cut samples that are in memory into blocks of the size that runs fastest."""
    count = max(1, round(len(samples) / BLOCK))
    return (samples[len(samples) * i // count : len(samples) * (i + 1) // count] for i in range(count))


def _visit(node: Node, order: dict[object, Node]) -> None:
    if node.work not in order:
        for source in node.inputs:
            _visit(source, order)
        order[node.work] = node


def _marking_last(audio: Iterable[Array]) -> Iterator[tuple[Array, bool]]:
    blocks = iter(audio)
    previous = next(blocks, np.zeros(0, np.float32))
    for block in blocks:
        yield previous, False
        previous = block
    yield previous, True


def _resampler(rate: int, audio: Node) -> steps.Step:
    if rate == audio.rate:
        return steps.Map(lambda block: block)

    def resample(block: Block, state: Any, last: bool) -> tuple[Array, Any]:
        stream, given = state or (soxr.ResampleStream(rate, audio.rate, 1), 0)
        samples = stream.resample_chunk(np.ascontiguousarray(block[:, 0]), last)
        given += len(samples)
        # A clip shorter than half a sample at the new rate still has a frame.
        return samples if given or not last else np.zeros(1), (stream, given)

    return steps.Scan(resample)


def _as_block(pieces: list[Array], node: Node) -> Block:
    width = len(node.columns)
    if not pieces:
        return np.empty((0, width), np.float32)
    block = np.asarray(steps.join(pieces), dtype=np.float32)
    block = block[:, None] if block.ndim == 1 else block
    if block.shape[1:] != (width,):
        raise SoundalikeError(f"{node.name} declares {width} column(s) but computed rows of shape {block.shape[1:]}")
    return block
