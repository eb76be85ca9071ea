"""Compute one part of a recording's rows, from only the audio that they depend on."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from soundalike.arrays import Array, Block
from soundalike.graph.clock import Clock
from soundalike.graph.node import Node
from soundalike.graph.run import Plan
from soundalike.graph.steps import Step
from soundalike.io.blocks import Blocks, Origin


class PartPlan:
    """The rows of `nodes` from `start` to `end` seconds, as a run over the whole recording gives them.

    The audio must begin at `first_sample`. That is 0 where a step remembers all of the past, as `scan` may.
    """

    def __init__(self, nodes: Sequence[Node], rate: int, start: int, end: int | None = None) -> None:
        self._nodes = nodes
        self._rate = rate
        self.firsts = [_rows_before(node.clock, start) for node in nodes]
        self._stops = [sys.maxsize if end is None else _rows_before(node.clock, end) for node in nodes]
        self.first_sample, _ = _skip_to(self.firsts, Plan(nodes, Origin(rate)))
        self.is_full = False
        """Whether the run reached `end`, and not the end of the audio first."""

    def run(self, audio: Iterable[Array]) -> Iterator[list[Block]]:
        """As `graph.run.run`. It stops reading once it has every row."""
        blocks = Blocks.of(audio, self._rate)
        gaps_in_recording = blocks.origin.gaps + self.first_sample / self._rate
        plan = Plan(self._nodes, replace(blocks.origin, gaps=gaps_in_recording))
        _, reached = _skip_to(self.firsts, plan)
        for outputs in plan.run(blocks.sounds):
            own_rows = []
            for output, rows in enumerate(outputs):
                first = max(0, self.firsts[output] - reached[output])
                stop = max(0, self._stops[output] - reached[output])
                own_rows.append(rows[first:stop])
                reached[output] += len(rows)
            yield own_rows
            self.is_full = all(row >= stop for row, stop in zip(reached, self._stops, strict=True))
            if self.is_full:
                return


def _rows_before(clock: Clock, seconds: int) -> int:
    if clock.period is None:
        return clock.rows if seconds else 0
    return clock.rows * math.ceil(Fraction(seconds) / clock.period)


def _skip_to(firsts: Sequence[int], plan: Plan) -> tuple[int, list[int]]:
    """Make each output of `plan` begin as shortly before its row in `firsts` as it can.

    Returns the sample at which the audio must begin, and the row at which each output then does.
    """
    stages = plan.stages
    wanted = [sys.maxsize] * len(stages)  # the earliest row that any reader wants of each stage
    for position, first in zip(plan.outputs, firsts, strict=True):
        wanted[position] = min(wanted[position], first)

    first_output = [0] * len(stages)
    first_input = [0] * len(stages)
    first_sample = sys.maxsize
    for position in reversed(range(len(stages))):
        stage = stages[position]
        first_output[position], first_input[position] = stage.step.skip(wanted[position])
        for source in stage.inputs:
            wanted[source] = min(wanted[source], first_input[position])
        if not stage.inputs:
            first_sample = min(first_sample, first_input[position])

    # A stage with several readers begins where the earliest needs it to, which is too early for the others.
    for position, stage in enumerate(stages):
        arriving = [first_output[source] for source in stage.inputs] or [first_sample]
        unwanted = [first_input[position] - row for row in arriving]
        stages[position] = stage._replace(step=_LateStart(stage.step, unwanted))
    return first_sample, [first_output[position] for position in plan.outputs]


class _LateStart:
    """A step that is spared so many first rows of each input."""

    def __init__(self, step: Step, unwanted: list[int]) -> None:
        self.step = step
        self.unwanted = unwanted
        self.has_begun = False

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        kept = []
        for position, block in enumerate(blocks):
            kept.append(block[self.unwanted[position] :])
            self.unwanted[position] = max(0, self.unwanted[position] - len(block))
        self.has_begun = self.has_begun or any(map(len, kept))
        return self.step(kept, last) if self.has_begun else []

    def skip(self, row: int) -> tuple[int, int]:
        return self.step.skip(row)
