"""Compute one part of a recording's rows, from only the audio that they depend on."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from soundalike.arrays import Array, Block
from soundalike.graph.clock import Clock
from soundalike.graph.node import Node
from soundalike.graph.run import Plan
from soundalike.graph.steps import Step


class PartPlan:
    """The rows of `nodes` from `start` to `end` seconds, as a run over the whole recording gives them.

    The audio must begin at `first_sample`. That is 0 where a step remembers all of the past, as `scan` may.
    """

    def __init__(self, nodes: Sequence[Node], rate: int, start: int, end: int | None = None) -> None:
        self._plan = Plan(nodes, rate)
        self.firsts = [_rows_before(node.clock, start) for node in nodes]
        self._stops = [sys.maxsize if end is None else _rows_before(node.clock, end) for node in nodes]
        self.is_full = False
        """Whether the run reached `end`, and not the end of the audio first."""
        stages = self._plan.stages
        wanted: list[list[int]] = [[] for _ in stages]
        for position, first in zip(self._plan.outputs, self.firsts, strict=True):
            wanted[position].append(first)
        begins, needs = [0] * len(stages), [0] * len(stages)
        for position, stage in reversed(list(enumerate(stages))):
            begins[position], needs[position] = stage.step.skip(min(wanted[position]))
            for source in stage.inputs:
                wanted[source].append(needs[position])
        self.first_sample = min(need for stage, need in zip(stages, needs, strict=True) if not stage.inputs)
        for position, stage in enumerate(stages):
            arriving = [begins[source] for source in stage.inputs] or [self.first_sample]
            stages[position] = stage._replace(step=_Late(stage.step, [needs[position] - row for row in arriving]))
        self._reached = [begins[position] for position in self._plan.outputs]

    def run(self, audio: Iterable[Array]) -> Iterator[list[Block]]:
        """As `graph.run.run`. It stops reading once it has every row."""
        for blocks in self._plan.run(audio):
            bounds = zip(blocks, self._reached, self.firsts, self._stops, strict=True)
            yield [rows[max(0, first - at) : max(0, stop - at)] for rows, at, first, stop in bounds]
            self._reached = [at + len(rows) for at, rows in zip(self._reached, blocks, strict=True)]
            if all(at >= stop for at, stop in zip(self._reached, self._stops, strict=True)):
                self.is_full = True
                return


def _rows_before(clock: Clock, seconds: int) -> int:
    return clock.rows * (math.ceil(Fraction(seconds) / clock.period) if clock.period else min(seconds, 1))


class _Late:
    """A step that is spared so many first rows of each input."""

    def __init__(self, step: Step, unwanted: list[int]) -> None:
        self.step, self.unwanted, self.has_begun = step, unwanted, False

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        kept = [block[count:] for block, count in zip(blocks, self.unwanted, strict=True)]
        self.unwanted = [max(0, count - len(block)) for block, count in zip(blocks, self.unwanted, strict=True)]
        self.has_begun = self.has_begun or any(map(len, kept))
        return self.step(kept, last) if self.has_begun else []

    def skip(self, row: int) -> tuple[int, int]:
        return self.step.skip(row)
