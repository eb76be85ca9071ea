"""Push audio through a graph, computing each distinct node once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.errors import SoundalikeError
from soundalike.graph import steps
from soundalike.graph.node import Node
from soundalike.graph.resampling import resampler
from soundalike.io.blocks import Blocks, Origin, Sound

BLOCK = 2**17
"""Samples that go through the graph at a time: few enough for their spectra to stay in cache."""

ROOM_LIMIT = 2**29
"""Values that are set aside for a result at most, since a header may promise any length."""


class Stage(NamedTuple):
    node: Node
    step: steps.Step
    inputs: list[int]
    """Positions of earlier stages. Audio has none."""


class Plan:
    """A fresh step for each distinct node, inputs first. It runs once."""

    def __init__(self, nodes: Sequence[Node], origin: Origin) -> None:
        self.stages: list[Stage] = []
        self._origin = origin
        self._positions: dict[object, int] = {}
        self.outputs = [self._add(node, node.device) for node in nodes]

    def _add(self, node: Node, device: str | None) -> int:
        work = node.work
        if work not in self._positions:
            if node.adapt:
                node = node.adapt(self._origin)
            inputs = [self._add(each, device) for each in node.inputs]
            self._positions[work] = len(self.stages)
            self.stages.append(Stage(node, self._step(node, device), inputs))
        return self._positions[work]

    def _step(self, node: Node, device: str | None) -> steps.Step:
        if node.start is None:
            return resampler(self._origin.rate, node.rate)
        step = node.start()
        if isinstance(step, steps.Pool):
            step.notices = self._origin.notices
            if device and node.batched:
                step.compute = partial(node.batched, device)
                step.batch = steps.SEGMENT_BATCH
        return _around_gaps(step, node, self._origin.gaps) if len(self._origin.gaps) else step

    def run(self, sounds: Iterator[Sound]) -> Iterator[list[Block]]:
        last_reader = {}
        for position, stage in enumerate(self.stages):
            last_reader.update(dict.fromkeys(stage.inputs, position))
        for sound, last in _marking_last(sounds):
            rows: dict[int, Block] = {}
            for position, (node, step, inputs) in enumerate(self.stages):
                if inputs:
                    blocks = [rows[source] for source in inputs]
                else:
                    samples = sound.mono if node.channel is None else sound.channels[node.channel]
                    blocks = [samples[:, None]]
                rows[position] = _as_block(step(blocks, last), node)
                for source in inputs:  # after a whole clip is pooled, each of these is as long as the clip
                    if last_reader[source] == position and source not in self.outputs:
                        rows.pop(source, None)
            yield [rows[position] for position in self.outputs]


def _around_gaps(step: steps.Step, node: Node, gaps: Array) -> steps.Step:
    """`step`, which pools only what was recorded if it pools at all."""
    source = node.inputs[0]
    recorded = partial(source.recorded, gaps)
    if node.clock.period is None and source.clock.period is not None:
        return steps.WithoutGaps(step, recorded)
    if isinstance(step, steps.Pool):
        step.recorded = recorded
        step.width = len(node.columns)
    return step


def run(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> Iterator[list[Block]]:
    """For each block of mono float32 `audio`, yield the rows of each of `nodes` that it completes.

    Only `Blocks`, which a decoder gives, tell the nodes of the channels and of the gaps.
    """
    blocks = Blocks.of(audio, rate)
    return Plan(nodes, blocks.origin).run(blocks.sounds)


def run_whole(nodes: Sequence[Node], audio: Iterable[Array], rate: int) -> list[Block]:
    """All rows of each of `nodes`."""
    return [steps.join(pieces) for pieces in zip(*run(nodes, audio, rate), strict=True)]


def run_into_one(node: Node, audio: Iterable[Array], rate: int, seconds: float) -> Block:
    """All rows of `node`, for audio that probably lasts `seconds`.

    A long result is written straight into one array. Joining it from pieces would touch twice the memory.
    """
    width = len(node.columns)
    expected_rows = seconds / float(node.clock.period) * node.clock.rows if node.clock.period else 0
    room = int(min(expected_rows, ROOM_LIMIT // width)) + 8
    if room * width < 8 * BLOCK:
        return run_whole([node], audio, rate)[0]
    whole = np.empty((room, width), np.float32)
    filled = 0
    blocks = (rows for (rows,) in run([node], audio, rate))
    for rows in blocks:
        if filled + len(rows) > room:
            return np.concatenate([whole[:filled], rows, *blocks])
        whole[filled : filled + len(rows)] = rows
        filled += len(rows)
    return whole[:filled]


def in_blocks(samples: Array) -> Iterator[Array]:
    """Cut samples that are in memory into blocks of the size that runs fastest."""
    count = max(1, round(len(samples) / BLOCK))
    cuts = [len(samples) * block // count for block in range(count + 1)]
    return (samples[start:stop] for start, stop in pairwise(cuts))


def _marking_last(sounds: Iterator[Sound]) -> Iterator[tuple[Sound, bool]]:
    nothing = np.zeros(0, np.float32)
    previous = next(sounds, Sound(nothing, nothing[None]))
    for sound in sounds:
        yield previous, False
        previous = sound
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
